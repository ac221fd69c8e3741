"""Talk to an estimator that the user has built, through scikit-learn's protocols."""

__lazy_modules__ = ["sklearn.pipeline"]

from collections.abc import Iterable
from typing import Any

from sklearn import config_context, get_config
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.validation import has_fit_parameter


def final_step(model: Any) -> tuple[Any, list[Any]]:
    """Return the estimator that gives a model's answers, and the steps before it."""
    model = getattr(model, "best_estimator_", model)
    if not isinstance(model, Pipeline):
        return model, []
    final, before = final_step(model[-1])
    return final, [step for _, step in model.steps[:-1]] + before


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
