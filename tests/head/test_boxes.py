import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skpose.head import crop_boxes

RAMPS = (
    np.dstack([*np.meshgrid(np.arange(300), np.arange(200)), np.zeros((200, 300))])
    + 0.5
)


@given(st.floats(30, 120), st.floats(30, 80), st.floats(4, 90), st.integers(8, 60))
def test_each_pixel_comes_from_where_it_should(x, y, side, n):
    (crop,) = crop_boxes([RAMPS], [[x, y, side, side]], size=(n, n))
    centers = (np.arange(n) + 0.5) * side / n
    tolerance = max(side / n, 1) / 20
    assert_allclose(crop[0, :, 0], x + centers, atol=tolerance)
    assert_allclose(crop[:, 0, 1], y + centers, atol=tolerance)


def test_a_box_that_leaves_the_frame_is_padded_and_not_distorted():
    (crop,) = crop_boxes([RAMPS], [[-10, -5, 40, 20]], size=(40, 40))
    assert_array_equal(
        crop, np.pad(RAMPS, [(15, 0), (10, 0), (0, 0)], "edge")[:40, :40]
    )


def test_shrinking_does_not_alias():
    stripes = np.tile([0.0, 255.0], (400, 200))
    assert crop_boxes([stripes], [[20.5, 20, 350, 350]], size=(32, 32)).std() < 15


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "f2", "f8"])
@pytest.mark.parametrize("channels", [(), (1,), (4,)])
def test_dtype_and_channels_are_kept(dtype, channels):
    crops = crop_boxes(
        np.full((2, 30, 30, *channels), 7, dtype), [[0, 0, 99, 9]] * 2, size=(4, 6)
    )
    assert_array_equal(crops, np.full((2, 4, 6, *channels), 7, dtype), strict=True)


@pytest.mark.parametrize(
    "box", [[0, 0, 0, 5], [0, np.nan, 5, 5], [400, 0, 5, 5], [0, 0, 5]]
)
def test_bad_boxes(box):
    with pytest.raises(ValueError, match=r"\(x, y, width, height\)"):
        crop_boxes([RAMPS], [box])


def test_corners_and_any_number_of_boxes():
    boxes = np.array([[10, 20, 30, 30], [40, 5, 20, 20], [0, 0, 50, 50]])
    expected = crop_boxes([RAMPS] * 3, boxes)
    corners = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    for own in (corners, pd.DataFrame(corners), [corners[:2], [], corners[2:]]):
        assert_array_equal(crop_boxes([RAMPS] * 3, own, box_format="xyxy"), expected)
    assert crop_boxes([RAMPS] * 2, [[], []]).shape == (0, *expected.shape[1:])


@pytest.mark.parametrize("missing", [None, [], np.nan, [np.nan] * 4])
def test_with_one_box_each_a_missing_one_keeps_its_place(missing):
    crops = crop_boxes([RAMPS] * 2, [missing, [10, 20, 30, 30]])
    assert crops.any(axis=(1, 2, 3)).tolist() == [False, True]


def test_boxes_in_shares_of_the_image_are_an_error():
    with pytest.raises(ValueError, match="multiply them"):
        crop_boxes([RAMPS], [[0.2, 0.2, 0.5, 0.6]])
