import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skpose import PixelFeatures
from skpose.datasets import make_heads


def test_the_seed_alone_decides():
    first, again = (make_heads(3, poses=4, random_state=0, n_jobs=n) for n in (1, 2))
    assert_array_equal(first.images, again.images)
    assert_array_equal(first.subjects, np.repeat([0, 1, 2], 4))
    assert (first.images != make_heads(3, poses=4, random_state=1).images).any()


@pytest.mark.parametrize(("crop", "shape"), [(True, (64, 64)), (False, (240, 320))])
def test_layout(crop, shape):
    heads = make_heads(1, poses=2, crop=crop, color=True, random_state=0)
    assert (heads.images.shape, heads.images.dtype) == ((2, *shape, 3), np.uint8)


@pytest.mark.cascade
def test_the_frontal_cascade_fires_inside_the_box():
    heads = make_heads(20, poses=[(0, 0)], crop=False, random_state=0)
    path = cv2.data.haarcascades + "haarcascade_frontalface_alt.xml"
    cascade = cv2.CascadeClassifier(path)
    for image, box in zip(heads.images, heads.boxes, strict=True):
        (face,) = cascade.detectMultiScale(image, minSize=(40, 40))
        offset = face[:2] + face[2:] / 2 - box[:2] - box[2:] / 2
        assert (abs(offset) < box[2:] / 4).all()


@pytest.mark.parametrize("pose", [(45, 0), (0, 30)])
def test_signs_agree_with_photographs(pointing, pose):
    def change(data):
        """How the mean image at this pose differs from that at the opposite one."""
        pixels = PixelFeatures(size=(16, 16), local_contrast=2).fit_transform(
            data.images
        )
        at, opposite = ((sign * data.angles == pose).all(axis=1) for sign in (1, -1))
        return pixels[at].mean(axis=0) - pixels[opposite].mean(axis=0)

    heads = make_heads(30, poses=[pose, np.negative(pose)], random_state=0)
    assert np.corrcoef(change(heads), change(pointing))[0, 1] > 0.2


@pytest.mark.parametrize("poses", [[(0, 75)], [10, 20]])
def test_bad_poses(poses):
    with pytest.raises(ValueError, match="pairs"):
        make_heads(poses=poses)
