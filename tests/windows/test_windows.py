"""Windows, against images whose pixels hold their own coordinates."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skpose._windows._pixels import resize_grey
from skpose._windows._sampling import resample
from skpose._windows._squares import Window, cut


@given(st.floats(10, 200), st.floats(-3, 3), st.floats(-20, 20))
def test_a_window_on_a_ramp_holds_its_own_coordinates(side, tilt, shift):
    y, x = np.mgrid[:400, :401] + 0.5
    window = Window(200 + shift, 190, side, tilt)
    steps = (np.arange(16) - 7.5) * side / 16
    places = complex(window.x, window.y) + np.exp(1j * tilt) * (
        steps + 1j * steps[:, None]
    )
    # Large windows skip every other row, which moves them by half a pixel.
    for ramp, expected in [(x, places.real), (y, places.imag)]:
        assert_allclose(
            cut(ramp, window, 16),
            expected,
            atol=0.03 * side / 16 + 0.04 + (side > 51) / 2,
        )


@given(st.floats(130, 260), st.floats(-3, 3), st.floats(-3, 3))
def test_a_sparse_window_on_a_ramp_is_within_a_pixel(side, tilt, shift):
    y, x = np.mgrid[:400, :401] + 0.5
    window = Window(200 + shift, 200, side, tilt)
    steps = (np.arange(16) - 7.5) * side / 16
    places = complex(*window[:2]) + np.exp(1j * tilt) * (steps + 1j * steps[:, None])
    for ramp, expected in [(x, places.real), (y, places.imag)]:
        assert_allclose(cut(ramp, window, 16, is_sparse=True), expected, atol=1)


def test_a_sparse_sample_averages_the_noise_of_about_sixteen_pixels():
    noise = np.random.default_rng(0).normal(size=(1000, 1000))
    assert cut(noise, Window(500, 500, 800), 64, is_sparse=True).std() < 1.1 / 4


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("side", [20, 100, 300, 2500])
def test_a_window_is_the_same_in_any_layout_and_dtype(side, is_sparse):
    rgb = np.random.default_rng(0).integers(0, 256, (1200, 1300, 3), np.uint8)
    rgba = np.dstack([rgb, rgb[::-1, :, 0]])
    planar = [np.moveaxis(np.moveaxis(own, 2, 0).copy(), 0, 2) for own in (rgb, rgba)]
    others = *planar, rgb[..., ::-1], np.asfortranarray(rgb), rgb.astype(np.int64)
    how = Window(650, 600, side, 0.3), 16, 1, (), is_sparse
    for image in others:
        assert_array_equal(cut(image, *how), cut(rgb, *how))


@pytest.mark.parametrize("size", [(600, 650), (100, 77), (77, 100), (1200, 9), (1, 1)])
def test_shrinking_in_strips_equals_shrinking_at_once(size):
    rgb = np.random.default_rng(0).integers(0, 256, (1200, 1300, 3), np.uint8)
    plain = cv2.resize(rgb.mean(axis=2), size[::-1], interpolation=cv2.INTER_AREA)
    assert_allclose(resize_grey(rgb, size), plain, atol=0.01)


def test_fine_stripes_do_not_alias():
    stripes = np.tile([0, 255], (512, 256))
    assert cut(stripes, Window(256, 256, 300, 0.3), 48).std() < 10


def test_a_window_outside_the_image_repeats_the_edge():
    image = np.arange(100).reshape(10, 10)
    assert_allclose(cut(image, Window(500, -500, 20), 8), 9)


@given(st.floats(0.3, 1.5), st.floats(0.3, 1.5), st.floats(-3, 3))
def test_samples_lie_on_a_turned_and_stretched_grid(step_x, step_y, tilt):
    y, x = np.mgrid[:60, :70] + 0.5
    grid = np.exp(1j * tilt) * (np.arange(9) - 4 + 1j * (np.arange(6)[:, None] - 2.5))
    places = resample(np.dstack([x, y]), (33.3, 28), (6, 9), (step_x, step_y), tilt)
    assert_allclose(places[..., 0], 33.3 + step_x * grid.real, atol=0.02)
    assert_allclose(places[..., 1], 28 + step_y * grid.imag, atol=0.02)
