"""Match columns named yaw, pitch and roll, in any order and letter case.

Every function that takes angles matches them with this module. Its "table" is a
DataFrame, a Series that is one row or one column of such, or a ``Named`` array.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

ANGLE_NAMES = ("yaw", "pitch", "roll")


@dataclass(frozen=True)
class Named:
    """An array with a name for each column. It stands in for a DataFrame."""

    values: NDArray[Any]
    columns: tuple[str, ...]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.values, dtype, copy=copy)

    def __getitem__(self, names: Sequence[str]) -> Named:
        places = [self.columns.index(name) for name in names]
        return Named(self.values[:, places], tuple(names))


def plain_names(labels: Iterable[Any]) -> tuple[str, ...]:
    """Return labels as they are compared: as text in lower case."""
    return tuple(str(label).strip().lower() for label in labels)


def column_names(y: Any) -> tuple[str, ...]:
    """Return a table's names. An array has none, and numbers do not count."""
    labels = _labels(y)
    return plain_names(labels) if any(isinstance(own, str) for own in labels) else ()


def named_angles(y: Any) -> tuple[str, ...]:
    """Return those of a table's names that are angles', in its order."""
    return tuple(name for name in column_names(y) if name in ANGLE_NAMES)


def with_names(y: Any, names: Sequence[str]) -> Any:
    """Call the columns by the first of these names, unless they have such names."""
    if not names or named_angles(y) or _goes_by_name(y, names):
        return y
    values = np.asarray(y)
    width = math.prod(values.shape[1:])
    fits = values.ndim in (1, 2) and width <= len(names)
    return Named(values, tuple(names[:width])) if fits else y


def by_name(y: Any, wanted: Sequence[str], role: str = "y") -> Any:
    """Return these columns of a table, in this order. Anything else goes by place."""
    names = column_names(y)
    if names == tuple(wanted) or not _goes_by_name(y, wanted):
        return y
    for name in wanted:
        if names.count(name) != 1:
            raise ValueError(
                f"{role} holds the columns {names}, but needs exactly one named "
                f"{name!r}. Add or rename columns, or pass an array, which goes by "
                "place."
            )
    labels = _labels(y)
    return y[[labels[names.index(name)] for name in wanted]]


def in_pose_order(y: Any, role: str = "angles") -> Any:
    """Return a table's yaw and pitch, and its roll if it has one."""
    return by_name(y, ANGLE_NAMES[: 3 if "roll" in column_names(y) else 2], role)


def floats(y: Any) -> NDArray[np.float64]:
    """Return the values, with NaN for those that a table marks as missing."""
    if hasattr(y, "iloc"):
        return y.to_numpy(np.float64, na_value=np.nan)
    return np.asarray(y, np.float64)


def matched(y_true: Any, y_pred: Any) -> tuple[Any, Any]:
    """Return the true and the predicted columns that belong together, in one order."""
    names, predicted = column_names(y_true), column_names(y_pred)
    if _goes_by_name(y_pred, names):
        wanted = [name for name in names if name in (*ANGLE_NAMES, *predicted)]
        return by_name(y_true, wanted, "y_true"), by_name(y_pred, wanted, "y_pred")
    if np.asarray(y_true).size == np.asarray(y_pred).size:
        return y_true, y_pred
    y_true = by_name(y_true, named_angles(y_true), "y_true")
    if np.asarray(y_pred).shape[1:] == (3,):  # more than the truth has: a whole pose
        y_true = with_names(y_true, ANGLE_NAMES)
        y_pred = by_name(with_names(y_pred, ANGLE_NAMES), named_angles(y_true))
    return y_true, y_pred


def _labels(y: Any) -> list[Any]:
    if hasattr(y, "columns"):
        return list(y.columns)
    own = [getattr(y, "name", None)]
    # A Series such as table.median() is a row, and has the names as its index.
    is_series = hasattr(y, "iloc") and y.index.dtype.kind == "O"
    is_row = is_series and _has_angle(y.index) and not _has_angle(own)
    return list(y.index) if is_row else own


def _has_angle(labels: Iterable[Any]) -> bool:
    return not set(ANGLE_NAMES).isdisjoint(plain_names(labels))


def _goes_by_name(y: Any, wanted: Sequence[str]) -> bool:
    """Tell whether both sides name angles, or else have the same names."""
    names = column_names(y)
    are_the_same = bool(names) and sorted(names) == sorted(wanted)
    return are_the_same or (_has_angle(names) and _has_angle(wanted))
