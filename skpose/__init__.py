"""Head pose estimation with scikit-learn estimators."""

from skpose.augment import AugmentedRegressor, CropRefiner
from skpose.embedding import ANMM, LDE, LDECV, LPP, AdaptiveLDE, IsoProjection
from skpose.features import (
    ContourletFeatures,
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
    "CropRefiner",
    "EllipsoidYawEstimator",
    "FaceDetector",
    "HOGFeatures",
    "HeadCropper",
    "HeadPoseEstimator",
    "IsoProjection",
    "LabelDistributionClassifier",
    "LabelDistributionRegressor",
    "LoGFeatures",
    "NetworkFeatures",
    "PixelFeatures",
    "WaveletFeatures",
    "make_contourlet_pipeline",
    "make_lde_pipeline",
    "make_pose_pipeline",
]
