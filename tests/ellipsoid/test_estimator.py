import shutil
from functools import partial

import cv2
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline, make_union

from skpose import (
    EllipsoidYawEstimator,
    FaceDetector,
    HeadCropper,
    HOGFeatures,
    PixelFeatures,
)
from skpose._ellipsoid._cascades import FRONTAL, find_cascade
from skpose._ellipsoid._criteria import CRITERIA
from skpose._ellipsoid._frame import Frame
from skpose._ellipsoid._sweep import Head, Sweep
from skpose.datasets import make_heads
from skpose.metrics import exact_rate, make_angle_scorer, mean_angle_error, snap_angles
from tests import reference

cascade = pytest.mark.cascade
RENDERED = make_heads(4, poses=[(-30, 0), (0, 0), (20, 0)], crop=False, random_state=0)


def predict(X, **params):
    yaw = EllipsoidYawEstimator(**params).fit(X).predict(X)
    assert np.isfinite(yaw).any()  # NumPy's asserts take NaN as equal to NaN
    return yaw


def test_the_criteria_on_the_papers_figure_5():
    angles = np.arange(-10, 11)
    counts = np.array([0, 0, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0])
    assert CRITERIA["hye1"](counts, angles) == CRITERIA["hye2"](counts, angles) == 3
    counts[4] = 4
    assert CRITERIA["hye1"](counts, angles) == 3
    assert CRITERIA["hye2"](counts, angles) == CRITERIA["hybrid"](counts, angles) == 0.5
    assert CRITERIA["hybrid"](counts, 5 * angles) == 15
    assert CRITERIA["weighted"](counts, angles) == pytest.approx(-12 / 15)
    assert all(
        np.isnan(criterion(0 * counts, angles)) for criterion in CRITERIA.values()
    )


def test_a_spot_comes_to_the_front_at_its_longitude():
    image = np.zeros((240, 160), np.uint8)
    cv2.circle(
        image, (40, 120), 5, 255, -1
    )  # sin(30 degrees) of the radius to the left
    sweep, frame = Sweep("", 10, 80, True, 0), Frame(image)
    views = sweep.render(frame, Head(frame.center, 160))
    assert sweep.angles[views[:, 58:62, 38:42].sum(axis=(1, 2)).argmax()] == 30


@pytest.mark.parametrize("depth", [0.3, 0.6])
def test_the_depth_is_that_of_the_centre_before_the_axis(depth):
    # At a yaw of 30, the nose lies (1 - depth) sin(30) radii left of such a centre.
    image = np.zeros((240, 160), np.uint8)
    cv2.circle(image, (round(80 - 40 * (1 - depth)), 120), 5, 255, -1)
    sweep, frame = Sweep("", 10, 80, True, 0), Frame(image)
    views = sweep.render(frame, Head(frame.center, 160, depth=depth))
    assert sweep.angles[views[:, 58:62, 38:42].sum(axis=(1, 2)).argmax()] == 30


@cascade
@pytest.mark.parametrize("min_neighbors", [0, 1, 3])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"head_width": 50},
        {"locate": "grabcut"},
        {"locate": "grabcut", "head_width": 90, "step": 15},
    ],
    ids=str,
)
def test_the_detections_are_those_of_each_view_alone(params, min_neighbors):
    model = EllipsoidYawEstimator(min_neighbors=min_neighbors, **params)
    result = model.sweep(RENDERED.images[:3], views=True)
    assert result.detections.any()
    search = partial(
        reference.detections,
        cascade=cv2.CascadeClassifier(str(find_cascade(FRONTAL))),
        min_neighbors=min_neighbors,
    )
    for views, counts in zip(result.views, result.detections, strict=True):
        both = views, views[:, :, ::-1]
        if model.locate == "face":
            smallest = (round(0.72 * views.shape[2]),) * 2
            assert_array_equal(counts, sum(search(v, minSize=smallest) for v in both))
        else:  # the frame was searched either as it is or mirrored
            assert counts.tolist() in [search(own).tolist() for own in both]


@cascade
def test_it_beats_the_paper_on_its_frames(level):
    frames, yaw, _ = level
    estimate = np.nan_to_num(predict(frames, n_jobs=2))
    assert mean_angle_error(yaw, estimate) < 6.5
    snapped = snap_angles(estimate, range(-90, 91, 15))
    assert mean_angle_error(yaw, snapped) < 4.5
    assert exact_rate(yaw, snapped) > 0.7


