"""Find heads in frames, and estimate their yaw without training."""

from skpose.head._boxes import crop_boxes
from skpose.head._cropper import HeadCropper
from skpose.head._yaw import EllipsoidYawEstimator

__all__ = ["EllipsoidYawEstimator", "HeadCropper", "crop_boxes"]
