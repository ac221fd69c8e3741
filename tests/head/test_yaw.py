import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from skpose import EllipsoidYawEstimator, HeadCropper, HOGFeatures
from skpose.datasets import make_heads
from skpose.head._criteria import CRITERIA
from skpose.head._ellipsoid import Sweep
from skpose.head._frame import Frame
from skpose.head._placement import Head
from skpose.metrics import exact_rate, mean_angle_error

cascade = pytest.mark.cascade
RENDERED = make_heads(4, poses=[(-30, 0), (0, 0), (20, 0)], crop=False, random_state=0)


def predict(X, **params):
    return EllipsoidYawEstimator(**params).fit(X).predict(X)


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


@cascade
def test_it_beats_the_paper_on_its_frames(level):
    frames, yaw, _ = level
    snapped = np.nan_to_num(predict(frames, angles=range(-90, 91, 15), n_jobs=2))
    assert mean_angle_error(yaw, snapped) < 6.96
    assert exact_rate(yaw, snapped) > 0.638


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
    assert_array_equal(predict(frames[:, :, ::-1]), -predict(frames))


@cascade
@pytest.mark.parametrize("roll", [-30, 20])
def test_rolled_heads_off_centre_in_clutter(level, paste, roll):
    frames, yaw, boxes = (part[::2] for part in level)
    scenes = [
        paste(*pair, np.array([200, 300]), 1.2, roll)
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
    assert not (toward_the_truth < 20).any()


@cascade
def test_pitch_beats_answering_zero(pointing_frames):
    kept = np.flatnonzero((abs(pointing_frames.angles) <= 30).all(axis=1))[::7]
    frames, pitch = pointing_frames.images[kept], pointing_frames.angles[kept, 1]
    estimate = np.nan_to_num(EllipsoidYawEstimator().fit(frames).predict_pitch(frames))
    assert mean_angle_error(pitch, estimate) < 0.85 * abs(pitch).mean()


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
def test_the_estimate_is_the_mean_of_the_exposed_detections():
    result = (
        EllipsoidYawEstimator().fit(RENDERED.images).sweep(RENDERED.images, views=True)
    )
    assert result.views.shape[:2] == result.detections.shape == (12, 21)
    counts = result.detections[result.confidence > 0.5]
    assert len(counts) > 6
    means = counts @ result.view_angles / counts.sum(axis=1)
    assert_allclose(result.yaw[result.confidence > 0.5], means)


@cascade
def test_cascade_files(tmp_path):
    copy = tmp_path / "mine.xml"
    with pytest.raises(FileNotFoundError, match=r"mine\.xml"):
        EllipsoidYawEstimator(cascade=copy).fit(RENDERED.images)
    shutil.copy(Path(cv2.data.haarcascades, "haarcascade_frontalface_alt.xml"), copy)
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
