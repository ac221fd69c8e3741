"""Angle errors, and scorers for model selection.

Angles are in degrees; convert radians first. An error goes the short way round, so 359
and 1 are 2 degrees apart. Where roll is predicted but has no true value, it is left
out. If both arguments have columns named yaw, pitch or roll, the names match them.

A prediction of NaN means that no face was found. It counts as an error of
``NAN_PENALTY`` degrees and never as exact, so that a search neither breaks on it nor
prefers a model that abstains.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_array

from skpose._labels import (
    ANGLE_NAMES,
    by_name,
    column_names,
    floats,
    in_pose_order,
    matched,
    named_angles,
    predicted_names,
    with_names,
    wrapped,
)
from skpose._utils._sklearn import Scorer
from skpose._utils._typing import Array
from skpose.angles import to_rotation

__all__ = [
    "NAN_PENALTY",
    "angle_errors",
    "exact_rate",
    "make_angle_scorer",
    "mean_angle_error",
    "mean_rotation_error",
    "rotation_errors",
    "snap_angles",
]

#: Degrees charged for a NaN: no less than answering "frontal" can ever cost.
NAN_PENALTY = 90.0


def angle_errors(
    y_true: ArrayLike, y_pred: ArrayLike, *, nan_penalty: float = NAN_PENALTY
) -> Array:
    """Return the absolute error of each prediction.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_angles)
        True and predicted angles.
    nan_penalty : float, default=90.0
        Error charged where ``y_pred`` is NaN.

    Returns
    -------
    errors : ndarray with the shape of ``y_true``
        Absolute errors.

    Examples
    --------
    >>> from skpose.metrics import angle_errors
    >>> angle_errors([0, 15, 30], [5, 15, float("nan")])
    array([ 5.,  0., 90.])
    """
    y_true, y_pred = _check_angles(y_true, y_pred)
    errors = np.abs(y_pred - y_true)
    errors = np.where(errors > 180, np.abs(wrapped(errors)), errors)
    return np.where(np.isnan(y_pred), nan_penalty, errors)


def mean_angle_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    nan_penalty: float = NAN_PENALTY,
) -> Any:
    """Return the mean absolute error of each angle.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_angles)
        True and predicted angles.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each sample.
    nan_penalty : float, default=90.0
        Error charged where ``y_pred`` is NaN.

    Returns
    -------
    error : float, or ndarray of shape (n_angles,)
        One value per column of ``y_true``.

    Examples
    --------
    >>> from skpose.metrics import mean_angle_error
    >>> mean_angle_error([[0, 0], [30, 15]], [[10, 0], [30, 0]])
    array([5. , 7.5])
    """
    return _average(
        angle_errors(y_true, y_pred, nan_penalty=nan_penalty), sample_weight
    )


def rotation_errors(
    y_true: ArrayLike, y_pred: ArrayLike, *, nan_penalty: float = NAN_PENALTY
) -> Array:
    """Return the angle of the one turn that takes each true pose to the predicted one.

    Unlike the errors of the single angles, this does not grow where the angles are
    ill defined, and it knows that 179 is close to -179.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples, 3) or (n_samples, 2)
        True and predicted yaw, pitch and roll, as in :ref:`conventions`. Without a
        true roll, both poses are given a roll of 0.
    nan_penalty : float, default=90.0
        Error charged where ``y_pred`` is NaN.

    Returns
    -------
    errors : ndarray of shape (n_samples,)
        Degrees, from 0 to 180.

    Examples
    --------
    >>> from skpose.metrics import rotation_errors
    >>> rotation_errors([[30, 0, 0], [0, 0, 179]], [[40, 0, 0], [0, 0, -179]])
    array([10.,  2.])
    """
    y_true, y_pred = matched(y_true, y_pred)
    names = column_names(y_true)
    y_true, y_pred = _check_angles(
        *(in_pose_order(with_names(y, names), "y_true") for y in (y_true, y_pred))
    )
    if y_true.shape[1:] not in ((2,), (3,)):
        raise ValueError("A rotation needs two or three angles. Use angle_errors.")
    # Matrices a turn of t apart differ by sqrt(8) sin(t / 2) in the Frobenius norm.
    chords = np.linalg.norm(to_rotation(y_true) - to_rotation(y_pred), axis=(1, 2))
    errors = np.degrees(2 * np.arcsin(np.minimum(chords / np.sqrt(8), 1)))
    return np.where(np.isnan(errors), nan_penalty, errors)


def mean_rotation_error(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    nan_penalty: float = NAN_PENALTY,
) -> float:
    """Return the mean of :func:`rotation_errors`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples, 3) or (n_samples, 2)
        True and predicted yaw, pitch and roll.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each sample.
    nan_penalty : float, default=90.0
        Error charged where ``y_pred`` is NaN.

    Returns
    -------
    error : float
        Degrees.

    Examples
    --------
    >>> from skpose.metrics import mean_rotation_error
    >>> round(mean_rotation_error([[0, 0, 0]], [[3, 4, 0]]), 1)
    5.0
    """
    errors = rotation_errors(y_true, y_pred, nan_penalty=nan_penalty)
    return _average(errors, sample_weight)


def exact_rate(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    grid: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return, for each angle, the share of predictions in the right class.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,) or (n_samples, n_angles)
        True and predicted angles.
    grid : array-like, default=None
        The classes to which continuous predictions are first moved, as in
        :func:`snap_angles`. With None, they are compared as they are.
    sample_weight : array-like of shape (n_samples,), default=None
        Weight of each sample.

    Returns
    -------
    rate : float, or ndarray of shape (n_angles,)
        Between 0 and 1, one value per column of ``y_true``.

    Examples
    --------
    >>> from skpose.metrics import exact_rate
    >>> exact_rate([0, 15, 30, 30], [2, 14, 21, 31], grid=[0, 15, 30])
    0.75
    """
    y_true, y_pred = matched(y_true, y_pred)
    if grid is not None:
        y_pred = snap_angles(with_names(y_pred, column_names(y_true)), grid)
    y_true, y_pred = _check_angles(y_true, y_pred)
    return _average(np.isclose(y_pred, y_true, rtol=1e-6, atol=1e-9), sample_weight)


