"""An image prepared for searching: 8 bits, full range, and a pyramid."""

import math

import cv2
import numpy as np

from skpose._intake import clip_crops, trimmed_range
from skpose._utils._opencv import opencv_view
from skpose._utils._typing import Array, Size
from skpose._windows import Window, resample

# The range of the brightness is read from a grid of twice this many pixels a side.
_RANGE_SAMPLES = 24
# This share of them may become black, and as many white.
_SATURATED = 0.001
_SQUARE_ROOT = np.sqrt(255 * np.arange(256)).astype(np.uint8)


class Frame:
    """An image in one form, whatever its dtype, brightness scale and channel order.

    Coordinates are pixels of the original from its top-left corner. Given a face of the
    original, the range is that round the face, so that a lamp elsewhere cannot dim it.
    """

    def __init__(
        self, image: Array, mirror: bool = False, face: Window | None = None
    ) -> None:
        self.size: Size = image.shape[:2]
        self.center = np.array(self.size[::-1]) / 2
        pixels = _to_uint8(image, _surroundings(image, face) if face else image)
        pixels = cv2.flip(pixels, 1) if mirror else pixels
        # The warmer end goes first, so that RGB and BGR are the same to the last bit.
        first, _, last, _ = cv2.sumElems(sample_grid(pixels))
        self._levels = [
            pixels if first >= last else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
        ]

    def patch(self, center: Array, step: float, size: Size, roll: float = 0.0) -> Array:
        """Sample three channels around ``center``, ``step`` pixels apart, unrolled."""
        level = max(math.floor(math.log2(step * 1.25)), 0)
        while len(self._levels) <= level and min(self._levels[-1].shape[:2]) > 1:
            finer = self._levels[-1]
            height, width = finer.shape[0] // 2, finer.shape[1] // 2
            even = finer[: 2 * height, : 2 * width]
            self._levels.append(
                cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            )
        level = min(level, len(self._levels) - 1)
        x, y = center / 2**level
        steps = step / 2**level, step / 2**level
        return resample(self._levels[level], (x, y), size, steps, math.radians(roll))

    def search_patch(
        self, center: Array, step: float, size: Size, roll: float
    ) -> Array:
        """Like :meth:`patch`, but grey and brightened: cascades skip dull windows."""
        colors = self.patch(center, step, size, roll)
        grey = cv2.transform(colors, np.full((1, 3), 1 / 3))
        return cv2.normalize(cv2.LUT(grey, _SQUARE_ROOT), None, 0, 255, cv2.NORM_MINMAX)


def sample_grid(image: Array) -> Array:
    """Return a few pixels from all over, the same ones for the mirrored image."""
    height, width = image.shape[:2]
    rows = np.arange(1, 4 * _RANGE_SAMPLES, 2) * height // (4 * _RANGE_SAMPLES)
    left = np.arange(1, 2 * _RANGE_SAMPLES, 2) * width // (4 * _RANGE_SAMPLES)
    return image[rows][:, np.concatenate([left, width - 1 - left[::-1]])]


def _surroundings(image: Array, face: Window) -> Array:
    top, left = (max(math.floor(middle - face.side), 0) for middle in (face.y, face.x))
    part = image[
        top : math.ceil(face.y + face.side), left : math.ceil(face.x + face.side)
    ]
    return part if part.size else image


def _to_uint8(image: Array, reference: Array) -> Array:
    if image.ndim == 3:
        image, reference = image[..., :3], reference[..., :3]
    values = np.sort(clip_crops([sample_grid(reference)])[0], axis=None)
    low, high = map(float, trimmed_range(values, _SATURATED))
    gain = 255 / (high - low) if high > low else 0.0
    source = opencv_view(image)
    # The small bias sends exact halves the same way at every brightness scale.
    pixels = cv2.addWeighted(
        source, gain, source, 0, 1e-3 - low * gain, dtype=cv2.CV_8U
    )
    return pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
