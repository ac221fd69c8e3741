"""Where old files find the classes and functions that have moved since.

Up to format 3, a pickle names each by the module in which it was defined.
"""

from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from skpose._ellipsoid._sweep import Sweep
from skpose._upgrade._helpers import SavedIntervals, StripSweep
from skpose._upgrade._networks import cascade_networks, first_networks
from skpose._upgrade._pipelines import SavedPaperPipeline, SavedRegressor
from skpose.embedding import ANMM, LDE, LDECV, LPP, IsoProjection
from skpose.head import EllipsoidYawEstimator
from skpose.label_distribution._calibration import FeatureRanges

# For each module that is gone: its saved names, and what stands for them now.
_MOVED: dict[str, dict[str, Any]] = {
    "skpose._ellipsoid._strips": {"StripSweep": StripSweep},
    "skpose._networks": {},
    "skpose._networks._first": {"first_networks": first_networks},
    "skpose._networks._shipped": {"networks_of": cascade_networks},
    "skpose.augment._regressor": {"AugmentedRegressor": SavedRegressor},
    "skpose.embedding._anmm": {"ANMM": ANMM},
    "skpose.embedding._iso_projection": {"IsoProjection": IsoProjection},
    "skpose.embedding._lde": {"LDE": LDE},
    "skpose.embedding._lde_cv": {"LDECV": LDECV},
    "skpose.embedding._lpp": {"LPP": LPP},
    "skpose.head._ellipsoid": {"Sweep": Sweep},
    "skpose.head._yaw": {"EllipsoidYawEstimator": EllipsoidYawEstimator},
    "skpose.label_distribution._intervals": {
        "FeatureRanges": FeatureRanges,
        "Intervals": SavedIntervals,
    },
    "skpose.pipelines._paper_pipeline": {"PaperPipeline": SavedPaperPipeline},
    "skpose.pipelines._saved": {"SavedRegressor": SavedRegressor},
}


class _StandIn(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(_MOVED[module.__name__])


def old_module(name: str) -> ModuleSpec | None:
    """Return how to import a stand-in, if an earlier release had this module."""
    return ModuleSpec(name, _StandIn(), is_package=True) if name in _MOVED else None
