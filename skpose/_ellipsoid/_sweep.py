"""Turn a head on an ellipsoid, and count the frontal faces in each view."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from skpose._ellipsoid._cascades import detect, window_side
from skpose._ellipsoid._frame import Frame
from skpose._utils._typing import Array, Size

ASPECT = 1.5  # height over width, section 3.2
# The near side of a turned face is stretched, so the texture is finer than the views.
_TEXTURE_ZOOM = 1.25
# Where the face's size is known: the side of the views and of a face, in head widths.
_CENTER_SIDE = 1.0
_FACE_SIDES = (0.72, 1.0)


class Head(NamedTuple):
    """The ellipsoid in the image."""

    center: Array
    width: float
    roll: float = 0.0
    # How far ``center`` lies in front of the ellipsoid's axis, in radii.
    depth: float = 0.0


class Sweep(NamedTuple):
    """The settings of a sweep."""

    cascade: str
    step: float
    head_width: int
    whole: bool  # search the whole ellipsoid, not just a square in its middle
    min_neighbors: int
    nod: bool = False  # turn up and down instead, for pitch

    @property
    def angles(self) -> Array:
        """The yaw that each view undoes: multiples of the step within 90 degrees."""
        n_steps = math.floor(90 / self.step + 1e-9)
        return np.arange(-n_steps, n_steps + 1) * float(self.step)

    @property
    def view_size(self) -> Size:
        height, width = (ASPECT, 1) if self.whole else (_CENTER_SIDE, _CENTER_SIDE)
        return round(height * self.head_width), round(width * self.head_width)

    def render(self, frame: Frame, head: Head) -> Array:
        """Return the views, of shape (n_angles, height, width)."""
        size, tables = _remap_tables(self, head.depth)
        step = head.width / (self.head_width * _TEXTURE_ZOOM)
        texture = frame.search_patch(head.center, step, size, head.roll)
        return np.stack(
            [cv2.remap(texture, *table, cv2.INTER_LINEAR) for table in tables]
        )

    def count_faces(self, views: Array) -> Array:
        """Return the number of detections in each view."""
        if self.whole:
            return self._count(views, (window_side(self.cascade), views.shape[2]))
        smallest, largest = (round(share * self.head_width) for share in _FACE_SIDES)
        # The method takes the cascade to be symmetric, and this makes it so.
        both = np.concatenate([views, views[:, :, ::-1]])
        return self._count(both, (smallest, largest)).reshape(2, -1).sum(axis=0)

    def _count(self, views: Array, sides: tuple[int, int]) -> Array:
        # Joining views into one image would be no shortcut: it moves the cascade's
        # grid, and OpenCV would merge the boxes of different views.
        found = detect(self.cascade, views, sides, self.min_neighbors)
        return np.array([len(boxes) for boxes in found], np.intp)


@lru_cache(maxsize=8)
def _remap_tables(sweep: Sweep, depth: float) -> tuple[Size, list[tuple[Array, Array]]]:
    """Return the texture's size and, per view, the texture position of each pixel.

    A horizontal slice of the ellipsoid is a circle, so a turn moves pixels only along
    their row: the point (x, z) of the view lay at x cos(yaw) - z sin(yaw). A nod
    does the same to columns. The texture's centre stays at the point (0, depth), so
    z is counted from there.
    """
    radius = sweep.head_width / 2
    height, width = sweep.view_size
    y, x = (
        np.indices((height, width)) - (np.array([height, width])[:, None, None] - 1) / 2
    )
    z = np.sqrt(np.maximum(radius**2 - x**2 - (y / ASPECT) ** 2, 0))
    size = (2 * math.ceil(ASPECT * radius * _TEXTURE_ZOOM) + 2,) * 2
    moving = y if sweep.nod else x
    tables = []
    for angle in np.radians(sweep.angles):
        moved = moving * np.cos(angle) - (z - depth * radius) * np.sin(angle)
        points = np.dstack([x, moved] if sweep.nod else [moved, y])
        points = points * _TEXTURE_ZOOM + (size[0] - 1) / 2
        photographed = (z > 0) & (moving * np.sin(angle) + z * np.cos(angle) > 0)
        points[~photographed] = -2  # outside the texture, so drawn black
        tables.append(cv2.convertMaps(points.astype(np.float32), None, cv2.CV_16SC2))
    return size, tables