@cascade
def test_tight_grey_crops_get_their_whole_yaw(qmul):
    kept = (abs(qmul.angles) <= (40, 0)).all(axis=1)
    estimate, yaw = np.nan_to_num(predict(qmul.images[kept])), qmul.angles[kept, 0]
    assert mean_angle_error(yaw, estimate) < 11
    assert 0.75 < np.polyfit(yaw, estimate, 1)[0] < 1.25


@cascade
def test_a_frame_that_cuts_off_the_head_does_not_halve_the_yaw(level):
    frames, yaw, boxes = (part[::2] for part in level)
    crops = [
        frame[y : y + height, x : x + width].mean(axis=2)
        for frame, (x, y, width, height) in zip(
            frames, boxes.clip(0).astype(int), strict=True
        )
    ]
    estimate = predict(crops)
    answered = np.isfinite(estimate)
    assert answered.mean() > 0.8
    assert np.polyfit(yaw[answered], estimate[answered], 1)[0] > 0.75


@cascade
def test_the_recognition_rate_through_scikit_learn(level):
    frames, yaw = level[0][:28].copy(), level[1][:28]
    frames[0] = 0
    model = EllipsoidYawEstimator(angles=range(-45, 46, 15), fill_value=0)
    expected = model.fit(frames).predict(frames)
    assert expected[0] == 0
    for scoring, metric in [
        ("accuracy", exact_rate),
        ("neg_mean_absolute_error", mean_angle_error),
    ]:
        scores = cross_val_score(model, frames, yaw, scoring=scoring, cv=2)
        assert abs(scores.mean()) == pytest.approx(metric(yaw, expected))
    union = make_pipeline(make_union(model, PixelFeatures(size=(4, 4))), Ridge())
    assert np.isfinite(union.fit(frames[:7], yaw[:7]).predict(frames[:1])).all()


@cascade
@pytest.mark.parametrize("columns", [None, ["Pitch", "Yaw"]])
def test_the_scorer_takes_the_same_labels_as_score(columns):
    y = RENDERED.angles
    y = pd.DataFrame(y[:, ::-1], columns=columns) if columns else y
    model = EllipsoidYawEstimator().fit(RENDERED.images)
    score = model.score(RENDERED.images, y)
    assert make_angle_scorer(angle="yaw")(model, RENDERED.images, y) == score > -10


@cascade
def test_nothing_changes_before_the_next_fit():
    model = EllipsoidYawEstimator().fit(RENDERED.images)
    before = model.sweep(RENDERED.images[:3])
    model.set_params(step=1, criterion="hye1", angles=[0], locate=None)
    for name, values in model.sweep(RENDERED.images[:3]).items():
        assert_array_equal(values, before[name])


@cascade
@pytest.mark.parametrize(
    "params",
    [
        {"criterion": "hye1", "step": 3},
        {"criterion": "hye2", "step": 3, "locate": "grabcut", "min_neighbors": 1},
        {"cascade": "haarcascade_frontalface_default.xml"},
    ],
)
def test_other_settings(level, params):
    frames, yaw = level[0][::4], level[1][::4]
    assert mean_angle_error(yaw, np.nan_to_num(predict(frames, **params))) < 11


@cascade
def test_heads_already_cropped():
    poses = [(-25, 0), (0, 0), (25, 0)]
    heads = make_heads(6, poses=poses, size=(128, 128), random_state=0)
    assert mean_angle_error(heads.angles[:, 0], predict(heads.images)) < 7
    tight = HeadCropper(size=(90, 64), scale=1).fit_transform(heads.images)
    assert mean_angle_error(heads.angles[:, 0], predict(tight, locate=None)) < 9


@cascade
def test_mirroring_negates_yaw(level):
    frames = level[0][::6]
    yaw = predict(frames)
    assert np.isfinite(yaw).all()
    assert_allclose(predict(frames[:, :, ::-1]), -yaw, atol=1e-9)


@cascade
@pytest.mark.parametrize("roll", [-30, 20])
def test_rolled_heads_off_centre_in_clutter(level, paste, roll):
    frames, yaw, boxes = (part[::2] for part in level)
    scenes = [
        paste(*pair, np.array([200, 300]), 1.2, roll, radius=2)
        for pair in zip(frames, boxes, strict=True)
    ]
    result = EllipsoidYawEstimator(n_jobs=2).fit(scenes).sweep(scenes)
    assert np.isfinite(result.yaw).mean() > 0.9
    assert np.nanmean(abs(result.yaw - yaw)) < 9
    assert np.nanmedian(result.roll) == pytest.approx(roll, abs=7)


