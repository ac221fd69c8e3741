"""Keep a crowded pose, such as a video's frontal frames, from drowning the others."""

from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from skpose._utils._linalg import fixed_subsample, gaussian_kernel
from skpose._utils._typing import Array

# Poses count as the same within about this share of each angle's range.
_BANDWIDTH = 1 / 20
# No pose weighs more than this many typical ones.
_MAX_CROWDING = 3
_MAX_REFERENCES = 2000
# More rows at once would wake BLAS's threads, which then spin and slow OpenCV's.
_BLOCK = 32
# Rows whose weight reaches this quantile are always drawn.
_FULL_WEIGHT = 0.99


def balanced_weights(labels: Array, weights: Array) -> Array:
    """Lower the weights where labels are far denser than is typical."""
    angles = labels.reshape(len(labels), -1)
    ranges = np.ptp(angles, axis=0)
    places = (angles - angles.mean(axis=0)) / np.where(ranges, _BANDWIDTH * ranges, 1)
    sample = fixed_subsample(len(places), _MAX_REFERENCES)
    # Labels often repeat, and each distinct one is weighed once.
    places, owners = np.unique(places, axis=0, return_inverse=True)
    masses = np.bincount(owners[sample], weights[sample], len(places))
    references, masses = places[masses > 0], masses[masses > 0]
    densities = np.concatenate(
        [
            gaussian_kernel(places[rows], references) @ masses
            for rows in gen_batches(len(places), _BLOCK)
        ]
    )
    densities = np.maximum(densities[owners] * weights.sum() / masses.sum(), weights)
    # A geometric mean over the poses that occur, however often each does.
    typical = np.exp(np.average(np.log(densities), weights=weights / densities))
    return weights * np.minimum(_MAX_CROWDING * typical / densities, 1)


def thinned_rows(weights: Array, at_most: int) -> Array:
    """Draw distinct rows, each with a chance in proportion to its weight."""
    order = fixed_subsample(len(weights), len(weights))
    full = np.quantile(weights, _FULL_WEIGHT)
    # Systematic sampling: a row is drawn when the running total passes a whole number.
    totals = np.cumsum(np.minimum(weights[order] / full, 1))
    return order[np.diff(np.ceil(totals), prepend=0) > 0][:at_most]


def subsample(rows: Array, weights: Array, at_most: int) -> tuple[Array, Array]:
    """Return few rows as they are, and of many a draw that needs no weights."""
    if len(rows) <= at_most:
        return rows, weights
    drawn = thinned_rows(weights, at_most)
    return rows[drawn], np.full(len(drawn), np.quantile(weights, _FULL_WEIGHT))


def balanced_sample(y: Any, n_samples: int, at_most: int) -> Array:
    """Draw distinct rows, evenly over the poses if ``y`` holds numbers."""
    weights, labels = np.ones(n_samples), np.asarray(y)
    if labels.dtype.kind in "iuf" and labels.shape[:1] == (n_samples,):
        weights = balanced_weights(np.nan_to_num(labels.astype(np.float64)), weights)
    return thinned_rows(weights, at_most)
