"""Every private scikit-learn name in use, so that a change there breaks one file."""

__lazy_modules__ = ["sklearn.metrics._scorer"]

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from sklearn.metrics._scorer import _Scorer as Scorer
from sklearn.utils._param_validation import (
    HasMethods,
    Interval,
    StrOptions,
    validate_parameter_constraints,
    validate_params,
)
from sklearn.utils.validation import _check_sample_weight as check_sample_weight

__all__ = [
    "HasMethods",
    "Interval",
    "Scorer",
    "StrOptions",
    "check_input_features",
    "check_params",
    "check_sample_weight",
    "checked_fit",
    "validate_params",
]


def check_params(estimator: Any) -> None:
    """Check an estimator's parameters against its ``_parameter_constraints``."""
    # Some steps check them in every call, where get_params would be too slow.
    constraints, name = estimator._parameter_constraints, type(estimator).__name__
    validate_parameter_constraints(constraints, vars(estimator), name)


def check_input_features(estimator: Any, names: Any) -> None:
    """Check the argument of ``get_feature_names_out`` against what ``fit`` saw."""
    if names is None:
        return
    if not np.array_equal(getattr(estimator, "feature_names_in_", names), names):
        raise ValueError("input_features is not equal to feature_names_in_")
    if len(names) != (count := getattr(estimator, "n_features_in_", len(names))):
        raise ValueError(
            f"input_features should have length equal to number of features ({count}), "
            f"got {len(names)}"
        )


def checked_fit(fit: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate ``fit``: check the parameters, and be unfitted after any failure.

    The steps before this one in a pipeline are refitted by then, so the old model
    would answer wrongly. A step that can work unfitted is marked, so that it does not.
    """

    @wraps(fit)
    def fit_or_forget(estimator: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            check_params(estimator)
            fit(estimator, *args, **kwargs)
        except BaseException:
            for name in [name for name in vars(estimator) if name.endswith("_")]:
                delattr(estimator, name)
                estimator._lost_its_fit = True
            raise
        vars(estimator).pop("_lost_its_fit", None)
        return estimator

    return fit_or_forget


def chunk_slices(n_items: int, length: int) -> list[slice]:
    """Return what ``gen_batches`` does, whose checks would slow a single photo."""
    return [slice(i, min(i + length, n_items)) for i in range(0, n_items or 1, length)]
