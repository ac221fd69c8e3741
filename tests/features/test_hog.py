import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpose import HOGFeatures

pytestmark = pytest.mark.cascade


def test_a_stack_equals_opencv_image_by_image():
    images = np.random.default_rng(0).integers(0, 256, (5, 32, 48), np.uint8)
    hog = cv2.HOGDescriptor(
        (48, 32), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 0.2, False, 64, False
    )
    step = HOGFeatures(size=None, contexts=[1], n_bins=9, signed=False, normalize=False)
    assert_allclose(
        step.fit_transform(images), [hog.compute(i) for i in images], atol=1e-6
    )


def test_names_point_at_an_edge_and_tell_its_sign():
    image = np.zeros((1, 32, 48))
    image[0, :6, 43:] = 1  # the top right cell
    step = HOGFeatures(size=None, contexts=[1], n_bins=5).fit(image)
    names = step.get_feature_names_out()
    bright, dark = (names[step.transform(x)[0].argmax()] for x in (image, -image))
    assert bright[:-1] == dark[:-1] == "context0_r0_c4_cell01_bin"
    assert bright != dark


def test_a_context_is_the_central_part():
    images = np.random.default_rng(0).random((2, 96, 96))
    both = HOGFeatures(contexts=(1, 0.5)).fit_transform(images)
    inner = HOGFeatures(contexts=(1,)).fit_transform(images[:, 24:72, 24:72])
    assert_allclose(both[:, 1200:], inner)


@pytest.mark.parametrize(
    "params", [{"contexts": ()}, {"contexts": (2,)}, {"size": (12, 48)}]
)
def test_bad_settings(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        HOGFeatures(**params).fit(np.zeros((1, 50, 50)))
