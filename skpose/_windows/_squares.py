"""Cut grey squares at any size and tilt, alike for an image and its mirror image."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from skpose._utils._opencv import opencv_view
from skpose._utils._typing import Array
from skpose._windows._pixels import resize_as, to_grey
from skpose._windows._sampling import resample

# Samples are taken at most this many pixels apart; further, and the image is halved.
MAX_STEP = 1.6
# An image with more values is shrunk strip by strip, never copied whole as floats.
_MAX_COPIED_VALUES = 2**22
# A sparse sample is the mean of this many pixels, squared. Picking them out saves time
# only where it leaves out more than every other one.
_SPARSE_PIXELS = 4


class Window(NamedTuple):
    """A square: its centre and side in pixels, and its clockwise tilt in radians."""

    x: float
    y: float
    side: float
    tilt: float = 0.0

    def moved(self, right: float, down: float, log_zoom: float, turn: float) -> Window:
        """Move along the window's own axes, in multiples of its side; zoom; turn."""
        cos, sin = self.side * math.cos(self.tilt), self.side * math.sin(self.tilt)
        return Window(
            self.x + cos * right - sin * down,
            self.y + sin * right + cos * down,
            self.side * math.exp(log_zoom),
            self.tilt + turn,
        )

    def to_image(self, points: Array) -> Array:
        """Return the pixels of points ``(k, 2)`` given in sides from the centre."""
        cos, sin = self.side * math.cos(self.tilt), self.side * math.sin(self.tilt)
        return points @ np.array([[cos, sin], [-sin, cos]]) + self[:2]

    def rounded(self) -> Window:
        """Drop the rounding noise that the pixels' dtype or a mirror leaves.

        OpenCV's sampling is a step function of the place, and would magnify it.
        """
        x, y, side = (round(16 * value) / 16 for value in self[:3])
        return Window(x, y, side or self.side, round(self.tilt, 3))

    def distance(self, other: Window) -> float:
        """Return the distance between two centres, in multiples of the larger side."""
        pixels = math.hypot(self.x - other.x, self.y - other.y)
        return pixels / max(self.side, other.side)


def cut(
    image: Array,
    window: Window,
    n_pixels: int,
    margin: float = 1.0,
    copies: Sequence[Array] = (),
    is_sparse: bool = False,
) -> Array:
    """Sample ``margin`` times a window, upright and grey. The image's edge repeats.

    ``copies`` are results of ``smooth``, ever smaller. The smallest that has
    enough detail is read in place of the image, which saves time. ``is_sparse`` is
    as for ``smooth``.
    """
    step = margin * window.side / n_pixels
    cos, sin = step * math.cos(window.tilt), step * math.sin(window.tilt)
    half_side = n_pixels / 2 * (abs(cos) + abs(sin))
    source, part = smooth_part(image, window[:2], half_side, step, copies, is_sparse)
    x, y = part.place(window.x, window.y)
    steps = step * part.zoom_x * part.scale_x, step * part.zoom_y * part.scale_y
    size = n_pixels, n_pixels
    if sin >= 0:
        return resample(source, (x, y), size, steps, window.tilt)
    # OpenCV rounds places in a way that a mirror changes, so both tilts take one path.
    center = source.shape[1] - x, y
    return cv2.flip(resample(cv2.flip(source, 1), center, size, steps, -window.tilt), 1)


class Part(NamedTuple):
    """Where a part came from: a scaled copy of an image, cropped and then zoomed."""

    scale_x: float
    scale_y: float
    left: int
    top: int
    zoom_x: float
    zoom_y: float

    def place(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return where places of the image are in the part."""
        return (
            self.zoom_x * (self.scale_x * x - self.left),
            self.zoom_y * (self.scale_y * y - self.top),
        )


def smooth_part(
    image: Array,
    center: tuple[float, float],
    half_side: float,
    step: float,
    copies: Sequence[Array],
    is_sparse: bool,
) -> tuple[Array, Part]:
    """Return the square round a centre, ready to be sampled ``step`` pixels apart."""
    height, width = image.shape[:2]
    for copy in copies:
        if len(copy) == height or step * len(copy) / height > MAX_STEP / 2:
            image = copy
    half_side = half_side + step + 1
    scale_y, scale_x = image.shape[0] / height, image.shape[1] / width
    top, bottom = _span(scale_y * center[1], scale_y * half_side, image.shape[0])
    left, right = _span(scale_x * center[0], scale_x * half_side, image.shape[1])
    source = smooth(image[top:bottom, left:right], scale_y * step, is_sparse)
    zoom_y, zoom_x = source.shape[0] / (bottom - top), source.shape[1] / (right - left)
    return source, Part(scale_x, scale_y, left, top, zoom_x, zoom_y)


def smooth(
    image: Array,
    step: float,
    is_sparse: bool = False,
    convert: Callable[[Array], Array] = to_grey,
) -> Array:
    """Return unrounded floats, halved until it can be sampled ``step`` pixels apart.

    With ``is_sparse``, only a few of the pixels round each sample are read, so the time
    does not grow with ``step``. More noise is left, which suits the frames of a video.
    """
    is_thinned = is_sparse and step > 2 * _SPARSE_PIXELS
    if is_thinned:
        image, step = _thinned(image, step / _SPARSE_PIXELS), _SPARSE_PIXELS
    n_halvings = max(math.ceil(math.log2(step / MAX_STEP)), 0)
    sizes = [
        (math.ceil(image.shape[0] / 2**n), math.ceil(image.shape[1] / 2**n))
        for n in range(1, n_halvings + 1)
    ]
    if n_halvings > 1 and not is_thinned:
        # Reading the pixels is most of the cost, and half of the rows give the same
        # accuracy. Only rows can be skipped without a copy.
        image = image[::2]
    if sizes and image.size > _MAX_COPIED_VALUES:
        return resize_as(convert, image, sizes[-1])
    image = convert(image)
    for size in sizes:
        image = cv2.resize(image, size[::-1])
    return image


def _thinned(image: Array, spacing: float) -> Array:
    """Pick rows and columns that lie about ``spacing`` apart."""
    height, width = (math.ceil(n / spacing) for n in image.shape[:2])
    rows = (np.arange(0.5, height) * (len(image) / height)).astype(np.intp)
    # Rows go first, since OpenCV would copy all of a view such as ``bgr[..., ::-1]``.
    lines = opencv_view(image[rows])
    return cv2.resize(lines, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def _span(center: float, half_side: float, length: int) -> tuple[int, int]:
    """Return the pixels round a centre along one axis, or else the nearest one."""
    start = min(max(math.floor(center - half_side), 0), length - 1)
    return start, max(min(math.ceil(center + half_side), length), start + 1)
