"""The pose network: is there a face in a window, where, and how is it turned?"""

import math

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows import standardize

# Its outputs: the rotation in the window; the shift (right, down) and the log zoom that
# would centre the head; the logit of a head; the log of the expected error, in radians,
# about each of the head's own axes; five landmarks, in sides from the window's centre.
MATRIX, CORRECTION, LOGIT = slice(0, 9), slice(9, 12), 12
LOG_ERRORS, LANDMARKS = slice(13, 16), slice(16, 26)
# After them come the values of the last convolution: 128 channels at 2 x 2 places.
N_FEATURES = 512
# Standard deviations from the mean that a photo of a face hardly ever reaches.
_OUTLIER = 9
# Resampling leaves a ripple of this share on a constant float32 image.
ROUNDING = 1e-6


def prepare_face(pixels: Array, glare: float | None) -> Array:
    """Give a window zero mean and unit variance. A blank one becomes 0.

    First, what is ``glare`` deviations brighter than its middle half is dimmed to that.
    """
    if glare:
        rim = len(pixels) // 4
        mean, deviation = cv2.meanStdDev(pixels[rim:-rim, rim:-rim])
        pixels = np.minimum(pixels, mean.item() + glare * deviation.item())
    mean, deviation = (value.item() for value in cv2.meanStdDev(pixels))
    if deviation <= ROUNDING * abs(mean):
        return np.zeros_like(pixels)
    standard = (pixels - mean) / deviation
    if cv2.norm(standard, cv2.NORM_INF) < _OUTLIER:
        return standard
    # A hot pixel would leave the face no contrast.
    low, high = np.percentile(pixels, (1, 99)).tolist()
    return standardize(pixels.clip(low, high)[None])[0]


def nearest_rotations(matrices: Array) -> Array:
    """Project 3 x 3 matrices onto the rotations (orthogonal Procrustes)."""
    rotations = np.array(matrices, np.float64, order="C")
    # For one small matrix, OpenCV's SVD takes a fraction of the time of NumPy's.
    for matrix in rotations.reshape(-1, 3, 3):
        _, left, right = cv2.SVDecomp(matrix)
        if cv2.determinant(left @ right) < 0:
            left[:, 2] *= -1
        matrix[:] = left @ right
    return rotations


def tilt_of(matrix: Array | list[float]) -> float:
    """Return how far a flattened rotation leans the head's upright axis in the image.

    Unlike roll, this counts the nodding of a head in profile, which also only turns
    its picture. It is defined from every side but straight above and below.
    """
    return math.atan2(-matrix[1], matrix[4])


def twist_of(matrix: list[float]) -> float:
    """Return the twist about the line of sight, of the swing-twist decomposition."""
    return math.atan2(matrix[3] - matrix[1], matrix[0] + matrix[4])