@cascade
def test_profiles_are_not_called_frontal(pointing_frames):
    yaw, pitch = pointing_frames.angles.T
    kept = (abs(yaw) >= 75) & (pitch == 0)
    toward_the_truth = predict(pointing_frames.images[kept], n_jobs=2) * np.sign(
        yaw[kept]
    )
    assert np.isnan(toward_the_truth).mean() > 0.8
    assert 45 < np.nanmedian(toward_the_truth) > np.nanmin(toward_the_truth) > 25


@cascade
def test_pitch_beats_answering_zero(pointing_frames):
    kept = np.flatnonzero((abs(pointing_frames.angles) <= 30).all(axis=1))[::7]
    frames, pitch = pointing_frames.images[kept], pointing_frames.angles[kept, 1]
    estimate = np.nan_to_num(EllipsoidYawEstimator().fit(frames).predict_pitch(frames))
    assert mean_angle_error(pitch, estimate) < 0.9 * abs(pitch).mean()


@cascade
def test_faceless_images_spoil_nothing():
    X = RENDERED.images.copy()
    X[1], X[4] = 128, np.random.default_rng(0).integers(0, 256, X[0].shape)
    result = EllipsoidYawEstimator().fit(X).sweep(X)
    faceless = np.isin(np.arange(len(X)), [1, 4])
    assert_array_equal(np.isnan(result.yaw), faceless)
    assert not result.confidence[faceless].any()
    assert_array_equal(result.yaw[~faceless], predict(RENDERED.images)[~faceless])
    search = GridSearchCV(EllipsoidYawEstimator(), {"step": [9, 90]}, cv=2, n_jobs=2)
    assert -25 < search.fit(X, RENDERED.angles).best_score_ < -15


@cascade
@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("step", [9, 30])
def test_every_answer_comes_from_the_criterion(criterion, step):
    model = EllipsoidYawEstimator(criterion=criterion, step=step).fit(RENDERED.images)
    result = model.sweep(RENDERED.images, views=True)
    assert result.views.shape[:2] == result.detections.shape == (12, 180 // step + 1)
    assert result.detections.any(axis=1).mean() > 0.8
    expected = [
        CRITERIA[criterion](own, result.view_angles) for own in result.detections
    ]
    assert_array_equal(model.predict(RENDERED.images), expected)
    assert_array_equal(result.confidence == 0, np.isnan(expected))


class BoxesAlone(FaceDetector):
    def detect(self, X):
        return super().detect(X)


@cascade
def test_the_answer_needs_no_pose_from_the_detector(level):
    frames, yaw = level[0][::2], level[1][::2]
    estimate = np.nan_to_num(predict(frames, detector=BoxesAlone()))
    assert mean_angle_error(yaw, estimate) < 8


@cascade
def test_cascade_files(tmp_path):
    copy = tmp_path / "mine.xml"
    with pytest.raises(FileNotFoundError, match=r"mine\.xml"):
        EllipsoidYawEstimator(cascade=copy).fit(RENDERED.images)
    shutil.copy(find_cascade(FRONTAL), copy)
    assert_array_equal(predict(RENDERED.images, cascade=copy), predict(RENDERED.images))
    copy.write_text("not a cascade")
    with pytest.raises(ValueError, match=r"mine\.xml"):
        EllipsoidYawEstimator(cascade=copy).fit(RENDERED.images)


@pytest.mark.parametrize("cls", [EllipsoidYawEstimator, HOGFeatures])
def test_plain_opencv_5_says_what_to_install(cls, monkeypatch):
    for name in ("CascadeClassifier", "HOGDescriptor"):
        monkeypatch.delattr(cv2, name, raising=False)
    with pytest.raises(ImportError, match="opencv-contrib-python-headless"):
        cls().fit(RENDERED.images)


@cascade
def test_a_cascade_is_read_from_memory_and_without_cv2_data(tmp_path, monkeypatch):
    expected, real = predict(RENDERED.images[:2]), cv2.CascadeClassifier
    copy = shutil.copy(find_cascade(FRONTAL), tmp_path / "tête.xml")

    class NoPaths:
        def __init__(self):
            self.inner = real()

        def __getattr__(self, name):
            assert name != "load"
            return getattr(self.inner, name)

    monkeypatch.setattr(cv2, "CascadeClassifier", NoPaths)
    monkeypatch.delattr(cv2, "data", raising=False)
    assert_array_equal(predict(RENDERED.images[:2], cascade=copy), expected)
