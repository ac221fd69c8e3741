"""The shipped networks: one proposes faces, one checks them, and one reads their poses.

All are mirror-symmetric by construction, and so is every step around them. A mirrored
photo therefore gives the mirrored answer, without a second run.
"""

from skpose._networks._base import Networks
from skpose._networks._faces import N_READING_VALUES, Face, is_inside, overlaps
from skpose._networks._framing import (
    N_FRAMING_CROPS,
    framed_boxes,
    framed_window,
    learn_framing,
)
from skpose._networks._intervals import angles_and_bounds, angles_of
from skpose._networks._keeping import KeepsNetworks
from skpose._networks._pose import N_FEATURES, tilt_of
from skpose._networks._search import DEFAULT_MIN_SIZE
from skpose._networks._shipped import shipped_networks

__all__ = [
    "DEFAULT_MIN_SIZE",
    "N_FEATURES",
    "N_FRAMING_CROPS",
    "N_READING_VALUES",
    "Face",
    "KeepsNetworks",
    "Networks",
    "angles_and_bounds",
    "angles_of",
    "framed_boxes",
    "framed_window",
    "is_inside",
    "learn_framing",
    "overlaps",
    "shipped_networks",
    "tilt_of",
]
