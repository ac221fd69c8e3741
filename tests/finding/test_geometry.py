"""The geometry round the networks, against analytic cases."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from skpose._finding import angles_and_bounds, shipped_networks
from skpose._finding._faces import Face
from skpose._finding._intervals import expected_errors
from skpose._finding._networks import WEIGHTS
from skpose._finding._pose import nearest_rotations, tilt_of
from skpose._windows._squares import Window
from skpose.angles import from_rotation, to_rotation


def test_the_shipped_files_are_small_and_have_their_notice():
    assert 1e6 < sum(len(path.read_bytes()) for path in WEIGHTS.iterdir()) < 4e6
    assert "300W-LP" in (WEIGHTS / "NOTICE").read_text()


@given(st.floats(-180, 180), st.floats(-70, 70), st.floats(-90, 90))
def test_turning_the_picture_adds_to_the_tilt_from_every_side(yaw, pitch, turn):
    head = to_rotation([yaw, pitch])
    turned = to_rotation([0, 0, turn]) @ head
    assert_allclose(
        tilt_of(turned.ravel()) - tilt_of(head.ravel()), np.radians(turn), atol=1e-9
    )


def test_bounds_enclose_a_yaw_next_to_180():
    face = Face(
        Window(0, 0, 1), 0, to_rotation([178, 0, -179]), np.log([0.05] * 3), None
    )
    (angles,), (bounds,) = angles_and_bounds(shipped_networks(), [face])
    assert_allclose(bounds.mean(axis=1), angles, atol=1e-9)
    assert 180 < bounds[0, 1] < 195
    assert -195 < bounds[2, 0] < -180


def test_the_nearest_rotation_undoes_a_stretch_and_is_never_a_reflection():
    rotation = to_rotation([50, 20, -10])
    for stretch in ([0.9, 0.5, 0.7], [0.9, 0.5, -0.1]):
        assert_allclose(nearest_rotations(rotation * stretch), rotation, atol=1e-12)


def test_expected_errors_match_a_simulation():
    angles, deviations = np.array([[60.0, 50, 30]]), np.array([0.01, 0.02, 0.005])
    wobble = np.random.default_rng(0).normal(0, deviations, (20000, 3))
    simulated = from_rotation(
        to_rotation(angles) @ Rotation.from_rotvec(wobble).as_matrix()
    )
    face = Face(Window(0, 0, 1), 0, np.eye(3), np.log(deviations), None)
    assert_allclose(
        expected_errors([face], angles, 0)[0], simulated.std(axis=0), rtol=0.03
    )
