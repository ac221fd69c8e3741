"""Pipelines with skpose's best settings, in which any step can be set or replaced."""

from skpose.pipelines._classifiers import PoseCentroid, PoseKNeighbors, PoseLDA
from skpose.pipelines._contourlet import make_contourlet_pipeline
from skpose.pipelines._lde import make_lde_pipeline
from skpose.pipelines._pose import make_pose_pipeline
from skpose.pipelines._regressor import PoseRegressor

__all__ = [
    "PoseCentroid",
    "PoseKNeighbors",
    "PoseLDA",
    "PoseRegressor",
    "make_contourlet_pipeline",
    "make_lde_pipeline",
    "make_pose_pipeline",
]
