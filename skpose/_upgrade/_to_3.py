"""From format 2 to 3, in which models keep their network and record their framing."""

from skpose._ellipsoid._placement import Placement
from skpose._finding import KeepsNetworks
from skpose._labels import ANGLE_NAMES
from skpose._upgrade._helpers import StripSweep, uncut_circles
from skpose._upgrade._networks import first_networks
from skpose._upgrade._pipelines import SavedRegressor, steps_of
from skpose._utils._saving import State, Versioned
from skpose.head import EllipsoidYawEstimator
from skpose.head._face_model import CROP_SIZE


def to_3(estimator: Versioned, state: State) -> None:
    """Change the state in place."""
    if isinstance(estimator, KeepsNetworks):
        state["_kept_networks"] = first_networks()
    match estimator:
        case EllipsoidYawEstimator() if "_sweep" in state:
            # It keeps the search and the placement of 0.2.0 until the next fit.
            state["_sweep"] = StripSweep(*state["_sweep"])
            state["_placement"] = Placement(
                box_depth=0, outline_weight=1, least_outline_width=0, n_windows=1.35
            )
        case SavedRegressor():
            # A trial model used to find the rule.
            if isinstance(state.get("mirror", "auto"), str):
                state["mirror"] = False
            if "estimator_" in state:
                _record_what_the_steps_know(state)


def _record_what_the_steps_know(state: State) -> None:
    framings = (getattr(s, "framing_", None) for s in steps_of(state["estimator_"]))
    circles = state.setdefault("_circles", uncut_circles())
    state.update(
        cropper_=None,
        columns_=state.get("_angle_names") or ANGLE_NAMES,
        period_=float(circles.turns[0]),
        framing_=next((own for own in framings if own is not None), None),
        _crop_size=CROP_SIZE,
        _told="readings",
    )
