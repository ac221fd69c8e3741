"""Intervals: calibrated on held-out people, and wider for unfamiliar samples."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from skpose._utils._sklearn import chunk_slices
from skpose._utils._typing import Array

# Intervals widen for a sample less familiar than the median held-out one: by this much
# when it is strange. Chosen on people of Pointing'04 and QMUL.
_WIDENING = 0.3
# A sample is strange if it is less familiar than all but this share of held-out ones.
# Its interval spans the whole range once familiarity is this much lower again.
_STRANGE_SHARE, _FULL_SHORTFALL = 0.05, 0.3
# Real people fall short of that too, most of all in one of thousands of features.
_LENIENCY = (0.95, 0.9, 0.75)
# Few samples tell people apart badly, and flatter the errors. The intervals grow by
# this over their number, which brought 50 labels of Pointing'04 to 90 %.
_FEW_MARGIN = 6
# Where people miss together, many samples are worth only a few independent ones. The
# intervals grow by this over that number, and by at most the second figure. Chosen on
# Pointing'04, whose people are alike, and on QMUL, where some are all labelled askew.
_PEOPLE_MARGIN, _MAX_PEOPLE_MARGIN = 16, 0.5
# The folds' models spread their scores more than the final one, while they err about
# as much. So the spread counts by this power. Chosen on Pointing'04 and QMUL together.
_SPREAD_POWER = 0.5
# A feature that does not vary is taken to vary by this share of what others do.
_MIN_DEVIATION = 1e-3
# Features change less and less towards a profile, so a guess leaves the labels' range
# by too little. This multiple reached profiles from labels within 45 degrees.
_OVERSHOOT = 3


class Estimate(NamedTuple):
    """What a model says of each sample. Most are of shape (n_samples, n_angles)."""

    distribution: Array  # (n_samples, n_angles, n_values)
    median: Array  # within the labels' range
    # (2, n_samples, n_angles): the guide's guess, less and plus its error
    guessed: Array
    spread: Array  # in proportion to the expected error
    # (n_samples, 2): the highest score, and the likeness of the nearest training sample
    familiarity: Array


class HeldOut(NamedTuple):
    """What happened to each sample of a fold."""

    errors: Array  # signed
    spreads: Array
    familiarity: Array


class FeatureRanges(NamedTuple):
    """Where each feature usually lies."""

    means: Array
    deviations: Array

    @classmethod
    def of(cls, X: Array) -> Self:
        """Read them from training samples."""
        means = X.mean(axis=0)
        deviations = np.abs(X - means).mean(axis=0)
        floor = _MIN_DEVIATION * np.median(deviations) or deviations.max() or 1
        return cls(means, np.maximum(deviations, floor))

    def typicality(self, X: Array) -> Array:
        """Return up to 1 for each sample: less, the further its oddest feature lies."""
        furthest = [
            (np.abs(X[rows] - self.means) / self.deviations).max(axis=1)
            for rows in chunk_slices(len(X), 64)
        ]
        return 1 / (1 + np.concatenate(furthest))


class Intervals(NamedTuple):
    """Turns estimates into bounds."""

    factors: Array  # from each angle's spread to half its interval
    # Of the held-out samples' highest score and likeness to a training sample.
    median_familiarity: Array
    # The low quantiles of those two, and of the features' typicality.
    low_familiarity: Array
    label_range: Array  # (2, n_angles): the lowest and highest label
    possible_range: Array  # (2, n_angles): how far an angle could lie beyond those
    # Saved with the model, so that later constants cannot change its bounds.
    spread_power: float
    widening: float

    @classmethod
    def calibrate(
        cls, folds: Sequence[HeldOut], coverage: float, seen: Array, turns: Array
    ) -> Self:
        """Find the factors that cover the errors of held-out folds."""
        familiarity = np.concatenate([fold.familiarity for fold in folds])
        usual = np.median(familiarity[:, :2], axis=0)
        strange = np.quantile(familiarity, _STRANGE_SHARE, axis=0) * _LENIENCY
        # A face can be seen over half a turn, wherever the labels have their zero.
        span = seen[1] - seen[0]
        unseen = np.maximum(turns / 2 - span, 0) * (span > 0)
        possible = seen + np.array([-unseen, unseen])
        ratios = [np.abs(fold.errors) / fold.spreads**_SPREAD_POWER for fold in folds]
        factors = np.quantile(np.concatenate(ratios), coverage, axis=0)
        factors *= 1 + _margin([own <= factors for own in ratios])
        return cls(factors, usual, strange, seen, possible, _SPREAD_POWER, _WIDENING)

    def bounds(self, estimate: Estimate, familiarity: Array, edges: Array) -> Array:
        """Return (low, high) on the last axis.

        Half an interval is ``widening * factor * spread**power + share * range``. The
        first term grows below the median familiarity, the second below the low one.

        An answer within ``edges`` of an end of the labels' range may stand for any
        angle beyond it, so only there may the interval pass that end.
        """
        steps = self.median_familiarity - self.low_familiarity[:2]
        widening = 1 + self.widening * _shortfall(
            familiarity[:, :2], self.median_familiarity, steps
        )
        steps = _FULL_SHORTFALL * self.low_familiarity
        share_of_range = _shortfall(familiarity, self.low_familiarity, steps).clip(0, 1)
        low, high = self.label_range
        at_low, at_high = estimate.median < low + edges, estimate.median > high - edges
        floor = np.where(at_low, self.possible_range[0], low)
        ceiling = np.where(at_high, self.possible_range[1], high)
        half_width = widening * self.factors * estimate.spread**self.spread_power
        half_width += share_of_range * (ceiling - floor)
        below = _OVERSHOOT * np.maximum(low - estimate.guessed[0], 0)
        above = _OVERSHOOT * np.maximum(estimate.guessed[1] - high, 0)
        return np.stack(
            [
                np.maximum(estimate.median - half_width - below, floor),
                np.minimum(estimate.median + half_width + above, ceiling),
            ],
            axis=-1,
        )


def _margin(is_covered: Sequence[Array]) -> float:
    """Return the share by which to widen, since the next person may be none of these.

    The cover's variance between folds gives the effective number of samples, as in a
    clustered survey (L. Kish, "Survey Sampling", 1965). Few folds tell it only roughly,
    so the angles are pooled.
    """
    pooled, n_folds = np.concatenate(is_covered), len(is_covered)
    n_samples, cover = len(pooled), pooled.mean(axis=0)
    for_few = _FEW_MARGIN / max(n_samples, _FEW_MARGIN)
    if n_folds < 2 or pooled.all():
        return for_few
    surpluses = np.array([(own - cover).sum(axis=0) for own in is_covered])
    variance = (surpluses**2).sum() / n_samples**2 * n_folds / (n_folds - 1)
    # One over the effective number, less what independent samples would give.
    excess = variance / pooled.var(axis=0).sum() - 1 / n_samples
    return max(for_few, min(_PEOPLE_MARGIN * excess, _MAX_PEOPLE_MARGIN))


def _shortfall(familiarity: Array, levels: Array, steps: Array) -> Array:
    """Return a column: by how many steps the worst familiarity is below its level."""
    shortfalls = (levels - familiarity) / np.maximum(steps, 0.02 * levels + 1e-9)
    return shortfalls.max(axis=1, keepdims=True).clip(0)
