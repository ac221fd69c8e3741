"""Head pose estimation with scikit-learn estimators."""

from skpose.embedding import ANMM, LDE, LDECV, LPP, AdaptiveLDE, IsoProjection
from skpose.features import (
    ContourletFeatures,
    LoGFeatures,
    PixelFeatures,
    WaveletFeatures,
)
from skpose.head import EllipsoidYawEstimator, HeadCropper
from skpose.pipelines import make_contourlet_pipeline, make_lde_pipeline

__version__ = "0.1.0"

__all__ = [
    "ANMM",
    "LDE",
    "LDECV",
    "LPP",
    "AdaptiveLDE",
    "ContourletFeatures",
    "EllipsoidYawEstimator",
    "HeadCropper",
    "IsoProjection",
    "LoGFeatures",
    "PixelFeatures",
    "WaveletFeatures",
    "make_contourlet_pipeline",
    "make_lde_pipeline",
]
