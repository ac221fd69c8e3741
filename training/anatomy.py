"""The average head, learnt from the labels. It ties the teachers' answers together."""

from typing import NamedTuple

import numpy as np

from skpose._finding._pose import tilt_of
from skpose._utils._typing import Array
from skpose._windows import Window
from training.label import Photo

# The mean distance between an adult's pupils, in metres (Dodgson, 2004).
_PUPIL_DISTANCE = 0.063
# The order of the landmarks in a mirror.
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]


class Anatomy(NamedTuple):
    """Points are on the head's own axes, in sides from the centre of its window.

    The window is fixed in the head, so that it does not change as the head turns, and
    is as close to YuNet's boxes as such a window can be.
    """

    side_per_size: float  # the window's side over the pose teacher's size
    eyes: Array  # (3,): the point between them
    landmarks: Array  # (5, 3)

    @property
    def side_in_metres(self) -> float:
        """Return the side of an average adult's window."""
        return _PUPIL_DISTANCE / float(np.ptp(self.landmarks[:2, 0]))

    def window(self, label: Array) -> Window:
        """Return a face's window: upright on YuNet's box, if it has no pose."""
        if np.isnan(label["size"]):
            x, y, width, height = label["box"].tolist()
            return Window(x + width / 2, y + height / 2, (width * height) ** 0.5)
        side, rotation = self.side_per_size * float(label["size"]), label["rotation"]
        x, y = (label["eyes"] - side * rotation[:2] @ self.eyes).tolist()
        return Window(x, y, side, tilt_of(rotation.ravel()))


def triangulate(rotations: Array, places: Array) -> Array:
    """Return the points ``(k, 3)`` of a head that are seen at places ``(n, k, 2)``."""
    seen = places.transpose(0, 2, 1).reshape(-1, places.shape[1])
    return np.linalg.lstsq(rotations[:, :2].reshape(-1, 3), seen)[0].T


def learn_anatomy(photos: list[Photo]) -> Anatomy:
    """Fit the average head, symmetric, by least squares."""
    labels = np.concatenate([photo.taught for photo in photos])
    boxed = labels[np.isfinite(labels["score"])]
    boxes = boxed["box"]
    ratio = float(np.median(np.sqrt(boxes[:, 2] * boxes[:, 3]) / boxed["size"]))
    places = boxed["eyes"] - boxes[:, :2] - boxes[:, 2:] / 2
    places /= ratio * boxed["size"][:, None]
    eyes = triangulate(boxed["rotation"], places[:, None])[0] * (0, 1, 1)
    marked = labels[np.isfinite(labels["landmarks"][:, 0, 0])]
    places = marked["landmarks"] - marked["eyes"][:, None]
    places /= ratio * marked["size"][:, None, None]
    points = eyes + triangulate(marked["rotation"], places)
    return Anatomy(ratio, eyes, (points + points[MIRRORED_LANDMARKS] * (-1, 1, 1)) / 2)
