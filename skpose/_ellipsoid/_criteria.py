"""From detections per view to one yaw, section 3.4 of the ellipsoid paper."""

__lazy_modules__ = ["scipy.ndimage"]

import numpy as np
from scipy.ndimage import binary_opening, label

from skpose._utils._typing import Array

# A run of detections this many degrees long is a face, whatever else was detected. The
# paper's conclusion suggests a hybrid, but the rule and this value are skpose's.
_HYBRID_SPAN = 24


def opened(counts: Array) -> Array:
    """Return the binary vector after an opening of size 3: short runs are noise."""
    return binary_opening(counts > 0, np.ones(3))


def largest_run(counts: Array) -> Array:
    """Mark the longest connected detections; of equals, those with the most."""
    runs, n_runs = label(opened(counts))
    members = [runs == run for run in range(1, n_runs + 1)]
    return max(members, key=lambda run: (run.sum(), counts @ run), default=runs > 0)


def hye1(counts: Array, angles: Array) -> float:
    """The middle of the largest connected component."""
    return weighted(largest_run(counts), angles)


def hye2(counts: Array, angles: Array) -> float:
    """The centre of mass of the binary vector."""
    return weighted(opened(counts), angles)


def hybrid(counts: Array, angles: Array) -> float:
    """HYE1 if its component is long, else HYE2, which forgives missed detections."""
    span = largest_run(counts).sum() * (angles[1] - angles[0])
    return (hye1 if span >= _HYBRID_SPAN else hye2)(counts, angles)


def weighted(counts: Array, angles: Array) -> float:
    """The mean angle, weighted by the number of detections."""
    return float(angles @ counts / counts.sum()) if counts.any() else np.nan


CRITERIA = {
    criterion.__name__: criterion for criterion in (hye1, hye2, hybrid, weighted)
}
