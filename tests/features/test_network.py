import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpose import NetworkFeatures, make_lde_pipeline
from skpose.datasets import make_heads
from skpose.head import crop_boxes
from skpose.metrics import mean_angle_error

POSES = [(yaw, pitch) for yaw in range(-60, 61, 30) for pitch in (-20, 0, 20)]
HEADS = make_heads(4, poses=POSES, crop=False, random_state=0)


@pytest.mark.parametrize(
    ("scale", "size"), [(0.9, (48, 48)), (1.6, (128, 128)), (3, (90, 120))]
)
def test_the_pose_is_read_from_tight_and_loose_crops(scale, size):
    crops = crop_boxes(HEADS.images, HEADS.boxes, scale=scale, size=size)
    step = NetworkFeatures(output="pose").fit(crops)
    poses = step.transform(crops)
    assert (mean_angle_error(HEADS.angles, poses[:, :2]) < 6).all()
    assert not poses[:, 3].any()
    doubts = step.transform(np.random.default_rng(0).random((20, *size)))[:, 3]
    assert np.median(doubts) > 1.5


def test_a_mirror_swaps_the_halves_of_the_last_convolution():
    crops = crop_boxes(HEADS.images[:5], HEADS.boxes[:5], scale=1.5)
    step = NetworkFeatures().fit(crops)
    assert step.framing_ is None
    plain, mirrored = (
        step.transform(X).reshape(5, 2, 64, 2, 2) ** 2
        for X in (crops, crops[..., ::-1])
    )
    assert plain.std() > 0.1
    assert_allclose(mirrored[:, ::-1, ..., ::-1], plain, atol=0.04)


def test_in_a_papers_pipeline():
    crops = crop_boxes(HEADS.images, HEADS.boxes, scale=1.5)
    model = make_lde_pipeline(features=NetworkFeatures())
    predicted = model.fit(crops[15:], HEADS.angles[15:]).predict(crops[:15])
    assert (mean_angle_error(HEADS.angles[:15], predicted) < 3).all()
