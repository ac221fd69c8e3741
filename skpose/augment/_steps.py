"""Run a pipeline step by step, so that its first step can work in chunks."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from skpose._typing import Array
from skpose.features._base import ImageFeatures


def split_steps(estimator: Any) -> tuple[ImageFeatures | None, list[Any]]:
    """Return the first step if it learns nothing from images, and the other steps."""
    steps = _flatten(estimator)
    return (
        (steps[0], steps[1:]) if isinstance(steps[0], ImageFeatures) else (None, steps)
    )


def fit_steps(steps: list[Any], X: Any, y: Array, groups: Array | None) -> None:
    """Fit the steps in turn, giving ``groups`` to those that have inner folds."""
    for step in steps:
        # A search takes groups among its keyword arguments.
        has_folds = has_fit_parameter(step, "groups") or hasattr(step, "refit")
        params = {"groups": groups} if has_folds and groups is not None else {}
        if step is steps[-1]:
            step.fit(X, y, **params)
        else:
            X = step.fit_transform(X, y, **params)


def predict_steps(steps: list[Any], X: Any, **params: Any) -> Any:
    """Transform by all steps but the last, which predicts."""
    for step in steps[:-1]:
        X = step.transform(X)
    return steps[-1].predict(X, **params)


def _flatten(estimator: Any) -> list[Any]:
    if not isinstance(estimator, Pipeline):
        return [] if estimator in (None, "passthrough") else [estimator]
    return [step for _, part in estimator.steps for step in _flatten(part)]
