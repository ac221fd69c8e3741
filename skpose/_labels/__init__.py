"""What ``y`` and ``groups`` hold: angles, classes, and how evenly they are spread."""

from skpose._labels._angles import PERIOD, Circles, check_angles, check_given, wrapped
from skpose._labels._balance import (
    balanced_sample,
    balanced_weights,
    subsample,
    thinned_rows,
)
from skpose._labels._classes import check_repeats, encode_labels, inner_folds
from skpose._labels._columns import (
    check_columns,
    in_models_order,
    meant_columns,
    predicted_names,
    yaw_column,
)
from skpose._labels._score import AngleRegressorMixin
from skpose.angles._names import (
    ANGLE_NAMES,
    by_name,
    column_names,
    floats,
    in_pose_order,
    matched,
    named_angles,
    with_names,
)

__all__ = [
    "ANGLE_NAMES",
    "PERIOD",
    "AngleRegressorMixin",
    "Circles",
    "balanced_sample",
    "balanced_weights",
    "by_name",
    "check_angles",
    "check_columns",
    "check_given",
    "check_repeats",
    "column_names",
    "encode_labels",
    "floats",
    "in_models_order",
    "in_pose_order",
    "inner_folds",
    "matched",
    "meant_columns",
    "named_angles",
    "predicted_names",
    "subsample",
    "thinned_rows",
    "with_names",
    "wrapped",
    "yaw_column",
]