def snap_angles(angles: ArrayLike, grid: ArrayLike) -> Array:
    """Move each angle to the nearest value of a grid. NaN stays NaN.

    Parameters
    ----------
    angles : array-like of shape (n_samples,) or (n_samples, n_angles)
        Continuous angles.
    grid : array-like of shape (n_values,) or (n_values, n_angles)
        The allowed values, for all columns or for each. They may repeat, so the
        training labels will do. Of two equally near values the lower is taken.

    Returns
    -------
    snapped : ndarray with the shape of ``angles``
        Values of the grid.

    Examples
    --------
    >>> from skpose.metrics import snap_angles
    >>> snap_angles([-40, 8, 100], grid=[-30, 0, 15, 60])
    array([-30.,  15.,  60.])
    """
    if np.ndim(grid) == 2:
        grid = by_name(grid, column_names(angles), "grid")
    angles = floats(angles)
    if np.ndim(grid) == 0:
        raise ValueError(
            f"grid must list the angles, as in range(-90, 91, 15); got {grid!r}."
        )
    values = check_array(grid, ensure_2d=False, dtype=np.float64, input_name="grid")
    if values.shape[1:] not in ((), (1,)):
        if values.shape[1:] != angles.shape[1:]:
            raise ValueError(
                f"grid has shape {values.shape} and angles {angles.shape}. Give one "
                "grid column per angle, or a 1-D grid."
            )
        return np.column_stack(list(map(snap_angles, angles.T, values.T, strict=True)))
    values = np.unique(values)
    nearest = values[np.searchsorted((values[:-1] + values[1:]) / 2, angles)]
    return np.where(np.isnan(angles), np.nan, nearest)


