"""Turn angles into rotations and back."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skpose.angles._names import floats, in_pose_order

# The axes (0 is x) of each convention's three turns, outermost first.
_ORDERS = {"skpose": (1, 0, 2), "300w-lp": (0, 1, 2)}
# The column and the sign of the angle about each axis: -pitch, yaw and roll.
_COLUMNS = (1, 0, 2)
_SIGNS = (-1, 1, 1)
# Below this cosine of the middle angle, the outer and inner turns share an axis.
_GIMBAL_LOCK = 1e-7


def to_rotation(angles: ArrayLike, convention: str = "skpose") -> NDArray[np.float64]:
    """Return the rotation matrices of poses.

    Parameters
    ----------
    angles : array-like of shape (..., 2) or (..., 3)
        Yaw, pitch and roll in degrees. Roll is 0 if it is left out.
    convention : {"skpose", "300w-lp"}, default="skpose"
        The order of the turns. See :ref:`conventions`.

    Returns
    -------
    rotations : ndarray of shape (..., 3, 3)
        The columns are the head's own axes in the camera's coordinates. The nose
        points along minus the last column.

    Examples
    --------
    >>> from skpose.angles import to_rotation
    >>> nose = to_rotation([90, 0]) @ [0, 0, -1]
    >>> nose.round() + 0  # to the image's left
    array([-1.,  0.,  0.])
    """
    order = _check_convention(convention)
    radians = np.radians(_check_poses(angles))
    rotations = np.eye(3)
    for axis in order[: radians.shape[-1]]:
        rotations = rotations @ _turn(axis, _SIGNS[axis] * radians[..., _COLUMNS[axis]])
    return rotations


def from_rotation(
    rotations: ArrayLike, convention: str = "skpose"
) -> NDArray[np.float64]:
    """Return the yaw, pitch and roll of rotation matrices.

    Parameters
    ----------
    rotations : array-like of shape (..., 3, 3)
        Rotations, as :func:`to_rotation` gives them.
    convention : {"skpose", "300w-lp"}, default="skpose"
        The order of the turns. See :ref:`conventions`.

    Returns
    -------
    angles : ndarray of shape (..., 3)
        Degrees. The middle turn (pitch for skpose, yaw for 300W-LP) is within ±90
        and the others within ±180. Where it is exactly ±90, roll is given as 0.

    Examples
    --------
    >>> from skpose.angles import from_rotation, to_rotation
    >>> from_rotation(to_rotation([70, -20, 5]))
    array([ 70., -20.,   5.])
    """
    outer, middle, inner = _check_convention(convention)
    matrices = np.asarray(rotations, dtype=np.float64)
    if matrices.shape[-2:] != (3, 3):
        raise ValueError(
            f"rotations must have shape (..., 3, 3); got {matrices.shape}. For a SciPy "
            "Rotation, pass its as_matrix()."
        )
    # Indexing by (row, column) gives that entry of every matrix.
    entry = matrices.transpose(-2, -1, *range(matrices.ndim - 2))
    parity = 1 if (middle - outer) % 3 == 1 else -1
    cosine = np.hypot(entry[outer, outer], entry[outer, middle])
    locked = cosine < _GIMBAL_LOCK
    turns = {
        outer: np.where(
            locked,
            np.arctan2(parity * entry[inner, middle], entry[middle, middle]),
            np.arctan2(-parity * entry[middle, inner], entry[inner, inner]),
        ),
        middle: np.arctan2(parity * entry[outer, inner], cosine),
        inner: np.where(
            locked, 0, np.arctan2(-parity * entry[outer, middle], entry[outer, outer])
        ),
    }
    angles = np.empty(matrices.shape[:-1])
    for axis, turn in turns.items():
        angles[..., _COLUMNS[axis]] = _SIGNS[axis] * turn
    return np.degrees(angles) + 0.0  # adding 0 turns -0 into 0


def convert(angles: ArrayLike, source: str, target: str) -> NDArray[np.float64]:
    """Give the same poses in another convention.

    Parameters
    ----------
    angles : array-like of shape (..., 2) or (..., 3)
        Yaw, pitch and roll in degrees, in that order of columns whatever the
        convention. Roll is 0 if it is left out. An angle that is NaN counts as 0, and
        stays NaN.
    source, target : {"skpose", "300w-lp"}
        "300w-lp" is the convention of 300W-LP, AFLW2000 and most published networks.
        The two agree near frontal and differ by up to 90 degrees in profile.

    Returns
    -------
    angles : ndarray of shape (..., 3)
        Yaw, pitch and roll in the target convention.

    Examples
    --------
    A profile that looks 20 degrees up:

    >>> from skpose.angles import convert
    >>> convert([80, 20, 0], "skpose", "300w-lp").round()
    array([68., 64., 63.])
    """
    poses, is_unknown = _known_poses(angles)
    return np.where(
        is_unknown, np.nan, from_rotation(to_rotation(poses, source), target)
    )


def relative_to(angles: ArrayLike, neutral: ArrayLike) -> NDArray[np.float64]:
    """Give poses as if the head in the pose ``neutral`` faced the camera.

    This zeroes a pose. It composes the rotations: subtracting angles would mix yaw into
    pitch and roll wherever the camera is above or below the head.

    Parameters
    ----------
    angles : array-like of shape (..., 2) or (..., 3)
        Yaw, pitch and roll in degrees. Roll is 0 if it is left out. An angle that is
        NaN, here or in ``neutral``, counts as 0 and stays NaN.
    neutral : array-like of shape (..., 2) or (..., 3)
        The pose that becomes (0, 0, 0): one for all, or one for each.

    Returns
    -------
    angles : ndarray of shape (..., 3)
        Yaw, pitch and roll about the axes of the neutral head.

    Examples
    --------
    Seen from 30 degrees above, a head that only turns seems to nod and to lean too:

    >>> from skpose.angles import relative_to
    >>> relative_to([49.1, -20.7, 22.2], neutral=[0, -30, 0]).round() + 0
    array([45.,  0.,  0.])
    """
    poses, is_unknown = _known_poses(angles)
    origin, has_no_origin = _known_poses(neutral, "neutral")
    turns = np.swapaxes(to_rotation(origin), -1, -2) @ to_rotation(poses)
    return np.where(is_unknown | has_no_origin, np.nan, from_rotation(turns))


def _check_poses(angles: ArrayLike, role: str = "angles") -> NDArray[np.float64]:
    poses = floats(in_pose_order(angles, role))
    if poses.shape[-1:] not in ((2,), (3,)):
        raise ValueError(
            f"{role} must have the columns (yaw, pitch) or (yaw, pitch, roll); got "
            f"shape {poses.shape}."
        )
    return poses


def _known_poses(
    angles: ArrayLike, role: str = "angles"
) -> tuple[NDArray[np.float64], NDArray[np.bool]]:
    """Return yaw, pitch and roll with 0 in place of NaN, and where that was."""
    given = _check_poses(angles, role)
    poses = np.zeros((*given.shape[:-1], 3))
    poses[..., : given.shape[-1]] = given
    is_unknown = np.isnan(poses)
    poses[is_unknown] = 0
    # Where there is no face, there is no roll of 0 either.
    return poses, is_unknown | np.isnan(given).all(axis=-1, keepdims=True)


def _turn(axis: int, radians: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return right-handed rotations about one axis."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*radians.shape, 3, 3))
    matrices[..., axis, axis] = 1
    matrices[..., first, first] = matrices[..., second, second] = np.cos(radians)
    matrices[..., second, first] = np.sin(radians)
    matrices[..., first, second] = -matrices[..., second, first]
    return matrices


def _check_convention(convention: str) -> tuple[int, int, int]:
    if convention not in _ORDERS:
        raise ValueError(
            f"A convention is 'skpose' or '300w-lp'; got {convention!r}. For another, "
            "build the rotation matrices and call from_rotation."
        )
    return _ORDERS[convention]
