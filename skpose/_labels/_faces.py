"""The angles of a table of faces, whatever columns its model has."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skpose._labels import ANGLE_NAMES, check_columns
from skpose._utils._typing import Array


def in_pose_columns(
    faces: Mapping[str, Any], columns: Sequence[str] | None = None
) -> tuple[Array, Array]:
    """Return yaw, pitch and roll, and their bounds, with NaN for what is not known."""
    n_faces = len(faces["boxes"])
    angles, bounds = np.full((n_faces, 3), np.nan), np.full((n_faces, 3, 2), np.nan)
    if not n_faces or "angles" not in faces:
        return angles, bounds
    given = np.reshape(faces["angles"], (n_faces, -1))
    if columns is not None:
        names = check_columns(columns, given.shape[1])
    elif "angle_names" in faces:
        names = tuple(faces["angle_names"][0])
    else:
        names = ANGLE_NAMES[: given.shape[1]]
    if set(ANGLE_NAMES).isdisjoint(names):
        raise ValueError(
            "The model does not say which of its columns are yaw, pitch and roll. Name "
            'them in order, as in columns=["pitch", "yaw"].'
        )
    for place, name in enumerate(ANGLE_NAMES):
        if name in names:
            angles[:, place] = given[:, names.index(name)]
            if "bounds" in faces:
                bounds[:, place] = np.asarray(faces["bounds"])[:, names.index(name)]
    return angles, bounds
