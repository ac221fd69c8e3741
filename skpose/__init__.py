"""Head pose estimation with scikit-learn estimators."""

import sys
from importlib import import_module
from pkgutil import iter_modules
from threading import RLock
from typing import TYPE_CHECKING, Any

from skpose._utils._old_modules import OldModuleFinder

if TYPE_CHECKING:
    from skpose.augment import AugmentedRegressor, CropRefiner
    from skpose.camera import Camera
    from skpose.embedding import (
        ANMM,
        LDE,
        LDECV,
        LPP,
        AdaptiveLDE,
        IsoProjection,
        PosesAsClasses,
    )
    from skpose.features import (
        ContourletFeatures,
        GradientFeatures,
        HOGFeatures,
        LoGFeatures,
        NetworkFeatures,
        PixelFeatures,
        WaveletFeatures,
    )
    from skpose.head import (
        EllipsoidYawEstimator,
        FaceDetector,
        HeadCropper,
        HeadPoseEstimator,
    )
    from skpose.label_distribution import (
        LabelDistributionClassifier,
        LabelDistributionRegressor,
    )
    from skpose.pipelines import (
        PoseCentroid,
        PoseKNeighbors,
        PoseLDA,
        PoseRegressor,
        make_contourlet_pipeline,
        make_lde_pipeline,
        make_pose_pipeline,
    )

__version__ = "0.4.0"

__all__ = [
    "ANMM",
    "LDE",
    "LDECV",
    "LPP",
    "AdaptiveLDE",
    "AugmentedRegressor",
    "Camera",
    "ContourletFeatures",
    "CropRefiner",
    "EllipsoidYawEstimator",
    "FaceDetector",
    "GradientFeatures",
    "HOGFeatures",
    "HeadCropper",
    "HeadPoseEstimator",
    "IsoProjection",
    "LabelDistributionClassifier",
    "LabelDistributionRegressor",
    "LoGFeatures",
    "NetworkFeatures",
    "PixelFeatures",
    "PoseCentroid",
    "PoseKNeighbors",
    "PoseLDA",
    "PoseRegressor",
    "PosesAsClasses",
    "WaveletFeatures",
    "make_contourlet_pipeline",
    "make_lde_pipeline",
    "make_pose_pipeline",
]
# Searched in order, dependencies first, so that a look-up imports little.
_SUBPACKAGES = (
    "camera",
    "head",
    "embedding",
    "features",
    "label_distribution",
    "augment",
    "pipelines",
)
# Two threads that import parts of scikit-learn at once can trip over its cycles.
_IMPORT_LOCK = RLock()

sys.meta_path.append(OldModuleFinder)


def __getattr__(name: str) -> Any:
    """Import on first use, so that ``skpose --help`` need not wait for scikit-learn."""
    with _IMPORT_LOCK:
        if name in __all__:
            modules = (import_module(f"skpose.{part}") for part in _SUBPACKAGES)
            return next(getattr(one, name) for one in modules if name in one.__all__)
        if name in __dir__():
            return import_module(f"skpose.{name}")
    raise AttributeError(f"module 'skpose' has no attribute '{name}'")


def __dir__() -> list[str]:
    modules = [module.name for module in iter_modules(__path__)]
    dunders = [name for name in globals() if name.startswith("__")]
    return [*__all__, *dunders, *(name for name in modules if name[0] != "_")]
