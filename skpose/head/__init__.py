"""Find heads in frames, and estimate their yaw without training."""

from skpose.head._boxes import crop_boxes

__all__ = ["crop_boxes"]
