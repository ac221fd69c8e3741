"""What the columns of a model's labels mean."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from skpose._utils._meta import final_step
from skpose._utils._typing import Array
from skpose.angles._names import ANGLE_NAMES, by_name, column_names, plain_names


def yaw_column(y: Any) -> Array:
    """Return the column named yaw, or the first if none is named as an angle."""
    values = np.asarray(by_name(y, ["yaw"]))
    return values.reshape(len(values), -1)[:, 0]


def predicted_names(model: Any) -> tuple[str, ...]:
    """Return the names of a model's columns, if it knows them."""
    final = final_step(model)
    own = getattr(final, "_angle_names", None) or ()
    # The table that it was fitted on keeps its meaning, whatever else was stated.
    return own if set(own) & set(ANGLE_NAMES) else getattr(final, "columns_", own)


def in_models_order(y: Any, model: Any, n_columns: int) -> Any:
    """Return the columns of a table that a model predicts, in the model's order."""
    return by_name(y, predicted_names(model)[:n_columns])


def meant_columns(y: Any) -> tuple[str, ...]:
    """Return a table's own names, or else yaw, pitch and roll, as is the convention."""
    if names := column_names(y):
        return names
    count = math.prod(np.asarray(y).shape[1:])
    return ANGLE_NAMES[:count] if count <= 3 else tuple(map(str, range(count)))


def check_columns(columns: Sequence[str], count: int | None = None) -> tuple[str, ...]:
    """Return the names that the parameter ``columns`` states, in lower case."""
    names = plain_names(columns)
    angles = [name for name in names if name in ANGLE_NAMES]
    if not angles or len(set(angles)) < len(angles) or count not in (None, len(names)):
        raise ValueError(
            f"columns must be a list that names {f'the {count}' if count else 'all'} "
            'columns in order, with one or more of "yaw", "pitch" and "roll", each '
            f"once; got {columns!r}."
        )
    return names
