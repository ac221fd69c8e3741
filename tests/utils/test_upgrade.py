"""Estimators that each release saved, by ``saved/make.py``, open and answer."""

import pickle
import subprocess
import sys
import warnings
from pathlib import Path

import cv2
import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from skpose import Camera, __version__
from skpose.head import EllipsoidYawEstimator, predict_faces
from skpose.metrics import mean_angle_error
from skpose.video import PoseTracker
from tests.utils.test_saving import private_names

pytestmark = pytest.mark.cascade


def load_all(folder):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        return {
            path.stem: joblib.load(path) for path in sorted(folder.glob("*.joblib"))
        }


FOLDER = Path(__file__).parents[1] / "saved"
RELEASES = load_all(FOLDER)
FIRST, SECOND = RELEASES["0.1.0"], RELEASES["0.2.0"]
# These search whole frames, and do so with today's finder.
POSES_FROM_FRAMES = {"located", "ellipsoid", "networks"}
SEARCHING = {*POSES_FROM_FRAMES, "cropper", "detector"}
# They were saved under OpenCV 4, whose warpAffine rounds places otherwise. These are in
# grey levels, features' units and degrees.
WORST_UNDER_OPENCV_5 = {"grabcut": 1, "NetworkFeatures": 0.2, "pose": 2}


def saved_under(names):
    return [
        (release, name)
        for release, saved in RELEASES.items()
        for name in sorted(names(set(saved["models"])))
    ]


def answer(name, model, saved=FIRST):
    kind, _, expected = saved["models"][name]
    X = saved["inputs"][kind][: len(expected)]
    if name in ("pose", "LabelDistributionRegressor"):
        return np.dstack(model.predict(X, return_interval=True))
    return model.predict(X) if hasattr(model, "predict") else model.transform(X)


def test_this_release_is_among_them():
    assert __version__ in RELEASES


@pytest.mark.parametrize(("release", "name"), saved_under(lambda n: n - SEARCHING))
def test_those_that_do_not_search_answer_the_same(release, name):
    _, model, expected = RELEASES[release]["models"][name]
    answers = answer(name, model, RELEASES[release])
    gaps = np.abs(answers - expected.astype(float))
    if name in WORST_UNDER_OPENCV_5 and not cv2.__version__.startswith("4."):
        assert gaps.max() <= WORST_UNDER_OPENCV_5[name]
        assert gaps.mean() < WORST_UNDER_OPENCV_5[name] / 3
        return
    # On another processor, rounding may move a face's window by a sixteenth of a pixel,
    # or change a pixel of the 8 bits that OpenCV's HOG takes.
    worst = 0.5 if name == "pose" else 0.05
    if release == "0.1.0":
        worst = 0.05 if "HOG" in repr(model) else 1e-3
    assert gaps.max() <= worst
    assert np.median(gaps) < 1e-3


@pytest.mark.parametrize(
    ("release", "name"), saved_under(POSES_FROM_FRAMES.intersection)
)
def test_those_on_whole_frames_lose_at_most_half_a_degree(release, name):
    saved = RELEASES[release]
    _, model, expected = saved["models"][name]
    if (release, name) == ("0.1.0", "ellipsoid"):  # it was upgraded to answer as this
        expected = SECOND["models"][name][2]
    before, now = (
        np.abs(angles.reshape(len(angles), -1)[:, 0] - saved["angles"][:, 0])
        for angles in (expected, answer(name, model, saved))
    )
    # The ellipsoid's cascade may lose a face that its window only just showed.
    assert np.isnan(now).sum() <= np.isnan(before).sum() + (name == "ellipsoid")
    assert np.nanmean(now - before) < 0.5


@pytest.mark.parametrize("release", list(RELEASES)[1:])
def test_a_cropper_frames_the_same_head(release):
    _, model, expected = RELEASES[release]["models"]["cropper"]
    crops = answer("cropper", model, RELEASES[release])
    assert np.corrcoef(crops.ravel(), expected.ravel())[0, 1] > 0.98


def test_a_detector_gives_the_same_boxes_to_a_pixel():
    _, model, expected = RELEASES["0.3.0"]["models"]["detector"]
    assert_allclose(answer("detector", model, RELEASES["0.3.0"]), expected, atol=1)


def test_the_papers_pipelines_become_plain_ones():
    for saved in (FIRST, SECOND):
        assert {type(saved["models"][n][1]) for n in ("lde", "contourlet")} == {
            Pipeline
        }


