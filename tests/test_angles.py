import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skpose.angles import convert, from_rotation, relative_to, to_rotation

CONVENTIONS = ["skpose", "300w-lp"]
poses = st.tuples(*[st.floats(-180, 180)] * 3)


@given(poses)
def test_both_orders_agree_with_scipy(pose):
    yaw, pitch, roll = pose
    ours = Rotation.from_euler("YXZ", [yaw, -pitch, roll], degrees=True)
    theirs = Rotation.from_euler("XYZ", [-pitch, yaw, roll], degrees=True)
    assert_allclose(to_rotation(pose), ours.as_matrix(), atol=1e-12)
    assert_allclose(to_rotation(pose, "300w-lp"), theirs.as_matrix(), atol=1e-12)


@given(poses, st.sampled_from(CONVENTIONS), st.sampled_from(CONVENTIONS))
def test_converting_keeps_the_rotation(pose, source, target):
    converted = convert(pose, source, target)
    assert_allclose(
        to_rotation(converted, target), to_rotation(pose, source), atol=1e-6
    )


@pytest.mark.parametrize(
    ("pose", "convention"), [((20, 90, 30), "skpose"), ((-90, 20, 30), "300w-lp")]
)
def test_gimbal_lock(pose, convention):
    rotation = to_rotation(pose, convention)
    angles = from_rotation(rotation, convention)
    assert angles[2] == 0
    assert_allclose(to_rotation(angles, convention), rotation, atol=1e-12)


def test_yaw_and_pitch_are_the_direction_of_the_nose_whatever_the_roll():
    noses = to_rotation([[90, 30, 0], [90, 30, 70]]) @ [0, 0, -1]
    assert_allclose(noses, [[-np.sqrt(0.75), -0.5, 0]] * 2, atol=1e-12)


def test_batches_keep_their_shape_and_their_nan():
    angles = np.tile([10.0, 20.0], (2, 4, 1))
    angles[0, 0] = np.nan
    back = from_rotation(to_rotation(angles))
    assert back.shape == (2, 4, 3)
    assert np.isnan(back[0, 0]).all()
    assert_allclose(back[1], [[10, 20, 0]] * 4, atol=1e-12)
    assert convert(np.empty((0, 3)), "skpose", "300w-lp").shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: to_rotation([1, 2, 3, 4]), "columns"),
        (lambda: from_rotation(np.eye(4)), "3, 3"),
        (lambda: convert([0, 0], "skpose", "biwi"), "'300w-lp'"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@given(st.floats(-170, 170), st.floats(-80, 80), st.floats(-170, 170))
def test_relative_to_undoes_a_neutral_pose(yaw, pitch, roll):
    neutral, turn = [yaw, pitch, roll], [[0, 0, 0], [40, -10, 5]]
    poses = from_rotation(to_rotation(neutral) @ to_rotation(turn))
    assert_allclose(relative_to(poses, neutral), turn, atol=1e-7)


def test_relative_to_takes_two_columns_a_neutral_for_each_and_nan():
    poses = relative_to([[170, 0], [np.nan, np.nan]], [[-170, 0], [0, 0]])
    assert_allclose(poses, [[-20, 0, 0], [np.nan] * 3], atol=1e-9)


def test_an_unknown_roll_leaves_yaw_and_pitch():
    rows = np.array([[80, 20, np.nan], [np.nan] * 3])
    # The nose's direction does not depend on the roll, in either convention.
    expected = convert([80, 20, 35], "skpose", "300w-lp")[:2]
    assert_allclose(convert(rows, "skpose", "300w-lp"), [[*expected, np.nan], rows[1]])
    turned = relative_to(rows, neutral=[50, 0, np.nan])
    assert_allclose(turned, [[30, 20, np.nan], rows[1]])
    assert np.isnan(relative_to([0, 0, 0], neutral=rows[1])).all()
