"""A face as the pose network reads it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from skpose._utils._typing import Array
from skpose._windows import View, Window

# A box's width and height in multiples of its window's side: the mean of YuNet's boxes.
BOX_SHAPE = (0.89, 1.12)
# Windows closer than this, in sides of the larger, show the same face or a part of it.
_SAME_FACE = 0.6
NO_LANDMARKS = np.full((5, 2), np.nan)
# The length of ``Face.to_row``.
N_READING_VALUES = 27


class Face(NamedTuple):
    """One *reading*: what a run of the pose network says about a window."""

    window: Window  # as corrected by the reading
    logit: float  # positive for a face, at the default threshold
    matrix: Array  # close to the head's rotation, about the line of sight
    log_errors: Array  # expected, in radians, about the head's own axes
    features: Array  # the network's last convolution
    landmarks: Array = NO_LANDMARKS
    view: View | None = None  # of the window, if the camera is known
    is_unseen: bool = False  # only a box says that there is a head

    @classmethod
    def from_box(cls, box: Sequence[float]) -> Face:
        """Take a box for a face as it is, with nothing known of its pose."""
        x, y, width, height = box
        window = Window(x + width / 2, y + height / 2, math.sqrt(abs(width * height)))
        return cls(window, -math.inf, np.zeros((3, 3)), np.empty(0), np.empty(0))

    @classmethod
    def from_row(cls, row: Array) -> Face:
        """Undo ``to_row``."""
        x, y, side, tilt, logit = row[:5].tolist()
        matrix, landmarks = row[5:14].reshape(3, 3), row[17:].reshape(5, 2)
        return cls(
            Window(x, y, side, tilt), logit, matrix, row[14:17], row[:0], landmarks
        )

    def to_row(self) -> Array:
        """Return the reading as numbers for a table, without its features and view."""
        parts = self.matrix.ravel(), self.log_errors, self.landmarks.ravel()
        return np.concatenate([(*self.window, self.logit), *parts])

    @property
    def is_read(self) -> bool:
        """Tell a face that the network has read from one that is only a box."""
        return len(self.log_errors) > 0

    @property
    def has_pose(self) -> bool:
        """Tell whether the network or a detector has said how the head is turned."""
        return bool(self.matrix.any())

    @property
    def rotation(self) -> Array:
        """Return the matrix about the camera's axes, if the camera is known."""
        return self.matrix if self.view is None else self.view.turn @ self.matrix

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Return the box ``(x, y, width, height)``, which is wide for a lying head."""
        x, y, side, tilt = self.window
        lying = max(-math.cos(2 * tilt), 0) * (BOX_SHAPE[1] - BOX_SHAPE[0])
        width, height = side * (BOX_SHAPE[0] + lying), side * (BOX_SHAPE[1] - lying)
        return x - width / 2, y - height / 2, width, height


class _HasWindow(Protocol):
    @property
    def window(self) -> Window: ...


def overlaps(
    window: Window, others: Sequence[Window], max_ratio: float = math.inf
) -> bool:
    """Tell whether a window shows the same face as another that is not far smaller."""
    return any(
        window.distance(other) < _SAME_FACE and window.side / max_ratio <= other.side
        for other in others
    )


def distinct[T: _HasWindow](
    items: Iterable[T], taken: Sequence[Window] = (), max_ratio: float = math.inf
) -> list[T]:
    """Leave out each face or place that repeats an earlier one, or a taken window."""
    kept, windows = [], list(taken)
    for item in items:
        if not overlaps(item.window, windows, max_ratio):
            kept.append(item)
            windows.append(item.window)
    return kept


def is_inside(window: Window, image: Array) -> bool:
    """Tell whether a window's centre is in the image."""
    return 0 <= window.x <= image.shape[1] and 0 <= window.y <= image.shape[0]
