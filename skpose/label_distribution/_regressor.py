"""Angles and intervals from a predicted distribution."""

from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from skpose._labels import encode_labels, inner_folds
from skpose._sklearn import Interval, fit_context
from skpose._subspace import look_alike_groups, spread_indices
from skpose._typing import Array
from skpose.label_distribution._base import (
    FLOATS,
    LabelDistribution,
    soft_labels,
    to_distribution,
)
from skpose.label_distribution._kernel_ridge import KernelModel

_GRID_POINTS = 48
# The grid passes the labels by this many widths, or the ends would be pulled inwards.
_GRID_MARGIN = 2
_MAX_CALIBRATION_TRAIN = 1500
_ENOUGH_HELD_OUT = 5000
# Intervals start to open for samples less familiar than all but this share of held-out
# ones, and span the whole range once familiarity is this much lower again.
_UNFAMILIAR_SHARE = 0.05
_FULL_SHORTFALL = 0.3


class _Estimate(NamedTuple):
    median: Array  # (n_samples, n_angles)
    spread: Array  # (n_samples, n_angles), the mean distance from the median
    familiarity: Array  # (n_samples, 2): highest score, likeness of the nearest sample


class LabelDistributionRegressor(MultiOutputMixin, RegressorMixin, LabelDistribution):
    """Predict a distribution over each angle, and answer with its median.

    Each label becomes a Gaussian over a grid, which kernel ridge learns to predict.
    Unlike plain regression, a face that resembles both profiles is not called
    frontal. Intervals are calibrated on held-out people. See :ref:`pose-pipeline`.

    Parameters
    ----------
    label_width : float, default=0.3
        Standard deviation of the soft labels, as a share of that of each angle. The
        angles' unit and origin therefore do not matter.
    alpha : float, default=0.1
        Ridge penalty.
    gamma : float, default=1.0
        The kernel is ``exp(-gamma d^2 / t)``, with ``t`` the mean squared distance
        between training samples.
    n_components : int, default=300
        More features than this are first reduced to their principal subspace.
    max_exact : int, default=6000
        Beyond this many samples the kernel is expanded on half as many centres, so
        that time and memory grow linearly.
    coverage : float, default=0.9
        Share of new people's angles that the intervals should hold.
    cv : int, splitter or iterable of splits, default=5
        Folds that calibrate the intervals. An integer means ``GroupKFold`` over
        ``groups``, or without them over clusters of samples that look alike.

    Attributes
    ----------
    grid_ : ndarray of shape (n_values,) or (n_angles, n_values)
        The angles over which ``predict_distribution`` is given.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose import LabelDistributionRegressor
    >>> yaw = np.linspace(-90, 90, 200)
    >>> X = np.column_stack([np.sin(np.radians(yaw)), np.cos(np.radians(yaw))])
    >>> LabelDistributionRegressor().fit(X, yaw).predict([[0.5, 0.866]]).round()
    array([30.])
    """

    _parameter_constraints = {
        **LabelDistribution._parameter_constraints,
        "coverage": [Interval(Real, 0, 1, closed="neither")],
        "cv": ["cv_object"],
    }
    __metadata_request__fit = {"groups": True}
    __metadata_request__predict = {"return_interval": True}

    def __init__(
        self,
        *,
        label_width: float = 0.3,
        alpha: float = 0.1,
        gamma: float = 1.0,
        n_components: int = 300,
        max_exact: int = 6000,
        coverage: float = 0.9,
        cv: Any = 5,
    ) -> None:
        self.label_width = label_width
        self.alpha = alpha
        self.gamma = gamma
        self.n_components = n_components
        self.max_exact = max_exact
        self.coverage = coverage
        self.cv = cv

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn to predict the soft labels, and calibrate the intervals.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            Angles, on a grid or not, in any unit.
        groups : array-like of shape (n_samples,), default=None
            The person in each sample. It affects only the intervals.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        features, labels = validate_data(
            self, X, y, dtype=FLOATS, multi_output=True, ensure_min_samples=2
        )
        check_consistent_length(features, groups)
        labels = check_array(labels, ensure_2d=False, dtype=np.float64, input_name="y")
        self._angle_shape = labels.shape[1:]
        angles = labels.reshape(len(labels), -1)
        self._low, self._high = angles.min(axis=0), angles.max(axis=0)
        widths = self.label_width * np.where(
            self._high > self._low, angles.std(axis=0), 1
        )
        self._widths = widths
        margins = _GRID_MARGIN * widths
        self._grids = np.linspace(
            self._low - margins, self._high + margins, _GRID_POINTS
        ).T
        self.grid_ = self._grids.reshape(*self._angle_shape, -1)

        Z = self._fit_subspace(features)
        targets = np.hstack(
            [
                soft_labels(column / width, grid / width, Z.dtype)
                for column, grid, width in zip(
                    angles.T, self._grids, widths, strict=True
                )
            ]
        )
        if groups is None or not encode_labels(groups).any():  # or only one person
            groups = look_alike_groups(features, angles)
        folds = inner_folds(self.cv, Z, angles, groups)
        self._calibrate(Z, targets, angles, folds)
        self._model = self._fit_model(Z, angles / widths, targets)
        return self

    def predict(self, X: ArrayLike, return_interval: bool = False) -> Any:
        """Predict the angles, which stay within the range seen in ``fit``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        return_interval : bool, default=False
            Also return bounds. For a sample unlike the training set, they open up
            to the whole range.

        Returns
        -------
        angles : ndarray of shape (n_samples,) or (n_samples, n_angles)
            The median of each distribution.
        bounds : ndarray of shape (n_samples, 2) or (n_samples, n_angles, 2)
            (low, high) on the last axis. Only if ``return_interval`` is True.
        """
        Z = self._embed(X)
        estimate = self._estimate(self._model, Z)
        angles = estimate.median.reshape(-1, *self._angle_shape)
        if not return_interval:
            return angles
        return angles, self._bounds(estimate).reshape(*angles.shape, 2)

    def predict_distribution(self, X: ArrayLike) -> Array:
        """Predict each angle's distribution over ``grid_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.

        Returns
        -------
        distribution : ndarray of shape (n_samples[, n_angles], n_values)
            Sums to 1 along the last axis.
        """
        Z = self._embed(X)
        return to_distribution(self._model.predict(Z)[0].reshape(-1, *self.grid_.shape))

    def _estimate(self, model: KernelModel, Z: Array) -> _Estimate:
        scores, nearest = model.predict(Z)
        scores = scores.reshape(len(Z), *self._grids.shape)
        distribution = to_distribution(scores)
        # Each value of the grid stands for a bin, filled evenly.
        below = distribution.cumsum(axis=2) - distribution
        share_of_lower_half = ((0.5 - below) / distribution).clip(0, 1)
        gaps = self._grids[:, 1] - self._grids[:, 0]
        median = self._grids[:, 0] + gaps * (share_of_lower_half.sum(axis=2) - 0.5)
        spread = (distribution * np.abs(self._grids - median[..., None])).sum(axis=2)
        # The widths stand for noise in the labels, which no model can see.
        spread += self._widths
        familiarity = np.column_stack([scores.max(axis=2).mean(axis=1), nearest])
        return _Estimate(median.clip(self._low, self._high), spread, familiarity)

    def _calibrate(
        self, Z: Array, targets: Array, angles: Array, folds: list[tuple[Array, Array]]
    ) -> None:
        """Find the multiple of the spread that covers the errors on held-out folds."""
        ratios, familiarity = [], []
        for train, test in folds:
            if len(Z) <= self.max_exact:
                train = train[spread_indices(len(train), _MAX_CALIBRATION_TRAIN)]
            test = test[spread_indices(len(test), _ENOUGH_HELD_OUT)]
            model = self._fit_model(
                Z[train], angles[train] / self._widths, targets[train]
            )
            estimate = self._estimate(model, Z[test])
            ratios.append(np.abs(estimate.median - angles[test]) / estimate.spread)
            familiarity.append(estimate.familiarity)
            if sum(map(len, ratios)) >= _ENOUGH_HELD_OUT:
                break
        self._reach = np.quantile(np.concatenate(ratios), self.coverage, axis=0)
        self._familiar = np.quantile(
            np.concatenate(familiarity), _UNFAMILIAR_SHARE, axis=0
        )

    def _bounds(self, estimate: _Estimate) -> Array:
        shortfall = 1 - estimate.familiarity / np.maximum(self._familiar, 1e-6)
        novelty = (shortfall.max(axis=1, keepdims=True) / _FULL_SHORTFALL).clip(0, 1)
        reach = self._reach * estimate.spread + novelty * (self._high - self._low)
        bounds = estimate.median - reach, estimate.median + reach
        return np.stack(
            [bound.clip(self._low, self._high) for bound in bounds], axis=-1
        )
