"""Find faces, with ``FaceDetector`` or any object that has a ``detect`` like it.

The cropper, both untrained estimators and the tracker all search through this package.
"""

from skpose._finding._any_detector import (
    check_detector,
    detect_boxes,
    find_faces,
    is_own_detector,
    read_faces_in,
)
from skpose._finding._detector import FaceDetector
from skpose._finding._pretrained import Pretrained
from skpose._finding._tables import face_table, landmarks_of, one_row_per_image

__all__ = [
    "FaceDetector",
    "Pretrained",
    "check_detector",
    "detect_boxes",
    "face_table",
    "find_faces",
    "is_own_detector",
    "landmarks_of",
    "one_row_per_image",
    "read_faces_in",
]
