"""Where saved estimators find the classes that have moved since their release.

A pickle names each class by the module in which it was defined.
"""

import sys
from functools import partial
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pkgutil import resolve_name
from typing import Any

# For each module of an earlier version: its saved class, and what stands for it now.
_MOVED = {
    "_networks._first": ("first_networks", "_finding._earlier:first_networks"),
    "_networks._shipped": ("networks_of", "_finding._earlier:cascade_networks"),
    "augment._regressor": ("AugmentedRegressor", "pipelines._saved:SavedRegressor"),
    "embedding._anmm": ("ANMM", "embedding:ANMM"),
    "embedding._iso_projection": ("IsoProjection", "embedding:IsoProjection"),
    "embedding._lde": ("LDE", "embedding:LDE"),
    "embedding._lde_cv": ("LDECV", "embedding:LDECV"),
    "embedding._lpp": ("LPP", "embedding:LPP"),
    "head._ellipsoid": ("Sweep", "_ellipsoid._sweep:Sweep"),
    "head._yaw": ("EllipsoidYawEstimator", "head:EllipsoidYawEstimator"),
    "pipelines._paper_pipeline": (
        "PaperPipeline",
        "pipelines._saved:SavedPaperPipeline",
    ),
}


def register_moved_modules() -> None:
    """Put a stand-in under each old name. It imports nothing until it is asked."""
    for module, (class_name, new_name) in _MOVED.items():
        old_name = f"skpose.{module}"
        stand_in = sys.modules[old_name] = module_from_spec(ModuleSpec(old_name, None))
        vars(stand_in)["__getattr__"] = partial(_look_up, class_name, new_name)


def _look_up(class_name: str, new_name: str, wanted: str) -> Any:
    if wanted != class_name:
        raise AttributeError(wanted)
    return resolve_name(f"skpose.{new_name}")
