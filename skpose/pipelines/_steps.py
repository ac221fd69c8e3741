"""What the pipelines of the two papers share."""

from typing import Any

from sklearn.base import clone

# scikit-learn's brute-force search uses OpenMP threads, which hang after a fork.
NEIGHBOR_SEARCH = "ball_tree"


def configured(step: Any, **params: Any) -> Any:
    """Return a copy of a step with the given parameters set, at any depth."""
    nested = {key: params.get(key.rpartition("__")[2]) for key in step.get_params()}
    return clone(step).set_params(**{k: v for k, v in nested.items() if v is not None})
