"""Find faces and read their poses: one network proposes, and the other reads.

Both are mirror-symmetric by construction, and so is every step around them. A mirrored
photo therefore gives the mirrored answer, without a second run.

The cropper, both untrained estimators and the tracker all search through this package,
with ``FaceDetector`` or any object that has a ``detect`` like it.
"""

from skpose._finding._any_detector import find_faces, per_image, read_boxes, read_found
from skpose._finding._detector import FaceDetector
from skpose._finding._faces import Face, distinct, is_inside, overlaps
from skpose._finding._framing import (
    N_FRAMING_CROPS,
    framed_boxes,
    framed_window,
    learn_framing,
)
from skpose._finding._intervals import angles_and_bounds, angles_of
from skpose._finding._keeping import KeepsNetworks
from skpose._finding._networks import Networks, shipped_networks
from skpose._finding._owner import FindsFaces, check_detector
from skpose._finding._pose import N_FEATURES
from skpose._finding._pretrained import Pretrained
from skpose._finding._search import SURE_LOGIT
from skpose._finding._tables import face_table, landmarks_of, one_row_per_image

__all__ = [
    "N_FEATURES",
    "N_FRAMING_CROPS",
    "SURE_LOGIT",
    "Face",
    "FaceDetector",
    "FindsFaces",
    "KeepsNetworks",
    "Networks",
    "Pretrained",
    "angles_and_bounds",
    "angles_of",
    "check_detector",
    "distinct",
    "face_table",
    "find_faces",
    "framed_boxes",
    "framed_window",
    "is_inside",
    "landmarks_of",
    "learn_framing",
    "one_row_per_image",
    "overlaps",
    "per_image",
    "read_boxes",
    "read_found",
    "shipped_networks",
]
