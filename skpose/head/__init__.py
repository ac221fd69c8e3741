"""Find faces and heads in frames, and estimate their pose without training."""

from skpose.head._boxes import crop_boxes
from skpose.head._cropper import HeadCropper
from skpose.head._detector import FaceDetector
from skpose.head._estimator import HeadPoseEstimator
from skpose.head._own_model import predict_faces
from skpose.head._yaw import EllipsoidYawEstimator

__all__ = [
    "EllipsoidYawEstimator",
    "FaceDetector",
    "HeadCropper",
    "HeadPoseEstimator",
    "crop_boxes",
    "predict_faces",
]
