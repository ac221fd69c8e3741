"""Talk to an estimator that the user has built, through scikit-learn's protocols."""

__lazy_modules__ = ["sklearn.pipeline"]

from collections.abc import Iterable
from inspect import signature
from typing import Any

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter


def final_step(model: Any) -> Any:
    """Return the estimator that gives a model's answers."""
    model = getattr(model, "best_estimator_", model)
    return final_step(model[-1]) if isinstance(model, Pipeline) else model


def unwrapped(model: Any) -> Any:
    """Return a model without the searches and one-step pipelines round it."""
    model = getattr(model, "best_estimator_", model)
    is_wrapper = isinstance(model, Pipeline) and len(model) == 1
    return unwrapped(model[0]) if is_wrapper else model


def gives_bounds(model: Any) -> bool:
    """Tell whether ``predict`` takes ``return_interval``, and can return a pair.

    Most meta-estimators pass the argument on, but then take the answer for an array.
    """
    if isinstance(model, Pipeline):
        return gives_bounds(model[-1])
    if hasattr(model, "_gives_bounds"):
        return model._gives_bounds()
    return "return_interval" in signature(model.predict).parameters


def requested(estimator: Any, method: str, names: Iterable[str]) -> set[str]:
    """Return the arguments that some part of an estimator has asked to be given."""
    try:
        return set(get_routing_for_object(estimator).consumes(method, list(names)))
    except NotImplementedError:  # a few of scikit-learn's estimators route nothing
        return set()


def fit_child(router: Any, child: Any, X: Any, y: Any, params: dict[str, Any]) -> Any:
    """Fit a meta-estimator's child, and hand ``params`` to the parts that ask for them.

    With metadata routing off, what no part asks for goes to the child's own ``fit``.
    """
    if get_config()["enable_metadata_routing"]:
        return child.fit(X, y, **process_routing(router, "fit", **params).estimator.fit)
    asked = requested(child, "fit", params) if params else set()
    if "groups" not in asked and not has_fit_parameter(child, "groups"):
        params = {name: value for name, value in params.items() if name != "groups"}
    with config_context(enable_metadata_routing=bool(asked) and asked == set(params)):
        return child.fit(X, y, **params)
