"""What ``y`` and ``groups`` hold: angles, classes, and how evenly they are spread."""

from skpose._labels._angles import (
    ANGLE_NAMES,
    Circles,
    angle_columns,
    check_angles,
)
from skpose._labels._balance import (
    balanced_sample,
    balanced_weights,
    subsample,
    thinned_rows,
)
from skpose._labels._classes import encode_labels, inner_folds

__all__ = [
    "ANGLE_NAMES",
    "Circles",
    "angle_columns",
    "balanced_sample",
    "balanced_weights",
    "check_angles",
    "encode_labels",
    "inner_folds",
    "subsample",
    "thinned_rows",
]
