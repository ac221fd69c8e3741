"""The one-euro filter (Casiez, Roussel and Vogel, 2012), on rotations and positions."""

import math

import numpy as np

from skpose._utils._typing import Array

# The cutoff in hertz of a head at rest, and its rise with the square of the degrees a
# second. The published filter rises with the speed itself, and cannot both hold a still
# head and keep a nod of two degrees. Chosen on simulated nods under a webcam's noise.
_MIN_CUTOFF = 0.3
_CUTOFF_RISE = 0.08
# The cutoff in hertz with which the speed itself is smoothed.
_SPEED_CUTOFF = 3.0
# A move by this share of a head's distance counts as a turn by one radian. The two are
# then about equally noisy.
_MOVE_PER_RADIAN = 0.35


class OneEuroFilter:
    """Smooths a still head much and a turning head little.

    The mean of rotation matrices, projected back onto the rotations, is their chordal
    mean. It has no trouble where an angle wraps round or is ill defined.
    """

    def __init__(self, value: Array) -> None:
        self.value = self._previous = value
        self._velocity = np.zeros(value.shape)

    def update(self, value: Array, elapsed: float) -> float:
        """Take in a reading, and return the weight that it was given."""
        velocity = (value - self._previous) / elapsed
        self._velocity += weight(_SPEED_CUTOFF, elapsed) * (velocity - self._velocity)
        speed = math.degrees(math.sqrt(np.vdot(self._velocity, self._velocity) / 2))
        share = weight(_MIN_CUTOFF + _CUTOFF_RISE * speed**2, elapsed)
        self.value = self.value + share * (value - self.value)
        self._previous = value
        return share


class PositionFilter:
    """Smooths a head's direction and the log of its distance, so near and far alike."""

    def __init__(self) -> None:
        self._filter: OneEuroFilter | None = None
        self._time = 0.0

    def update(self, position: Array, time: float) -> Array:
        """Take in a position, and return the smoothed one."""
        distance = math.hypot(*position)
        value = np.append(position / distance, math.log(distance)) / _MOVE_PER_RADIAN
        if self._filter is None:
            self._filter = OneEuroFilter(value)
        else:
            self._filter.update(value, time - self._time)
        self._time, smooth = time, self._filter.value
        return (
            math.exp(_MOVE_PER_RADIAN * smooth[3])
            * smooth[:3]
            / math.hypot(*smooth[:3])
        )


def weight(cutoff: float, elapsed: float) -> float:
    """Return a new sample's weight in a low-pass filter of ``cutoff`` hertz."""
    return 1 - 1 / (1 + math.tau * cutoff * elapsed)
