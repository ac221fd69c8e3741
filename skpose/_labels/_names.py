"""Columns named yaw, pitch and roll, in any order and letter case."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from skpose._utils._meta import final_step

ANGLE_NAMES = ("yaw", "pitch", "roll")


def angle_names(y: Any) -> tuple[str, ...] | None:
    """Return the names of the columns, if each is a different angle's."""
    names = column_names(y)
    is_named = set(names) <= set(ANGLE_NAMES) and len(set(names)) == len(names)
    return names if is_named else None


def angle_columns(y: Any) -> list[int]:
    """Return which of yaw, pitch and roll each column is: by name, or else by place."""
    if names := angle_names(y):
        return [ANGLE_NAMES.index(name) for name in names]
    shape = np.asarray(y).shape
    return list(range(min(shape[1], 3))) if len(shape) == 2 else [0]


def only_angles(y: Any) -> Any:
    """Leave out a table's other columns, if some are named as angles."""
    kept = [place for place, name in enumerate(column_names(y)) if name in ANGLE_NAMES]
    return y.iloc[:, kept] if kept and hasattr(y, "iloc") and y.ndim == 2 else y


def in_order_of(y: Any, names: tuple[str, ...] | None) -> Any:
    """Put a table's columns in the order of these names, if it has no others."""
    own = angle_names(y)
    if not (names and own and len(own) > 1 and set(own) <= set(names)):
        return y
    columns = list(y.columns)
    return y[[columns[own.index(name)] for name in names if name in own]]


def yaw_column(y: Any) -> Any:
    """Return the column named yaw, or the first if none is named as an angle."""
    y = only_angles(y)
    if 0 not in (columns := angle_columns(y)):
        raise ValueError(
            f"y has the columns {column_names(y)}, and none of them is the yaw."
        )
    values = np.asarray(y)
    return values.reshape(len(values), -1)[:, columns.index(0)]


def predicted_names(model: Any) -> tuple[str, ...] | None:
    """Return the angles that a model's columns hold, if it knows."""
    return getattr(final_step(model)[0], "_angle_names", None)


def meant_columns(y: Any) -> tuple[str, ...]:
    """Return a table's own names, or else yaw, pitch and roll, as is the convention."""
    given = y.columns if hasattr(y, "columns") else [getattr(y, "name", None)]
    if any(isinstance(name, str) for name in given):
        return column_names(y)
    count = math.prod(np.asarray(y).shape[1:])
    return ANGLE_NAMES[:count] if count <= 3 else tuple(map(str, range(count)))


def check_columns(columns: Sequence[str], count: int | None = None) -> tuple[str, ...]:
    """Return the names that the parameter ``columns`` states, in lower case."""
    names = tuple(str(name).strip().lower() for name in columns)
    angles = [name for name in names if name in ANGLE_NAMES]
    if not angles or len(set(angles)) < len(angles) or count not in (None, len(names)):
        raise ValueError(
            f"columns must be a list that names {f'the {count}' if count else 'all'} "
            'columns in order, with one or more of "yaw", "pitch" and "roll", each '
            f"once; got {columns!r}."
        )
    return names


def column_names(y: Any) -> tuple[str, ...]:
    """Return the names of a table's or a Series' columns, in lower case."""
    names = y.columns if hasattr(y, "columns") else [getattr(y, "name", "")]
    return tuple(str(name).strip().lower() for name in names)
