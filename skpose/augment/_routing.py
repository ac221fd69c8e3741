"""Look inside an estimator, and hand it ``groups`` and weights."""

from typing import Any

from sklearn import get_config
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter


def first_step(estimator: Any) -> Any:
    """Return the estimator inside this one that sees ``X`` first."""
    if isinstance(estimator, Pipeline | FeatureUnion):
        is_pipeline = isinstance(estimator, Pipeline)
        steps = estimator.steps if is_pipeline else estimator.transformer_list
        real = (step for _, step in steps if not isinstance(step, str | None))
        return first_step(next(real, None))
    inner = getattr(estimator, "regressor", getattr(estimator, "estimator", None))
    is_outermost = inner is None or hasattr(estimator, "image_shape")
    return estimator if is_outermost else first_step(inner)


def last_step(estimator: Any) -> Any:
    """Return the step of a pipeline that predicts."""
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def fit_params(router: Any, estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Return the keyword arguments for the ``fit`` of a router's estimator."""
    if get_config()["enable_metadata_routing"]:
        return process_routing(router, "fit", **params).estimator.fit
    routed: dict[str, Any] = {}
    for name, value in params.items():
        # Groups that no step takes do no harm. Anything else must arrive, or fail.
        as_given = [] if name == "groups" else [name]
        routed |= dict.fromkeys(_keywords_for(estimator, name) or as_given, value)
    return routed


def wants_groups(estimator: Any) -> bool:
    """Tell whether a step asks for ``groups`` to keep samples together in its folds."""
    if get_config()["enable_metadata_routing"]:
        return bool(get_routing_for_object(estimator).consumes("fit", ["groups"]))
    return bool(_keywords_for(estimator, "groups", searches=False))


def _keywords_for(estimator: Any, name: str, *, searches: bool = True) -> list[str]:
    """Return the keywords by which ``estimator.fit`` hands ``name`` to such steps."""
    if isinstance(estimator, Pipeline):
        return [
            f"{prefix}__{keyword}"
            for prefix, step in estimator.steps
            for keyword in _keywords_for(step, name, searches=searches)
        ]
    if isinstance(estimator, TransformedTargetRegressor):
        return _keywords_for(estimator.regressor, name, searches=searches)
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        if name != "groups":
            return _keywords_for(estimator.estimator, name)
        return [name] if searches else []
    takes_it = hasattr(estimator, "fit") and has_fit_parameter(estimator, name)
    return [name] if takes_it else []
