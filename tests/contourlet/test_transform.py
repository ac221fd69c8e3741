import os
import re
from pathlib import Path

import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skpose.contourlet import decompose, reconstruct

depths = st.lists(st.integers(0, 4), min_size=1, max_size=3)
sizes = st.tuples(st.integers(1, 100), st.integers(1, 100))
directionals = st.sampled_from(["pkva", "cd", "haar"])


def noise(*shape):
    return np.random.default_rng(0).uniform(0, 255, shape)


def flatten(coefficients):
    return [coefficients[0], *(band for bands in coefficients[1:] for band in bands)]


def nearest_sizes(size, levels, directional):
    """Return the sizes that the error suggests, or [size] if there is no error."""
    try:
        decompose(np.zeros(size), levels, directional=directional)
    except ValueError as error:
        suggested = re.findall(r"(\d+)x(\d+)", str(error))[1:]
        return [(int(height), int(width)) for height, width in suggested]
    return [size]


@pytest.mark.toolbox
def test_the_toolbox_reference_cases():
    if not os.environ.get("SKPOSE_DATA"):
        pytest.skip("set SKPOSE_DATA to the folder that holds contourlet/reference.npz")
    path = Path(os.environ["SKPOSE_DATA"], "contourlet", "reference.npz")
    if not path.exists():
        pytest.skip(f"{path} is absent")
    arrays = np.load(path)
    cases = [key.removesuffix("__lowpass") for key in arrays if key.endswith("lowpass")]
    assert len(cases) == 36
    for case in cases:
        size, pyramid, directional, levels = case.split("__")
        levels = [int(depth) for depth in levels.split("-")]
        result = decompose(arrays[f"{size}__input"], levels, pyramid, directional)
        names = sorted(key for key in arrays if key.startswith(f"{case}__level"))
        for name, band in zip(
            [f"{case}__lowpass", *names], flatten(result), strict=True
        ):
            assert_allclose(band, arrays[name], rtol=0, atol=1e-11, err_msg=name)


@given(sizes, depths, st.sampled_from(["9-7", "5-3"]), directionals)
@pytest.mark.parametrize("pick", [0, -1])
def test_suggested_sizes_work_and_reconstruct(pick, size, levels, pyramid, directional):
    size = nearest_sizes(size, levels, directional)[pick]
    image = noise(*size)
    coefficients = decompose(image, levels, pyramid, directional)
    quarters = [bands[0].shape for bands in coefficients[1:] if len(bands) == 4]
    if directional == "cd" and any(sum(shape) % 2 for shape in quarters):
        with pytest.raises(ValueError, match="multiple of 4"):
            reconstruct(coefficients, pyramid, directional, size=size)
    else:
        rebuilt = reconstruct(coefficients, pyramid, directional, size=size)
        assert_allclose(rebuilt, image, rtol=0, atol=1e-10)


def test_the_suggested_sizes_are_the_nearest():
    assert nearest_sizes((120, 90), (3,), "pkva") == [(120, 88), (120, 92)]
    assert nearest_sizes((8, 9), (1,), "pkva") == [(12, 8), (12, 10)]
    assert nearest_sizes((100, 100), (3, 0), "haar") == [(96, 96), (103, 103)]


@pytest.mark.parametrize(
    ("pyramid", "wavelet"), [("9-7", "bior4.4"), ("5-3", "bior2.2")]
)
def test_level_zero_is_a_wavelet_step(pyramid, wavelet):
    image = noise(70, 44)
    approximation, details = pywt.dwt2(image, wavelet, "periodization")
    lowpass, bands = decompose(image, (0,), pyramid)
    assert_allclose(lowpass, approximation, atol=1e-8)
    for band, detail, axes in zip(bands, details, (0, 1, (0, 1)), strict=True):
        assert_allclose(band, np.roll(detail, 1, axes), atol=1e-8)


@pytest.mark.parametrize("directional", ["pkva", "cd"])
def test_each_direction_has_its_own_band(directional):
    rows, columns = np.indices((64, 64))
    waves = [(24, f) for f in (-18, -6, 6, 18)] + [(f, 24) for f in (-18, -6, 6, 18)]
    stack = np.array([np.cos((a * rows + b * columns) * np.pi / 32) for a, b in waves])
    bands = decompose(stack, (3,), directional=directional)[1]
    strongest = np.argmax([(band**2).sum(axis=(1, 2)) for band in bands], axis=0)
    assert sorted(strongest) == list(range(8))


def test_a_stack_equals_its_images():
    stack = noise(40, 64, 64).astype(np.uint8)
    together = decompose(stack, (2, 0, 3))
    for band, single in zip(
        flatten(together), flatten(decompose(stack[37], (2, 0, 3))), strict=True
    ):
        assert_array_equal(band[37], single)
    assert_allclose(reconstruct(together), stack, atol=1e-10)


def test_arguments_are_not_modified():
    image = noise(32, 32)
    original = image.copy()
    coefficients = decompose(image, (1, 2))
    assert_array_equal(image, original)
    before = [band.copy() for band in flatten(coefficients)]
    assert_allclose(reconstruct(coefficients), original, atol=1e-9)
    for band, copy in zip(flatten(coefficients), before, strict=True):
        assert_array_equal(band, copy)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: decompose(noise(5)), r"\(h, w\)"),
        (lambda: decompose(noise(64, 64, 3), (0,)), "colour"),
        (lambda: decompose(noise(16, 16) * np.nan), "NaN"),
        (lambda: decompose(noise(16, 16), 2), "sequence"),
        (lambda: decompose(noise(16, 16), (99,)), "deeper"),
        (lambda: decompose(noise(16, 16), pyramid="db2"), "pyramid"),
        (lambda: reconstruct([noise(8, 8), [noise(8, 8)] * 5]), "not a decomposition"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("size", [(100, 76), (101, 77)])
def test_a_stack_of_several_chunks_comes_back(size):
    stack = np.random.default_rng(0).random((40, *size))
    assert_allclose(reconstruct(decompose(stack, (0, 0)), size=size), stack, atol=1e-9)
