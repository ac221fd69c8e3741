"""A fitted step keeps its pose network, whatever a later release ships."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import skpose
from skpose._finding import _keeping, shipped_networks
from skpose._finding._networks import WEIGHTS, networks_of
from skpose._upgrade._networks import first_networks
from skpose.datasets import make_heads
from skpose.head import predict_faces
from skpose.video import PoseTracker

HEADS = make_heads(
    3, poses=[(y, 0) for y in (-30, -10, 0, 20)], crop=False, random_state=0
)


def ship_other_networks(monkeypatch):
    for module in (_keeping, skpose.head._face_model, skpose.video._tracker):
        monkeypatch.setattr(module, "shipped_networks", first_networks)
    networks_of.cache_clear()


@pytest.mark.parametrize(
    "step",
    [
        skpose.NetworkFeatures(),
        skpose.FaceDetector(),
        skpose.HeadPoseEstimator(),
        skpose.HeadCropper(detector=skpose.FaceDetector(min_size=0.1)),
        pytest.param(skpose.EllipsoidYawEstimator(), marks=pytest.mark.cascade),
    ],
    ids=repr,
)
def test_a_saved_step_answers_as_before(step, monkeypatch):
    expected = (step := clone(step)).fit_transform(HEADS.images)
    saved = pickle.dumps(step)
    ship_other_networks(monkeypatch)
    assert_array_equal(pickle.loads(saved).transform(HEADS.images), expected)
    refitted = pickle.loads(saved).fit_transform(HEADS.images)
    assert not np.array_equal(refitted, expected, equal_nan=True)


@pytest.mark.cascade
@pytest.mark.parametrize("locate", [False, True])
def test_a_saved_model_frames_faces_as_before_and_holds_one_copy(locate, monkeypatch):
    heads = make_heads(3, poses=12, crop=not locate, random_state=1)
    model = skpose.make_pose_pipeline(locate=locate).fit(heads.images, heads.angles)

    def answers(model):
        tracked = PoseTracker(model).update(HEADS.images[0]).angles[:, :2]
        return np.vstack([predict_faces(model, HEADS.images).angles, tracked])

    expected, saved = answers(model), pickle.dumps(model)
    assert saved.count((WEIGHTS / "pose.onnx").read_bytes()) == 1
    assert (WEIGHTS / "finder.onnx").read_bytes() not in saved
    ship_other_networks(monkeypatch)
    assert_array_equal(answers(pickle.loads(saved)), expected)


def test_an_unfitted_step_is_saved_without_networks():
    saved = pickle.dumps(skpose.HeadPoseEstimator())
    assert len(saved) < 1000
    assert pickle.loads(saved)._networks is shipped_networks()
