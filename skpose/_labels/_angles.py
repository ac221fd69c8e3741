"""Labels that are angles: their period, and where they wrap round."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils.validation import check_array

from skpose._utils._sklearn import Interval, StrOptions
from skpose._utils._typing import Array
from skpose.angles._names import ANGLE_NAMES

PERIOD = [StrOptions({"auto"}), Interval(Real, 0, None, closed="neither")]
# Labels wrap if a gap among them is this many times the gap between their ends.
_GAP_RATIO = 1.5
# If more labels than this lie far off, and they differ, they are no slips.
_MAX_STRAY_SHARE = 0.25
# Rounded labels may pass the end of a turn by this share of it.
_SLACK = 0.02


def wrapped(angles: Any, period: Any = 360, start: Any = None) -> Array:
    """Return angles within one period from ``start``, or else either side of 0."""
    start = -period / 2 if start is None else start
    return (angles - start) % period + start


def check_given(y: Any, estimator: Any) -> None:
    """Refuse a missing ``y``, in the words that scikit-learn's checks expect."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is "
            "None."
        )


def check_angles(
    y: Any, estimator: Any, period: float | str = "auto", names: Sequence[str] = ()
) -> Array:
    """Return ``y`` as floats, or name the row of a missing or impossible label."""
    check_given(y, estimator)
    labels = check_array(
        y, ensure_2d=False, dtype=np.float64, ensure_all_finite=False, input_name="y"
    )
    columns = labels.reshape(len(labels), -1).T
    problem, is_bad = "Input y contains NaN or infinity", ~np.isfinite(columns)
    if not is_bad.any():
        angles = columns[_angle_places(names)]
        turn = _period_of(angles, period)
        problem = f"y holds a value that is no angle with period={turn:.4g}"
        is_bad = np.array([_is_stray(column, turn) for column in angles])
    if len(rows := np.flatnonzero(is_bad.any(axis=0))):
        others = f", and in rows {rows[1:10].tolist()}" if len(rows) > 1 else ""
        raise ValueError(
            f"{problem}: {labels[rows[0]].tolist()} in row {rows[0]} (counted from 0)"
            f"{others}{' and more' * (len(rows) > 10)}. Correct such labels, or drop "
            "their rows from X and y."
        )
    return labels


def _angle_places(names: Sequence[str]) -> Any:
    """Index the columns that are named as angles, or all of them if none is."""
    return [i for i, name in enumerate(names) if name in ANGLE_NAMES] or slice(None)


def _period_of(labels: Array, period: float | str) -> float:
    """Return the stated period, or 2 pi for fractions that all lie within that."""
    if not isinstance(period, str):
        return float(period)
    is_fraction = labels % 1 != 0
    sizes = np.abs(labels[is_fraction | (np.abs(labels) <= 90)])  # not codes like 999
    is_radians = is_fraction.any() and sizes.max() < (1 + _SLACK) * 2 * np.pi
    return 2 * np.pi if is_radians else 360.0


def _is_one_turn(angles: Array, turn: float) -> bool:
    """Tell whether angles run from 0 to a turn, or half a turn either way."""
    middles = np.array([[0], [turn / 2]])
    return bool((np.abs(angles - middles) <= (0.5 + _SLACK) * turn).all(axis=1).any())


def _is_stray(angles: Array, turn: float) -> Array:
    """Mark codes and slips, such as 999, or 255 among angles from -90 to 90."""
    distances = np.abs(angles - np.median(angles))
    # Values that all lie beyond a turn are something else, such as millimetres.
    is_exempt = _is_one_turn(angles, turn) or np.abs(angles).min() > turn
    for limit in () if is_exempt else (2 * turn, turn, turn / 2):
        is_far = distances > limit
        if (
            0 < is_far.mean() < 1
            and (limit > turn or not (angles[is_far] % 1).any())
            and distances[is_far].min() - distances[~is_far].max() > limit / 2
            and np.ptp(angles[~is_far]) > 0
            and (is_far.mean() <= _MAX_STRAY_SHARE or np.ptp(angles[is_far]) == 0)
        ):
            return is_far
    return np.zeros(len(angles), bool)


class Circles(NamedTuple):
    """For each column of labels, the circle on which it lies.

    Labels from 0 to 360 that pass through 0 fall in two groups, with a wide gap where
    the back of the head is. Cutting the circle in that gap makes them continuous.
    """

    turns: Array  # the period
    cuts: Array  # labels above this lie a turn lower; infinite where none wrap
    starts: Array  # of the user's range: 0, or minus half a turn

    @classmethod
    def of(
        cls, labels: Array, period: float | str = "auto", names: Sequence[str] = ()
    ) -> Self:
        """Find the cuts in labels of shape (n,) or (n, n_angles)."""
        columns = np.sort(labels.reshape(len(labels), -1), axis=0).T
        places = np.arange(len(columns))[_angle_places(names)]
        turn, cuts = _period_of(columns[places], period), np.full(len(columns), np.inf)
        for index, column in zip(places, columns[places], strict=True):
            gaps = np.diff(column, append=column[-1])
            least = max(_GAP_RATIO * (turn - np.ptp(column)), turn / 4)
            if _is_one_turn(column, turn) and gaps.max() > least:
                cuts[index] = column[gaps.argmax()] + gaps.max() / 2
        starts = np.where(columns[:, 0] < -_SLACK * turn, -turn / 2, 0)
        return cls(np.full(len(cuts), turn), cuts, starts)

    def unwrap(self, labels: Array) -> Array:
        """Return the labels without the jump."""
        return labels - self.turns * (labels > self.cuts)

    def wrap(self, angles: Array) -> Array:
        """Return continuous angles in the range of the user's labels."""
        is_cut = np.isfinite(self.cuts)
        return np.where(is_cut, wrapped(angles, self.turns, self.starts), angles)
