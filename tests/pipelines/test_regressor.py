"""PoseRegressor records what a model's crops and columns are, and is asked for it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skpose import (
    AugmentedRegressor,
    FaceDetector,
    HeadCropper,
    HeadPoseEstimator,
    NetworkFeatures,
    PixelFeatures,
    PoseRegressor,
)
from skpose.datasets import make_heads
from skpose.head import crop_boxes, predict_faces
from skpose.video import PoseTracker
from tests import scenes
from tests.augment.test_regressor import Recorder

HEADS = make_heads(5, poses=16, crop=False, random_state=0)
CROPS = crop_boxes(HEADS.images, HEADS.boxes, size=(64, 64), scale=1.8)
YAW, PITCH = HEADS.angles.T
FRAME = make_heads(1, poses=[(35, -15)], crop=False, random_state=1).images[0]


def line():
    return make_pipeline(NetworkFeatures(output="pose"), Ridge())


def tracked(model, **params):
    return PoseTracker(model, **params).update(FRAME).angles[0]


@pytest.mark.parametrize("others", [{}, {"distance": np.linspace(500, 1200, 80)}])
def test_named_columns_are_tracked_in_their_places(others):
    y = pd.DataFrame({"Pitch": PITCH, **others, "yaw": YAW})
    assert_allclose(
        tracked(PoseRegressor(line()).fit(CROPS, y)), [35, -15, np.nan], atol=7
    )


@pytest.mark.parametrize("names", [("pitch_deg", "yaw_deg"), ("tilt", "pan")])
def test_other_names_must_be_explained(names):
    y, stated = pd.DataFrame(np.c_[PITCH, YAW], columns=names), ["pitch", "yaw"]
    model = PoseRegressor(line()).fit(CROPS, y)
    with pytest.raises(ValueError, match=rf"{names[0]}.*columns=\["):
        PoseTracker(model)
    expected = tracked(model, columns=stated)
    assert_allclose(expected[:2], [35, -15], atol=7)
    assert_array_equal(
        tracked(model.set_params(columns=stated).fit(CROPS, y)), expected
    )


@pytest.mark.parametrize("columns", [["yaw"], ["yaw", "yaw"], ["pan", "tilt"]])
def test_columns_that_do_not_fit_are_refused(columns):
    with pytest.raises(ValueError, match="columns must"):
        PoseRegressor(columns=columns).fit(CROPS, HEADS.angles)
    with pytest.raises(ValueError, match="columns must"):
        tracked(PoseRegressor().fit(CROPS, HEADS.angles), columns=columns)


@pytest.mark.parametrize(
    "model",
    [
        line(),
        TransformedTargetRegressor(PoseRegressor(line())),
        make_pipeline(FunctionTransformer(), PoseRegressor(line())),
    ],
)
def test_of_any_other_model_nothing_is_guessed(model):
    model.fit(CROPS, np.c_[PITCH, YAW])
    with pytest.raises(ValueError, match=r"columns=.*crop_scale="):
        PoseTracker(model)
    with pytest.raises(ValueError, match="crop_scale="):
        predict_faces(model, [FRAME])
    assert_allclose(
        predict_faces(model, [FRAME], crop_scale=1.8).angles, [[-15, 35]], atol=7
    )
    angles = tracked(model, columns=["pitch", "yaw"], crop_scale=1.8)
    assert_allclose(angles[:2], [35, -15], atol=7)


def test_a_search_and_a_pipeline_of_it_alone_answer_as_it_does():
    model = PoseRegressor(line())
    search = GridSearchCV(make_pipeline(model), {}, cv=2).fit(CROPS, HEADS.angles)
    assert_array_equal(tracked(search), tracked(model.fit(CROPS, HEADS.angles)))


def test_crops_in_which_no_face_is_seen_give_no_framing():
    noise = np.random.default_rng(0).random((20, 32, 32))
    with pytest.raises(ValueError, match="crop_scale="):
        PoseTracker(PoseRegressor().fit(noise, YAW[:20]))


def test_faces_are_cut_at_the_size_of_the_training_crops():
    inner = make_pipeline(PixelFeatures(size=None), Ridge())
    model = PoseRegressor(inner).fit(CROPS, HEADS.angles)
    faces = predict_faces(model, HEADS.images[:16])
    assert np.corrcoef(faces.angles[:, 0], YAW[:16])[0, 1] > 0.9


def test_a_model_that_crops_by_grabcut_answers_for_every_face():
    model = PoseRegressor(line(), cropper=HeadCropper(locate="grabcut"))
    rows = abs(YAW) < 60  # GrabCut frames profiles too badly for a straight line
    model.fit(HEADS.images[rows], HEADS.angles[rows])
    faces = predict_faces(model, [np.hstack([FRAME] * 2)])
    assert_allclose(faces.angles, [[35, -15]] * 2, atol=7)


class PoseDetector:
    """Gives poses, but no readings."""

    def detect(self, X):
        faces = FaceDetector().detect(X)
        del faces["readings"]
        return faces


@pytest.mark.parametrize("detector", [None, PoseDetector()])
def test_every_face_is_cropped_as_predict_crops_the_largest(detector):
    model = PoseRegressor(cropper=HeadCropper(detector=detector, around="face"))
    expected = model.fit(HEADS.images, HEADS.angles).predict(HEADS.images[:9])
    faces = predict_faces(model, HEADS.images[:9])
    assert_allclose(faces.angles, expected, atol=1e-3)
    given = predict_faces(model, HEADS.images[:9], faces.boxes[:, None])
    assert abs(given.angles - expected).mean() < 2


def test_the_shipped_estimator_is_a_model_too():
    model = HeadPoseEstimator()
    assert_array_equal(predict_faces(model, [FRAME]).angles, model.predict([FRAME]))


@pytest.mark.parametrize(
    ("turn", "period"), [(2 * np.pi, "auto"), (360, "auto"), (400, 400)]
)
@pytest.mark.parametrize("is_told", [False, True])
def test_labels_that_wrap_are_smoothed_the_short_way(turn, period, is_told):
    model = PoseRegressor(line(), period=period).fit(CROPS, YAW * turn / 360 % turn)
    assert model.period_ == turn
    tracker = PoseTracker(model)
    if is_told:
        hidden = make_pipeline("passthrough", model)
        tracker = PoseTracker(hidden, columns=["yaw"], crop_scale=1.8)
    frames = scenes.rendered_turn(np.linspace(-12, 12, 25))[0]
    yaws = np.array([tracker.update(frame).angles[0, 0] for frame in frames]) / turn
    assert 0 <= yaws.min() < 0.1 < 0.9 < yaws.max() <= 1
    assert (np.minimum(yaws, 1 - yaws) < 25 / 360).all()


def test_any_regressor_learns_labels_that_wrap():
    model = PoseRegressor(make_pipeline(PixelFeatures(), Ridge(100)))
    plain, wrapped = (
        model.fit(CROPS[16:], y[16:]).predict(CROPS[:16])
        for y in (HEADS.angles, HEADS.angles % 360)
    )
    assert_allclose(wrapped, plain % 360, atol=0.01)


@pytest.mark.parametrize("code", [255, 500, -999])
def test_impossible_labels_are_named_by_their_rows(code):
    y = HEADS.angles.copy()
    y[[3, 9, 20, 40], 0] = code
    with pytest.raises(ValueError, match=r"row 3 .*\[9, 20, 40\]"):
        PoseRegressor().fit(CROPS, y)


def test_a_column_that_is_no_angle_has_no_say_in_the_period_or_the_checks():
    y = pd.DataFrame(np.radians(HEADS.angles) % (2 * np.pi), columns=["yaw", "pitch"])
    millimetres = np.where(np.arange(len(y)) % 10, 550, 1500) + np.arange(len(y))
    alone, beside = (
        PoseRegressor(make_pipeline(PixelFeatures(), Ridge(100))).fit(CROPS, labels)
        for labels in (y, y.assign(distance=millimetres))
    )
    assert beside.period_ == 2 * np.pi
    assert_allclose(beside.predict(CROPS)[:, :2], alone.predict(CROPS), atol=1e-4)
    PoseRegressor().fit(CROPS, y.assign(distance=millimetres))


def test_a_wrapper_that_cannot_pass_intervals_on_is_not_asked_for_them():
    wrapper = TransformedTargetRegressor(PoseRegressor())
    for model in (wrapper, PoseRegressor(wrapper)):
        model.fit(CROPS, HEADS.angles)
        faces = predict_faces(model, [FRAME], crop_scale=1.8)
        assert np.isfinite(faces.angles).all()
        assert np.isnan(faces.bounds).all()


@pytest.mark.parametrize("level", [0, 255, (0, 0, 255)])
def test_blank_images_are_left_out_and_counted(level):
    X, y = np.stack([CROPS[:10]] * 3, axis=3), np.arange(10.0)
    X[[2, 7]] = level
    with pytest.warns(UserWarning, match="2 of 10 images .* row 2"):
        model = PoseRegressor(Recorder()).fit(X, y, groups=y)
    _, labels, groups = model.estimator_.seen_
    assert labels.tolist() == [0, 1, 3, 4, 5, 6, 8, 9]
    assert_array_equal(groups, labels)


def test_no_face_is_told_by_the_detector_and_not_by_the_pixels():
    class Always:
        def detect(self, X):
            return {"image_index": [0], "boxes": [(5, 5, 40, 40)], "scores": [1]}

    model = PoseRegressor(cropper=HeadCropper()).fit(HEADS.images, YAW)
    assert np.isnan(model.predict([0 * FRAME]))
    model.cropper_.detector = Always()
    assert np.isfinite(model.predict([0 * FRAME]))


def test_no_face_costs_the_same_in_radians():
    X, model = [0 * FRAME, *HEADS.images[1:16]], PoseRegressor(cropper=HeadCropper())
    degrees, radians = (
        model.fit(HEADS.images[16:], y[16:]).score(X, y[:16])
        for y in (HEADS.angles, np.radians(HEADS.angles))
    )
    assert radians == pytest.approx(degrees, abs=1e-3)


@pytest.mark.parametrize(("params", "count"), [({}, 80), ({"mirror": True}, 160)])
def test_copies_are_made_when_they_are_to_be_mirrored(params, count):
    model = PoseRegressor(Recorder(), **params).fit(CROPS, YAW)
    assert len(model.estimator_.seen_[1]) == count


def test_its_copies_are_those_of_an_augmented_regressor():
    params = {"n_copies": 2, "mirror": True, "roll": 10, "max_copies": 100}
    own, siblings = (
        cls(Recorder(), **params).fit(CROPS, HEADS.angles).estimator_.seen_
        for cls in (PoseRegressor, AugmentedRegressor)
    )
    assert len(own[0]) == len(CROPS) + 100
    assert_array_equal(own[0], siblings[0])
    assert_array_equal(own[1], siblings[1])
