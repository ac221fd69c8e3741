"""What mirroring or turning an image does to its labels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skpose._labels import ANGLE_NAMES
from skpose._utils._typing import Array
from skpose.angles import from_rotation, to_rotation

_MIRROR_SIGNS = np.array([-1.0, 1.0, -1.0])
_EXAMPLE = "For yaw from 0 to 180 and pitch, pass mirror=([-1, 1], [180, 0])."


def mirror_rule(mirror: Any, columns: Sequence[str]) -> tuple[Array, Array] | None:
    """Return the signs and offsets that the parameter ``mirror`` states."""
    if isinstance(mirror, bool | np.bool_):
        if not mirror:
            return None
        return _MIRROR_SIGNS[_places(columns, "mirror=True")], np.zeros(len(columns))
    try:
        signs, offsets = np.array(mirror, np.float64).reshape(2, len(columns))
        if not (np.isin(signs, (-1, 1)).all() and np.isfinite(offsets).all()):
            raise ValueError
    except TypeError, ValueError:
        raise ValueError(
            f"mirror must be (signs, offsets), each with a value for all "
            f"{len(columns)} columns of y, and each sign 1 or -1; got {mirror!r}. "
            f"{_EXAMPLE}"
        ) from None
    return signs, offsets


def roll_labels(labels: Array, columns: Sequence[str], rolls: Array) -> Array:
    """Return the labels after each image has turned clockwise by its roll.

    All three angles change: in profile, for one, the nose goes up or down.
    """
    angles, places = np.zeros((len(labels), 3)), _places(columns, "roll")
    angles[:, places] = labels
    turns = to_rotation(np.outer(rolls, (0, 0, 1)))
    return from_rotation(turns @ to_rotation(angles))[:, places]


def _places(columns: Sequence[str], option: str) -> list[int]:
    if not set(columns) <= set(ANGLE_NAMES):
        raise ValueError(
            f"{option} changes the labels, so each column of y must be named yaw, "
            f"pitch or roll; got {tuple(columns)}. Rename them, or pass an array with "
            "its columns in that order."
        )
    return [ANGLE_NAMES.index(name) for name in columns]
