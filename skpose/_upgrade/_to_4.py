"""From format 3 to 4, in which a state lacks nothing.

Version 0.3.0 had defaults for what older files lacked. So those files still lack it if
that version saved them again.
"""

from skpose._intake import StatelessStep
from skpose._utils._saving import State, Versioned
from skpose.augment import CropRefiner
from skpose.features import NetworkFeatures
from skpose.label_distribution import LabelDistributionRegressor


def to_4(estimator: Versioned, state: State) -> None:
    """Change the state in place."""
    match estimator:
        case StatelessStep():
            state.setdefault("_fitted_params", {})
            state.pop("_takes_boxes_only", None)  # FirstNetworks sees to that
        case CropRefiner():
            state.setdefault("_dtype", "float32")
        case NetworkFeatures():
            state.setdefault("_strictness", 1.0)
            state.setdefault("_reads_again", False)
        case LabelDistributionRegressor() if state.get("_intervals"):
            state["_intervals"] = state["_intervals"]._asdict()
    # Each state names its helpers' fields from here on, so later steps can change them.
    estimator._make_helpers_plain(state)
