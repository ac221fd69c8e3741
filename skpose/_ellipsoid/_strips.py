"""The search of version 0.2.0, so that the estimators it saved answer as before."""

import math

import numpy as np

from skpose._ellipsoid._cascades import detect
from skpose._ellipsoid._sweep import Sweep
from skpose._utils._typing import Array

_MAX_STRIP_WIDTH = 8192


class StripSweep(Sweep):
    """Searches the views side by side, which loses detections. ``fit`` replaces it."""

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
