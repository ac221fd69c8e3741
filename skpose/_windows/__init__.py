"""Cut a window out of an image, and prepare its pixels.

``resample`` does all the cutting. Its callers first shrink the image so that nothing
aliases: ``crop_box`` for a crop that keeps its dtype and channels, and ``cut`` for the
grey square that a network sees. Training the networks uses this same code.
"""

from skpose._windows._boxes import crop_box, crop_each, fit_boxes
from skpose._windows._pixels import (
    crop_margin,
    float_dtype,
    grey_stack,
    resize,
    resize_grey,
    standardize,
    to_floats,
    to_grey,
)
from skpose._windows._sampling import resample
from skpose._windows._squares import MAX_STEP, Window, cut, smooth
from skpose._windows._views import Lens, View

__all__ = [
    "MAX_STEP",
    "Lens",
    "View",
    "Window",
    "crop_box",
    "crop_each",
    "crop_margin",
    "cut",
    "fit_boxes",
    "float_dtype",
    "grey_stack",
    "resample",
    "resize",
    "resize_grey",
    "smooth",
    "standardize",
    "to_floats",
    "to_grey",
]
