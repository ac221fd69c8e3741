"""From the pose network's readings to angles and their 90 % intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from skpose._finding._faces import Face
from skpose._finding._networks import Networks
from skpose._finding._pose import nearest_rotations
from skpose._utils._typing import Array
from skpose.angles import from_rotation

# The whole range of yaw, pitch and roll.
WIDEST_BOUNDS = np.array([[-180.0, 180.0], [-90.0, 90.0], [-180.0, 180.0]])


def angles_of(faces: Sequence[Face]) -> Array:
    """Return the angles ``(k, 3)`` of readings."""
    rotations = np.array([face.rotation for face in faces]).reshape(-1, 3, 3)
    return from_rotation(nearest_rotations(rotations))


def angles_and_bounds(networks: Networks, faces: Sequence[Face]) -> tuple[Array, Array]:
    """Return the angles ``(k, 3)`` of readings, and their bounds ``(k, 3, 2)``.

    Yaw and roll go round, so their bounds may pass 180 and always enclose the angle.
    """
    if not faces:
        return np.empty((0, 3)), np.empty((0, 3, 2))
    angles = angles_of(faces)
    errors = expected_errors(faces, angles, networks.label_errors)
    half_widths = errors * networks.interval_factors
    bounds = angles[..., None] + np.minimum(half_widths, 180)[..., None] * (-1, 1)
    bounds[:, 1] = bounds[:, 1].clip(*WIDEST_BOUNDS[1])
    for own, face in zip(bounds, faces, strict=True):
        if face.is_unseen or (face.view and not face.view.is_known):
            own[:] = WIDEST_BOUNDS
    return angles, bounds


def expected_errors(
    faces: Sequence[Face], angles: Array, label_errors: ArrayLike
) -> Array:
    """Turn radians of error about each head's own axes into degrees of its angles.

    These are the rates of the Euler angles for given body rates, with the three axes'
    errors taken as independent.
    """
    errors = np.exp([face.log_errors for face in faces], dtype=np.float64)
    x, y, z = np.hypot(errors, np.asarray(label_errors)).T
    _, pitch, roll = np.radians(angles).T
    cos, sin = np.cos(roll), np.sin(roll)
    yaw_error = np.hypot(sin * x, cos * y) / np.cos(pitch)
    rates = (
        yaw_error,
        np.hypot(cos * x, sin * y),
        np.hypot(z, np.sin(pitch) * yaw_error),
    )
    return np.degrees(rates).T
