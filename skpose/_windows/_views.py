"""A window as a camera turned towards it would see it.

Off a camera's axis, a head is stretched. Turning the camera about its own centre is an
exact warp of the picture, whatever the head's distance, and takes the stretch away.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows._squares import Window, smooth_part
from skpose.camera import Camera

_NO_MOVE = np.zeros(3)
# Undistorting is iterative, and OpenCV's five rounds leave pixels of error in a corner.
_UNTIL = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 50, 1e-4)
# A model of distortion has broken down where a turn of the ray moves its pixel by less
# than this share of what it does on the axis.
_LEAST_SLOPE = 0.5
# The centre of a view, and one small step along each of its axes, in radians.
_STEP = 1e-4
_PROBES = _STEP * np.array([[0, 0], [1, 0], [0, 1]])


class Lens(NamedTuple):
    """A camera for frames of one size."""

    matrix: Array  # from the frame's corner, unlike OpenCV's
    distortion: Array | None
    # How far from the axis its model of distortion holds, in focal lengths.
    reach: float = math.inf

    @classmethod
    def of(cls, camera: Camera | None, image: Array, zoom: float = 1.0) -> Self | None:
        """Return the lens of a frame that was shrunk by ``zoom`` since it was taken."""
        if camera is None:
            return None
        size = round(image.shape[0] / zoom), round(image.shape[1] / zoom)
        matrix = camera.matrix_for(size).copy()
        matrix[:2, 2] += 0.5
        matrix[:2] *= zoom
        if camera.distortion is None:
            return cls(matrix, None)
        return cls(matrix, camera.distortion, _reach(tuple(camera.distortion)))

    def view(self, window: Window) -> View:
        """Return the turned camera whose picture is about this window."""
        if self.reach < math.inf:
            offset = (window[:2] - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
            if math.hypot(*offset) + window.side / 2 / self.matrix[0, 0] > self.reach:
                return Lens(self.matrix, None).view(window)._replace(is_known=False)
        center = np.array([[window[:2]]], np.float64)
        ray = cv2.undistortImagePoints(center, *self[:2], None, _UNTIL).ravel()
        x, y = ((ray - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]).tolist()
        # The least rotation that takes the camera's axis to the ray (x, y, 1).
        length = math.hypot(x, y, 1)
        x, y, bend = x / length, y / length, length / (length + 1)
        turn = np.array(
            [
                [1 - bend * x * x, -bend * x * y, x],
                [-bend * x * y, 1 - bend * y * y, y],
                [-x, -y, 1 / length],
            ]
        )
        pixels = View(self, turn, 1.0, 0.0).to_image(_PROBES)
        area = abs(cv2.determinant(pixels[1:] - pixels[0]))
        return View(self, turn, window.side * _STEP / math.sqrt(area), window.tilt)


class View(NamedTuple):
    """A square in the middle of a turned camera's picture."""

    lens: Lens
    turn: Array  # the turned camera's axes, as columns
    side: float  # over the focal length: a head's side over its distance
    tilt: float
    # False where the calibration does not hold, and the view ignores the distortion.
    is_known: bool = True

    def to_image(self, points: Array) -> Array:
        """Return the pixels of points ``(k, 2)`` given in sides from the centre."""
        rays = points @ self._axes()[:, :2].T + self.turn[:, 2]
        return cv2.projectPoints(rays, _NO_MOVE, _NO_MOVE, *self.lens[:2])[0][:, 0]

    def moved(self, right: float, down: float, log_zoom: float, turn: float) -> Window:
        """Return the window in the image of this view after ``Window.moved``."""
        x, y = self.to_image(np.array([[right, down]]))[0].tolist()
        # The same angle takes more pixels further from the axis.
        per_pixel = self.lens.view(Window(x, y, 1.0)).side
        shrink = 1 + self.side**2 * (right**2 + down**2)
        side = self.side * math.exp(log_zoom) / shrink**0.75
        return Window(x, y, side / per_pixel, self.tilt + turn)

    def cut(
        self,
        image: Array,
        n_pixels: int,
        margin: float,
        copies: Sequence[Array] = (),
        is_sparse: bool = False,
    ) -> Array:
        """Sample ``margin`` times the view, as ``cut`` samples a window."""
        step, middle = margin / n_pixels, (n_pixels - 1) / 2
        to_ray = self._axes() @ [
            [step, 0, -step * middle],
            [0, step, -step * middle],
            [0, 0, 1],
        ]
        x, y = cv2.initUndistortRectifyMap(
            *self.lens[:2],
            np.linalg.inv(to_ray),
            np.eye(3),
            (n_pixels,) * 2,
            cv2.CV_32FC1,
        )
        # A ray at right angles to the camera's axis is infinitely far out.
        far = 2 * max(image.shape)
        for places in (x, y):
            np.clip(cv2.patchNaNs(places), -far, far, out=places)
        (left, right, _, _), (top, bottom, _, _) = cv2.minMaxLoc(x), cv2.minMaxLoc(y)
        around = n_pixels // 2
        across = x[around - 1 : around + 1, around - 1 : around + 1]
        down = y[around - 1 : around + 1, around - 1 : around + 1]
        pixel_step = math.hypot(across[1, 1] - across[0, 0], down[1, 1] - down[0, 0])
        source, to_source = smooth_part(
            image,
            ((left + right) / 2, (top + bottom) / 2),
            max(right - left, bottom - top) / 2,
            max(pixel_step / math.sqrt(2), 1e-3),
            copies,
            is_sparse,
        )
        x, y = to_source.place(x, y)
        return cv2.remap(
            source, x - 0.5, y - 0.5, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )

    def _axes(self) -> Array:
        cos, sin = self.side * math.cos(self.tilt), self.side * math.sin(self.tilt)
        return self.turn @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]


@lru_cache(8)
def _reach(distortion: tuple[float, ...]) -> float:
    """Return how far out a model of distortion has not yet begun to fold back."""
    rays = np.c_[np.tan(np.linspace(0, 1.45, 200)), np.zeros(200), np.ones(200)]
    radii = cv2.projectPoints(
        rays, _NO_MOVE, _NO_MOVE, np.eye(3), np.array(distortion)
    )[0][:, 0, 0]
    is_flat = np.diff(radii) < _LEAST_SLOPE * np.diff(radii)[0]
    return float(radii[is_flat.argmax()]) if is_flat.any() else math.inf
