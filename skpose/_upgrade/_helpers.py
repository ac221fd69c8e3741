"""The private helpers of earlier releases, where they differ from today's."""

import math
from typing import NamedTuple

import numpy as np

from skpose._ellipsoid._cascades import detect
from skpose._ellipsoid._sweep import Sweep
from skpose._labels import Circles
from skpose._utils._typing import Array

_MAX_STRIP_WIDTH = 8192


class StripSweep(Sweep):
    """0.2.0 searched the views side by side, which loses detections."""

    def _count(self, views: Array, sides: tuple[int, int]) -> Array:
        counts, width = [], views.shape[2]
        n_strips = math.ceil(len(views) * width / _MAX_STRIP_WIDTH)
        for part in np.array_split(views, n_strips):
            strip = np.concatenate(part, axis=1)
            (boxes,) = detect(self.cascade, [strip], sides, self.min_neighbors)
            left, _, side, _ = np.reshape(boxes, (-1, 4)).T
            view, x = np.divmod(left + side / 2, width)
            inside = np.abs(x - width / 2) <= (width - side) / 2 + 1
            counts.append(np.bincount(view[inside].astype(int), minlength=len(part)))
        return np.concatenate(counts)


class SavedIntervals(NamedTuple):
    """The fields of ``Intervals`` up to format 3. Format 2 lacks the last two."""

    factors: Array
    median_familiarity: Array
    low_familiarity: Array
    label_range: Array
    possible_range: Array
    spread_power: float = 1.0
    widening: float = 1.5


def uncut_circles() -> Circles:
    """Return those of degrees that do not wrap, which all labels of 0.1.0 were."""
    return Circles.of(np.zeros(1))