def make_angle_scorer(
    metric: str = "error", *, angle: str | int | None = None, **options: Any
) -> Any:
    """Make a scorer for ``GridSearchCV`` or ``cross_validate``. Higher is better.

    Parameters
    ----------
    metric : {"error", "rotation", "exact"}, default="error"
        The negated :func:`mean_angle_error`, the negated :func:`mean_rotation_error`,
        or :func:`exact_rate`.
    angle : {"yaw", "pitch", "roll"} or int, default=None
        The column to score. It goes by the names of ``y``, or else by those that the
        model knows, or else it is the first, second or third. None averages.
    **options : dict
        Passed to the metric: ``nan_penalty`` or ``grid``.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y)`` returns a float.

    Examples
    --------
    >>> from skpose.metrics import make_angle_scorer
    >>> scoring = {angle: make_angle_scorer(angle=angle) for angle in ("yaw", "pitch")}
    """
    metrics = {
        "error": mean_angle_error,
        "rotation": mean_rotation_error,
        "exact": exact_rate,
    }
    if metric not in metrics:
        raise ValueError(f"metric must be one of {list(metrics)}; got {metric!r}.")
    if isinstance(angle, str) and angle not in ANGLE_NAMES:
        raise ValueError(
            f"angle must be 'yaw', 'pitch', 'roll' or a column; got {angle!r}."
        )
    if metric == "rotation" and angle is not None:
        raise ValueError("A rotation's error covers all angles. Leave out angle.")
    sign = 1 if metric == "exact" else -1
    options.update(metric=metrics[metric], angle=angle)
    return _AngleScorer(_angle_score, sign, options)


class _AngleScorer(Scorer):
    """Matches named columns of the truth with those that the model predicts."""

    def _score(
        self, method_caller: Any, estimator: Any, X: Any, y_true: Any, **kwargs: Any
    ) -> Any:
        kwargs["names"] = predicted_names(estimator)
        return super()._score(method_caller, estimator, X, y_true, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        # A saved search holds its scorer, and so should name nothing private.
        state = {key: own for key, own in vars(self).items() if own is not _angle_score}
        return make_angle_scorer, (), state


def _angle_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    metric: Any,
    angle: str | int | None,
    names: tuple[str, ...] = (),
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> float:
    is_one_column = np.size(y_pred) == len(np.asarray(y_pred))
    y_true, y_pred = with_names(y_true, names), with_names(y_pred, names)
    if angle == "yaw" and is_one_column:
        # A model of yaw alone takes the same y here as in its own score.
        y_true = by_name(with_names(y_true, ANGLE_NAMES), ["yaw"])
    y_true, y_pred = matched(y_true, y_pred)
    values = np.atleast_1d(
        metric(y_true, y_pred, sample_weight=sample_weight, **options)
    )
    if angle is None:
        return float(values.mean())
    held = column_names(y_true) if named_angles(y_true) else ANGLE_NAMES[: len(values)]
    column = held.index(angle) if angle in held else angle
    if isinstance(column, str) or column >= len(values):
        raise ValueError(f"Cannot score the column {angle!r}: y has only {held}.")
    return float(values[column])


def _average(values: Array, sample_weight: Any) -> Any:
    means = np.average(values, axis=0, weights=sample_weight)
    return means if means.ndim else float(means)


def _check_angles(y_true: Any, y_pred: Any) -> tuple[Array, Array]:
    checks = {"ensure_2d": False, "dtype": np.float64}
    y_true, y_pred = map(floats, matched(y_true, y_pred))
    y_true = check_array(y_true, input_name="y_true", **checks)
    y_pred = check_array(
        y_pred, ensure_all_finite="allow-nan", input_name="y_pred", **checks
    )
    if len(y_true) != len(y_pred) or y_true.size != y_pred.size:
        raise ValueError(
            f"y_true has shape {y_true.shape} but y_pred has {y_pred.shape}. For a "
            "model that gives yaw alone, pass angles[:, 0]."
        )
    return y_true, y_pred.reshape(y_true.shape)
