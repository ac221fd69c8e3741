"""Find out from the training data what mirroring an image does to its labels."""

import numpy as np

from skpose._typing import Array
from skpose.label_distribution import LabelDistributionRegressor

MIN_SAMPLES = 20
MAX_SAMPLES = 500
# Error left by the rule, as a share of the error of always answering the median.
_MAX_UNEXPLAINED = 0.3
# How far the bias of a few people can move the offset, in the same unit.
_OFFSET_TOLERANCE = 0.25


def find_mirror_rule(
    features: Array, mirrored_features: Array, labels: Array
) -> tuple[Array, Array] | None:
    """Return signs and offsets such that mirroring gives ``sign * label + offset``.

    A trial model predicts the mirrored images. Pitch stays as it is; yaw is reflected
    about wherever its frontal value lies. If a column does neither, there is no rule.
    """
    labels = labels.reshape(len(labels), -1)
    # Its intervals are not used, so it gets the cheapest folds.
    trial = LabelDistributionRegressor(cv=2).fit(
        features, labels, np.arange(len(labels))
    )
    mirrored = trial.predict(mirrored_features)
    offsets = np.median(mirrored + labels, axis=0)
    kept = np.abs(mirrored - labels).mean(axis=0)
    reflected = np.abs(mirrored + labels - offsets).mean(axis=0)
    variation = np.abs(labels - np.median(labels, axis=0)).mean(axis=0)
    explained = np.minimum(kept, reflected) <= _MAX_UNEXPLAINED * variation
    if not (explained | (variation == 0)).all():
        return None
    flips = (reflected < kept) & (variation > 0)
    for column in np.flatnonzero(flips):
        tolerance = _OFFSET_TOLERANCE * variation[column]
        offsets[column] = _snap_to_grid(offsets[column], labels[:, column], tolerance)
    return np.where(flips, -1.0, 1.0), np.where(flips, offsets, 0.0)


def _snap_to_grid(offset: float, angles: Array, tolerance: float) -> float:
    """For angles on a grid, return the nearby offset that best maps it onto itself."""
    grid = np.unique(angles)
    sums = np.add.outer(grid, grid).ravel()
    sums = sums[np.abs(sums - offset) <= tolerance]
    if len(grid) > len(angles) / 2 or not len(sums):
        return offset
    _, first, counts = np.unique(
        np.round(sums / tolerance, 6), return_index=True, return_counts=True
    )
    return sums[first[counts.argmax()]]


def mirror_labels(labels: Array, signs: Array, offsets: Array) -> tuple[Array, Array]:
    """Return the mirrored images' labels, and which lie within the labels' range."""
    reflected = signs * labels + offsets
    inside = reflected.clip(labels.min(axis=0), labels.max(axis=0))
    near = np.abs(inside - reflected) <= 0.05 * np.ptp(labels, axis=0)
    return inside, near.reshape(len(labels), -1).all(axis=1)
