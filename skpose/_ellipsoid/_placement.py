"""Where the ellipsoid goes: by a face's box, and the outline that GrabCut finds.

Nothing here knows the head's yaw. Lengths are in sides of the face's box, from its
centre. The constants were chosen on Pointing'04, QMUL and FairFace photos together,
with the boxes of more than one detector.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from skpose._ellipsoid._frame import Frame
from skpose._ellipsoid._grabcut import convex_hull, grab, segment_central
from skpose._ellipsoid._sweep import ASPECT, Head
from skpose._windows import Window

# GrabCut sees a square of this side, whose middle lies this far above the face's.
_SPAN, _RISE = 2.2, 0.2
# It starts from ovals of these half-widths and this height over width: surely head,
# probably head, and probably not. All beyond them is background.
_OVALS, _OVAL_ASPECT = (0.27, 0.58, 1.08), 1.3
# The head's middle is that of these rows, from the forehead to the mouth.
_ROWS = (-0.5, 0.35)
# Hair varies too much for the outline to give the head's width, so the face does.
_HEAD_WIDTH = 1.17
# For pitch the ellipsoid lies on the face itself, this much above its middle. Hair
# makes the top of the head too uncertain.
_PITCH_RISE = 0.03


class Placement(NamedTuple):
    """How a face's box and the head's outline share the placing of the ellipsoid.

    The middle of the outline lies on the head's axis. The middle of the box lies in
    front of it, so it swings aside as the head turns. A point between the two has a
    depth between theirs, and errs less than either.
    """

    box_depth: float = 0.56  # in radii of the ellipsoid
    outline_weight: float = 0.4
    # A narrower outline is not the whole head: the frame cuts it, or GrabCut lost it.
    least_outline_width: float = 0.95
    # The ellipsoid is drawn this many of the cascade's windows wide.
    n_windows: float = 1.6

    def for_yaw(self, frame: Frame, face: Window, n_pixels: int | None) -> Head:
        """Centre the ellipsoid on the head, at the height of the face."""
        middle, width = _outline(frame, face, n_pixels)
        weight = self.outline_weight if width >= self.least_outline_width else 0
        return _head(face, weight * middle, 0, (1 - weight) * self.box_depth)

    def for_pitch(self, face: Window) -> Head:
        """Centre the ellipsoid where the features of a level face would be."""
        return _head(face, 0, -_PITCH_RISE, self.box_depth)


def _outline(frame: Frame, face: Window, n_pixels: int | None) -> tuple[float, float]:
    """Return the middle and the width of the head that GrabCut finds round a face."""
    n_pixels = n_pixels or max(round(_SPAN * face.side), 16)
    center, _, roll, _ = _head(face, 0, -_RISE)
    pixels = frame.patch(center, _SPAN * face.side / n_pixels, (n_pixels,) * 2, roll)
    x = (np.arange(n_pixels) - (n_pixels - 1) / 2) * _SPAN / n_pixels
    y = x - _RISE
    from_face, from_head = (
        np.hypot(x, (y[:, None] + rise) / _OVAL_ASPECT) for rise in (0, _RISE / 2)
    )
    labels = np.select(
        [from_face < _OVALS[0], from_head < _OVALS[1], from_head < _OVALS[2]],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    )
    _, parts = cv2.connectedComponents(grab(pixels, labels, 1).view(np.uint8), None, 4)
    head = parts == parts[labels == cv2.GC_FGD][0]
    hull = cv2.fillConvexPoly(np.zeros(head.shape, np.uint8), convex_hull(head), 1)
    rows = hull[(y > _ROWS[0]) & (y < _ROWS[1]) & hull.any(axis=1)]
    widths = rows.sum(axis=1)
    return np.mean(rows @ x / widths), widths.mean() * _SPAN / n_pixels


def place_in_middle(frame: Frame, n_pixels: int | None) -> Head | None:
    """Fill the box of the hull of a head near the middle of the frame, as in 3.1."""
    if (hull := segment_central(frame, n_pixels)) is None:
        return None
    (left, top), (width, height) = hull.min(axis=0), np.ptp(hull, axis=0)
    center = left + width / 2, top + min(height, ASPECT * width) / 2
    return Head(np.array(center), max(width, 1))


def _head(face: Window, right: float, down: float, depth: float = 0.0) -> Head:
    center = np.array(face.moved(right, down, 0, 0)[:2])
    return Head(center, _HEAD_WIDTH * face.side, math.degrees(face.tilt), depth)
