"""Find out from the training data what mirroring an image does to its labels."""

import numpy as np

from skpose._typing import Array

MIN_SAMPLES = 20
MAX_SAMPLES = 500
# Error left by the rule, as a share of the error of always answering the median.
_MAX_UNEXPLAINED = 0.3
# A smaller offset, in the same unit, is the bias of a few people and not a convention.
_NEGLIGIBLE_OFFSET = 0.2


def find_mirror_rule(labels: Array, mirrored: Array) -> tuple[Array, Array] | None:
    """Return signs and offsets such that mirroring gives ``sign * label + offset``.

    ``mirrored`` holds what a model predicts for the mirrored images. Pitch stays as
    it is; yaw is reflected about wherever its frontal value lies. If a column does
    neither, nothing is mirrored.
    """
    offsets = np.median(mirrored + labels, axis=0)
    kept = np.abs(mirrored - labels).mean(axis=0)
    reflected = np.abs(mirrored + labels - offsets).mean(axis=0)
    variation = np.abs(labels - np.median(labels, axis=0)).mean(axis=0)
    explained = np.minimum(kept, reflected) <= _MAX_UNEXPLAINED * variation
    if not (explained | (variation == 0)).all():
        return None
    offsets[np.abs(offsets) < _NEGLIGIBLE_OFFSET * variation] = 0
    flips = (reflected < kept) & (variation > 0)
    return np.where(flips, -1.0, 1.0), np.where(flips, offsets, 0.0)


def mirror_labels(labels: Array, signs: Array, offsets: Array) -> tuple[Array, Array]:
    """Return the mirrored images' labels, and which lie within the labels' range."""
    reflected = signs * labels + offsets
    inside = reflected.clip(labels.min(axis=0), labels.max(axis=0))
    near = np.abs(inside - reflected) <= 0.05 * np.ptp(labels, axis=0)
    return inside, near.reshape(len(labels), -1).all(axis=1)
