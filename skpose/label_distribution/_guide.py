"""A first guess at each angle, from the features that follow the labels most closely.

Such a feature may be another model's answer. A straight line through it needs few
labels and goes on beyond them, neither of which is true of a Gaussian kernel.
"""

from typing import NamedTuple, Self

import numpy as np

from skpose._utils._typing import Array

# With this many samples the guess counts as much as its error says. The more there
# are, the better the kernel does, so the guess is blurred by this power of their
# number. Both were chosen on held-out people of Pointing'04 and QMUL.
_FEW_SAMPLES, _BLUR_POWER = 650, 0.5
# The guess counts in full if the fifth best feature's error is 60 % above its own.
_RUNNER_UP_RANK, _CLEAR_LEAD = 5, 0.6
# Of the Student's t distribution round the guess. Its tails forgive a wrong guess.
_DEGREES_OF_FREEDOM = 8
# A further slope costs this many times its usual penalty, as one person's samples err
# alike.
_PENALTY = 2


class Guide(NamedTuple):
    """guess = X[:, columns] @ slopes + intercepts, give or take ``errors``."""

    columns: Array
    slopes: Array
    intercepts: Array
    errors: Array
    blur: Array  # how much wider than the errors its likelihood is

    @classmethod
    def without_effect(cls, labels: Array) -> Self:
        """Return a guess that is always these labels, and counts for nothing."""
        count = len(labels)
        slopes, errors = np.empty((0, count)), np.full(count, 1e-12)
        return cls(np.empty(0, int), slopes, labels, errors, np.full(count, np.inf))

    @classmethod
    def fit(cls, X: Array, angles: Array, weights: Array, n_samples: float) -> Self:
        """Regress the angles on the best correlated feature of each.

        These rows may be a part of the ``n_samples`` from which the kernel learns.
        """
        n_samples = max(n_samples, 2)
        shares = (weights / weights.sum()).astype(X.dtype)
        centred = X - shares @ X
        centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(X.dtype).tiny)
        spreads = np.sqrt(np.einsum("i,ij,ij->j", shares, centred, centred))
        targets = (angles - shares @ angles) * shares[:, None]
        correlations = targets.T.astype(X.dtype) @ centred / np.maximum(spreads, 1e-6)
        columns, own = np.unique(
            np.abs(correlations).argmax(axis=1), return_inverse=True
        )
        label_deviations = np.sqrt(shares @ (angles - shares @ angles) ** 2)
        chosen = X[:, columns].astype(np.float64)
        slopes = _slopes(chosen, angles, weights, own)
        intercepts = np.average(angles - chosen @ slopes, axis=0, weights=weights)
        errors = np.sqrt(shares @ (angles - chosen @ slopes - intercepts) ** 2)
        # By chance alone, the best of p features explains about 2 log(p) / n of the
        # variance. The errors are raised generously to allow for that.
        chance_factor = X.shape[1] ** (2 / n_samples)
        # Among many features that are nearly as good, the kernel does better alone.
        ranked = np.sort(np.pad(correlations**2, [(0, 0), (_RUNNER_UP_RANK, 0)]))
        runner_up_errors = np.sqrt(
            (label_deviations**2 - ranked[:, -_RUNNER_UP_RANK]).clip(0)
        )
        lead = (
            runner_up_errors / np.maximum(errors, 1e-9 * label_deviations + 1e-30) - 1
        )
        trust = (lead / _CLEAR_LEAD).clip(0.01, 1)
        blur = (n_samples / _FEW_SAMPLES) ** _BLUR_POWER / trust
        return cls(columns, slopes, intercepts, errors * chance_factor, blur)

    def guess(self, X: Array) -> Array:
        """Return the angles ``(n_samples, n_angles)``."""
        return X[:, self.columns] @ self.slopes + self.intercepts

    def likelihood(self, guesses: Array, grids: Array) -> Array:
        """Return how well each value of each angle's grid agrees with the guesses."""
        gaps = grids[:, 1] - grids[:, 0]
        z = (grids - guesses[..., None]) / np.maximum(
            self.blur * self.errors, gaps / 2
        )[:, None]
        tail = (1 + z**2 / _DEGREES_OF_FREEDOM) ** (-(_DEGREES_OF_FREEDOM + 1) / 2)
        return np.maximum(tail, 1e-100)


def _slopes(X: Array, angles: Array, weights: Array, own: Array) -> Array:
    """Fit each angle on its ``own`` column, and on the others if they clearly help.

    That is judged by the Bayesian information criterion.
    """
    units, count = np.where(np.ptp(X, axis=0), np.ptp(X, axis=0), 1), weights.sum()
    X, angles = (
        np.sqrt(weights[:, None]) * (values - weights @ values / count)
        for values in (X / units, angles)
    )
    joint = np.linalg.lstsq(X, angles)[0]
    alone = np.zeros_like(joint)
    for angle, column in enumerate(own):
        alone[column, angle] = np.linalg.lstsq(X[:, [column]], angles[:, angle])[0][0]
    rests = [((angles - X @ slopes) ** 2).sum(axis=0) for slopes in (joint, alone)]
    helps = rests[0] * count ** (_PENALTY * (X.shape[1] - 1) / count) < rests[1]
    return np.where(helps, joint, alone) / units[:, None]
