"""What ``y`` and ``groups`` hold: angles, classes, and how evenly they are spread."""

from skpose._labels._angles import PERIOD, Circles, check_angles, wrapped
from skpose._labels._balance import (
    balanced_sample,
    balanced_weights,
    subsample,
    thinned_rows,
)
from skpose._labels._classes import encode_labels, inner_folds
from skpose._labels._names import (
    ANGLE_NAMES,
    angle_columns,
    angle_names,
    check_columns,
    column_names,
    in_order_of,
    meant_columns,
    only_angles,
    predicted_names,
    yaw_column,
)
from skpose._labels._score import AngleRegressorMixin

__all__ = [
    "ANGLE_NAMES",
    "PERIOD",
    "AngleRegressorMixin",
    "Circles",
    "angle_columns",
    "angle_names",
    "balanced_sample",
    "balanced_weights",
    "check_angles",
    "check_columns",
    "column_names",
    "encode_labels",
    "in_order_of",
    "inner_folds",
    "meant_columns",
    "only_angles",
    "predicted_names",
    "subsample",
    "thinned_rows",
    "wrapped",
    "yaw_column",
]
