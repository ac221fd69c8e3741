"""Find faces, with ``FaceDetector`` or any object that has a ``detect`` like it.

The cropper, both untrained estimators and the tracker all search through this package.
"""

from skpose._finding._any_detector import find_faces, per_image, read_boxes, read_found
from skpose._finding._detector import FaceDetector
from skpose._finding._owner import FindsFaces, check_detector
from skpose._finding._pretrained import Pretrained
from skpose._finding._tables import face_table, landmarks_of, one_row_per_image

__all__ = [
    "FaceDetector",
    "FindsFaces",
    "Pretrained",
    "check_detector",
    "face_table",
    "find_faces",
    "landmarks_of",
    "one_row_per_image",
    "per_image",
    "read_boxes",
    "read_found",
]
