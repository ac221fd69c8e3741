"""Classes and inner folds from labels and groups."""

__lazy_modules__ = ["sklearn.model_selection"]

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, check_cv

from skpose._utils._typing import Array

# With more distinct labels than this, they are taken to be continuous.
_MAX_CLASSES_PER_SAMPLE = 0.8


def encode_labels(y: ArrayLike) -> Array:
    """Number the distinct values of a 1-D ``y``, or the distinct rows of a 2-D one."""
    y = np.asarray(y)
    codes = np.zeros(len(y), np.intp)
    for column in y.reshape(len(y), -1).T:
        try:
            values, digits = np.unique(column, return_inverse=True)
        except TypeError as error:
            raise ValueError(
                "The labels or groups mix types, or some are missing. Fill or drop the "
                "missing ones, and use numbers or strings throughout."
            ) from error
        codes = np.unique(codes * len(values) + digits, return_inverse=True)[1]
    return codes


def check_repeats(codes: Array) -> None:
    """Refuse labels, numbered by ``encode_labels``, that are too many for classes."""
    if (n_classes := codes.max() + 1) > _MAX_CLASSES_PER_SAMPLE * len(codes):
        raise ValueError(
            f"y has {n_classes} distinct labels for {len(codes)} samples, so they "
            "almost never repeat, as if they were continuous. Bin them into classes, "
            "for example with 15 * np.round(y / 15), or add people."
        )


def inner_folds(
    cv: Any, X: Array, labels: Array, groups: ArrayLike | None
) -> list[tuple[Array, Array]]:
    """Split by group, or without groups by class, as often as the data allows."""
    if isinstance(cv, Integral):
        if groups is None:
            cv = min(int(cv), np.bincount(labels).max())
        else:
            groups = encode_labels(groups)
            if groups.max() == 0:
                raise ValueError(
                    "groups holds one person, so nobody can be held out. Add people, "
                    "or leave groups out."
                )
            cv = GroupKFold(min(int(cv), groups.max() + 1))
    return list(
        check_cv(cv, labels, classifier=groups is None).split(X, labels, groups)
    )