@pytest.mark.parametrize("name", ["pose", "located", "augmented"])
def test_their_models_are_tracked_without_being_explained(name):
    frames, model = SECOND["inputs"]["frames"][:15], SECOND["models"][name][1]
    faces = predict_faces(model, frames)
    tracked = [
        PoseTracker(model).update(frames[row]).angles for row in faces.image_index
    ]
    rows = [row for row, own in enumerate(tracked) if len(own)]
    assert len(rows) > 5
    assert_allclose(np.vstack(tracked)[:, :2], faces.angles[rows], atol=1e-3)
    assert mean_angle_error(SECOND["angles"][faces.image_index], faces.angles)[0] < 20


def test_a_saved_located_model_still_answers_nan_for_no_face():
    model, frames = SECOND["models"]["located"][1], SECOND["inputs"]["frames"]
    for own in (model, clone(model).fit(frames, SECOND["angles"])):
        assert np.isnan(own.predict([frames[0], 0 * frames[0]])[:, 0]).tolist() == [
            False,
            True,
        ]


def test_they_keep_the_networks_of_their_release_until_they_are_fitted_again():
    model = SECOND["models"]["NetworkFeatures"][1]
    crops = SECOND["inputs"]["crops"]
    twin = pickle.loads(pickle.dumps(model))
    assert not np.allclose(twin.transform(crops), clone(model).fit_transform(crops))
    assert_array_equal(twin.fit_transform(crops), clone(model).fit_transform(crops))


def test_they_give_no_positions():
    frame = SECOND["inputs"]["frames"][0]
    for name in ("networks", "located"):
        with pytest.raises(ValueError, match="Fit it again"):
            PoseTracker(SECOND["models"][name][1], camera=Camera(60)).update(frame)


def test_a_located_model_of_the_first_release_answers_for_each_face():
    model = FIRST["models"]["located"][1]
    faces = predict_faces(model, FIRST["inputs"]["frames"])
    assert_allclose(faces.angles, answer("located", model), atol=1e-3)


@pytest.mark.parametrize("name", sorted(FIRST["models"]))
def test_they_save_again_and_refit(name):
    kind, model, _ = FIRST["models"][name]
    twin = pickle.loads(pickle.dumps(model))
    assert_array_equal(answer(name, twin), answer(name, model))
    y = FIRST["angles"][:, 0] if is_classifier(model) else FIRST["angles"]
    refitted = clone(model).fit(FIRST["inputs"][kind], y)
    assert len(answer(name, refitted)) == len(answer(name, model))


@pytest.mark.parametrize("release", list(RELEASES)[1:])
@pytest.mark.parametrize("name", ["pose", "networks", "NetworkFeatures"])
def test_saving_again_keeps_their_pose_network(release, name):
    saved = RELEASES[release]
    twin = pickle.loads(pickle.dumps(model := saved["models"][name][1]))
    assert_array_equal(answer(name, twin, saved), answer(name, model, saved))


def test_an_ellipsoid_estimator_answers_as_it_did_in_the_next_release():
    model, frames = FIRST["models"]["ellipsoid"][1], FIRST["inputs"]["frames"]
    expected = SECOND["models"]["ellipsoid"][1].predict(frames)
    assert np.isfinite(expected).mean() > 0.5
    assert_array_equal(model.predict(frames), expected)


def test_an_ellipsoid_estimator_takes_up_todays_search_when_it_is_fitted_again():
    model, frames = SECOND["models"]["ellipsoid"][1], SECOND["inputs"]["frames"][:6]
    expected = EllipsoidYawEstimator().predict(frames)
    assert not np.allclose(model.predict(frames), expected, equal_nan=True)
    refitted = pickle.loads(pickle.dumps(model)).fit(frames)
    assert_array_equal(pickle.loads(pickle.dumps(refitted)).predict(frames), expected)


@pytest.mark.parametrize("name", ["0.1.0.joblib", "rare/0.3.0.joblib"])
def test_a_program_that_has_not_imported_skpose_opens_them(name):
    code = f"import joblib; joblib.load({str(FOLDER / name)!r})"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=FOLDER.parents[1])


@pytest.mark.parametrize("release", RELEASES)
def test_saved_again_they_name_nothing_private_but_what_only_they_need(release):
    modules = private_names(RELEASES[release]["models"])
    assert {name for name in modules if "._upgrade." not in name} == set()
