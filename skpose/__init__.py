"""Head pose estimation with scikit-learn estimators."""

from skpose.augment import AugmentedRegressor
from skpose.embedding import ANMM, LDE, LDECV, LPP, AdaptiveLDE, IsoProjection
from skpose.features import (
    ContourletFeatures,
    HOGFeatures,
    LoGFeatures,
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
    make_contourlet_pipeline,
    make_lde_pipeline,
    make_pose_pipeline,
)

__version__ = "0.1.0"

__all__ = [
    "ANMM",
    "LDE",
    "LDECV",
    "LPP",
    "AdaptiveLDE",
    "AugmentedRegressor",
    "ContourletFeatures",
    "EllipsoidYawEstimator",
    "FaceDetector",
    "HOGFeatures",
    "HeadCropper",
    "HeadPoseEstimator",
    "IsoProjection",
    "LabelDistributionClassifier",
    "LabelDistributionRegressor",
    "LoGFeatures",
    "PixelFeatures",
    "WaveletFeatures",
    "make_contourlet_pipeline",
    "make_lde_pipeline",
    "make_pose_pipeline",
]
