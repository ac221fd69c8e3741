"""Find a head in any pose by its outline against a plain backdrop."""

from typing import NamedTuple

import cv2
import numpy as np

from skpose._typing import Array
from skpose.head._frame import Frame

_SHORTER_SIDE = 72
_MAX_LONGER_SIDE = 288
# Cameras and scanners often leave dark lines along the border.
_BORDER = 0.03
_EDGE_LEVELS = 11
_MIN_RADIUS = 6
_SURE_COVER = 0.2
_MAX_COVER = 0.55
_MAX_CLUTTER = 0.12


class Outline(NamedTuple):
    """The largest circle inside the top of the figure."""

    center: Array
    radius: float
    # Whether it is as clear-cut as a head; a tower against the sky is not.
    sure: bool


def find_outline(frame: Frame) -> Outline | None:
    """Return the head if one figure rises from the bottom edge into an empty scene."""
    step = min(frame.size) / _SHORTER_SIDE
    height, width = (round(side * (1 - 2 * _BORDER) / step) for side in frame.size)
    if step < 0.4 or max(height, width) > _MAX_LONGER_SIDE:
        return None
    figure = _figure(frame.patch(frame.center, step, (height, width)))
    # The figure goes on below the frame, but not beyond its other edges.
    framed = cv2.copyMakeBorder(figure, 1, 0, 1, 1, cv2.BORDER_CONSTANT, value=0)
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 5)[1:, 1:-1]
    deepest = float(depth.max())
    if deepest < _MIN_RADIUS:
        return None

    rows = np.arange(height, dtype=np.float32)[:, None]
    crown = (rows - depth)[depth > 0.45 * deepest].min()
    # Circles that reach up to the crown; the shoulders hold larger ones that do not.
    radii = depth * np.clip((1.35 * depth - rows + crown) / 3, 0, 1)
    radius = float(radii.max())
    if radius < max(_MIN_RADIUS, 0.5 * deepest):
        return None
    moments = cv2.moments(np.maximum(radii - 0.85 * radius, 0))
    x, y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]

    _, parts = cv2.connectedComponents(figure)
    part = parts[round(y), round(x)]
    cover, clutter = _surroundings(figure, x, y, radius)
    if not (part and part in parts[-1]) or cover > _MAX_COVER or clutter > _MAX_CLUTTER:
        return None
    offset = np.array([x - (width - 1) / 2, y - (height - 1) / 2])
    sure = cover < _SURE_COVER and clutter < _MAX_CLUTTER / 4
    return Outline(frame.center + step * offset, step * radius, sure)


def _surroundings(
    figure: Array, x: float, y: float, radius: float
) -> tuple[float, float]:
    """Return the figure's share of a ring round the head, and its area beyond that."""
    upper = figure[: round(y + 0.6 * radius)].view(bool)
    across = (np.arange(upper.shape[1], dtype=np.float32) - x) / radius
    down = (np.arange(len(upper), dtype=np.float32)[:, None] - y) / radius
    squared = across**2 + down**2
    ring = upper[(squared > 1.15**2) & (squared < 1.5**2)]
    cover = float(ring.mean()) if len(ring) > 0.3 * radius**2 else 1.0
    return cover, np.count_nonzero(upper & (squared >= 1.5**2)) / radius**2


def _figure(pixels: Array) -> Array:
    """Mark all but the smooth regions that reach the upper sides of the frame."""
    square = np.ones((3, 3), np.uint8)
    gradient = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square[:2, :2])
    edges = cv2.bitwise_not(cv2.inRange(gradient, (0, 0, 0), (_EDGE_LEVELS,) * 3))
    smooth = cv2.bitwise_not(cv2.dilate(edges, square))
    n_regions, regions = cv2.connectedComponents(smooth, connectivity=4)
    upper, corner = 3 * len(regions) // 4, regions.shape[1] // 6
    is_backdrop = np.zeros(n_regions, np.uint8)
    for border in (regions[:upper, [0, -1]], regions[0, :corner], regions[0, -corner:]):
        is_backdrop[border] = 1
    is_backdrop[0] = 0
    return 1 - cv2.dilate(is_backdrop[regions], square)
