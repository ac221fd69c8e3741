"""Angles and intervals from a predicted distribution."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, validate_data

from skpose._labels import (
    PERIOD,
    AngleRegressorMixin,
    Circles,
    balanced_weights,
    check_angles,
    column_names,
    inner_folds,
    subsample,
    thinned_rows,
)
from skpose._utils._sklearn import Interval, checked_fit
from skpose._utils._typing import Array
from skpose.label_distribution._base import (
    FLOATS,
    LabelDistribution,
    check_weights,
    soft_labels,
    to_distribution,
)
from skpose.label_distribution._calibration import (
    Estimate,
    FeatureRanges,
    HeldOut,
    Intervals,
)
from skpose.label_distribution._guide import Guide
from skpose.label_distribution._kernel_ridge import KernelModel
from skpose.label_distribution._people import calibration_groups
from skpose.label_distribution._residuals import label_residuals

# The number of angles over which a distribution is given.
_GRID_POINTS = 48
# The grid passes the labels by this many widths, or the ends would be pulled inwards.
_GRID_MARGIN = 2
# Limits on the samples that the inner folds and the guide use, which bound their time.
_MAX_CALIBRATION_TRAIN = 1000
_MAX_CALIBRATION_TEST = 2500
_MAX_GUIDE_TRAIN = 600
# Of the first guess's errors that the pose does not explain, the kernel leaves out this
# share as the training people's own. Chosen on Pointing'04 and QMUL together.
_PERSONAL_SHARE = 0.7


class LabelDistributionRegressor(AngleRegressorMixin, LabelDistribution):
    """Predict a distribution over each angle, and answer with its median.

    Each label becomes a Gaussian over a grid, which kernel ridge learns to predict.
    Unlike plain regression, a face that resembles both profiles is not called
    frontal. Crowded poses are weighted down. skpose adds a first guess and calibrated
    intervals to this, and each can be switched off. See :ref:`pose-pipeline`.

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
    first_guess : bool, default=True
        Let a feature that follows an angle closely, such as another model's answer,
        give a first guess. Far fewer labels are then needed.
    calibrate : bool, default=True
        Scale the intervals on held-out people. Otherwise they are the middle of each
        distribution as it is, and ``fit`` is faster. The angles are the same.
    coverage : float, default=0.9
        Share of new people's angles that the intervals should hold on average.
    cv : int, splitter or iterable of splits, default=5
        Folds that calibrate the intervals. An integer means ``GroupKFold`` over
        ``groups``. Without them, or if they have only a few samples each, the folds
        are clusters of samples that look alike.
    period : float or "auto", default="auto"
        A whole turn in the labels' unit. "auto" is 2 pi if they are fractions that all
        lie within that, and otherwise 360.

    Attributes
    ----------
    grid_ : ndarray of shape (n_values,) or (n_angles, n_values)
        The angles over which ``predict_distribution`` is given. It rises steadily,
        even where the labels wrap round.

    References
    ----------
    X. Geng and Y. Xia, "Head pose estimation based on multivariate label
    distribution", CVPR 2014.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose import LabelDistributionRegressor
    >>> yaw = np.linspace(-90, 90, 200)
    >>> X = np.column_stack([np.sin(np.radians(yaw)), np.cos(np.radians(yaw))])
    >>> LabelDistributionRegressor().fit(X, yaw).predict([[0.5, 0.866]]).round(-1)
    array([30.])
    """

    _parameter_constraints = {
        **LabelDistribution._parameter_constraints,
        "first_guess": ["boolean"],
        "calibrate": ["boolean"],
        "coverage": [Interval(Real, 0, 1, closed="neither")],
        "cv": ["cv_object"],
        "period": PERIOD,
    }
    _helpers = {"_guide": Guide, "_intervals": Intervals, "_ranges": FeatureRanges}
    __metadata_request__fit = {"groups": True, "sample_weight": True}
    __metadata_request__predict = {"return_interval": True, "return_distribution": True}

    def __init__(
        self,
        *,
        label_width: float = 0.3,
        alpha: float = 0.1,
        gamma: float = 1.0,
        n_components: int = 300,
        max_exact: int = 6000,
        first_guess: bool = True,
        calibrate: bool = True,
        coverage: float = 0.9,
        cv: Any = 5,
        period: float | str = "auto",
    ) -> None:
        self.label_width = label_width
        self.alpha = alpha
        self.gamma = gamma
        self.n_components = n_components
        self.max_exact = max_exact
        self.first_guess = first_guess
        self.calibrate = calibrate
        self.coverage = coverage
        self.cv = cv
        self.period = period

    @checked_fit
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn to predict the soft labels, and calibrate the intervals.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            Angles in degrees or radians, on a grid or not. They may wrap round, as
            from 359 to 0.
        groups : array-like of shape (n_samples,), default=None
            The person in each sample. It affects only the intervals.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each sample counts; 2 is like a sample that is there twice.
            Weights whose mean is below 1 are scaled up to that.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        features = validate_data(self, X, dtype=FLOATS, ensure_min_samples=2)
        labels = check_angles(y, self, self.period, column_names(y))
        check_consistent_length(features, labels, groups)
        weights, rows = check_weights(sample_weight, features)
        self._angle_shape = labels.shape[1:]
        self._angle_names = column_names(y)
        self._circles = Circles.of(labels[rows], self.period, column_names(y))
        angles = self._circles.unwrap(labels.reshape(len(labels), -1))
        weights = balanced_weights(angles[rows], weights)
        if self.calibrate:
            folds = self._folds(features, angles, groups, rows, weights)
        features, angles = features[rows], angles[rows]
        self._fit_grids(angles, weights)
        Z = self._fit_subspace(features, weights)
        self._intervals, self._coverage = None, self.coverage
        if self.calibrate:
            self._intervals = self._calibrate(features, Z, angles, weights, folds)
        self._guide, self._model, self._ranges = self._fit_parts(
            features, Z, angles, weights
        )
        return self

    def predict(
        self,
        X: ArrayLike,
        return_interval: bool = False,
        return_distribution: bool = False,
    ) -> Any:
        """Predict the angles, which stay within the range seen in ``fit``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        return_interval : bool, default=False
            Also return bounds. For a sample unlike the training set, they open up
            to the whole range, and for one at an end of the range, beyond it.
        return_distribution : bool, default=False
            Also return what :meth:`predict_distribution` does. Unlike that method,
            this argument passes through a ``Pipeline``.

        Returns
        -------
        angles : ndarray of shape (n_samples,) or (n_samples, n_angles)
            The median of each distribution.
        bounds : ndarray of shape (n_samples, 2) or (n_samples, n_angles, 2)
            (low, high) on the last axis. They always enclose the answer, so round an
            answer of 359 they may be 350 and 368. Only with ``return_interval``.
        distribution : ndarray of shape (n_samples[, n_angles], n_values)
            Only with ``return_distribution``.
        """
        features = self._check_features(X)
        estimate = self._estimate(
            self._guide, self._model, features, self._embed(features)
        )
        angles = self._circles.wrap(estimate.median)
        shape = len(angles), *self._angle_shape
        results = [angles.reshape(shape)]
        if return_interval:
            bounds = self._bounds(estimate, features)
            bounds += (angles - estimate.median)[..., None]
            results.append(bounds.reshape(*shape, 2))
        if return_distribution:
            results.append(estimate.distribution.reshape(*shape, -1))
        return tuple(results) if len(results) > 1 else results[0]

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
        return self.predict(X, return_distribution=True)[1]

    def _folds(
        self, X: Array, angles: Array, groups: Any, rows: Any, weights: Array
    ) -> list[list[Array]]:
        """Split the ``rows`` that have weights, and number them among themselves."""
        numbers = np.full(len(X), -1)
        numbers[rows] = range(len(weights))
        if isinstance(self.cv, Integral):
            groups = None if groups is None else np.asarray(groups)[rows]
            X, angles, numbers = X[rows], angles[rows], numbers[rows]
            groups = calibration_groups(X, angles, weights, groups)
        elif groups is None:
            groups = calibration_groups(X, angles, np.ones(len(X)), None)
        return [
            [numbers[part][numbers[part] >= 0] for part in fold]
            for fold in inner_folds(self.cv, X, angles, groups)
        ]

    def _fit_grids(self, angles: Array, weights: Array) -> None:
        self._seen = low, high = np.array([angles.min(axis=0), angles.max(axis=0)])
        centred = angles - np.average(angles, axis=0, weights=weights)
        deviations = np.sqrt(np.average(centred**2, axis=0, weights=weights))
        self._widths = self.label_width * np.where(high > low, deviations, 1)
        margins = _GRID_MARGIN * self._widths
        self._grids = np.linspace(low - margins, high + margins, _GRID_POINTS).T
        self.grid_ = self._grids.reshape(*self._angle_shape, -1)

    def _fit_parts(
        self, X: Array, Z: Array, angles: Array, weights: Array
    ) -> tuple[Guide, KernelModel, FeatureRanges]:
        """The kernel's targets are the soft labels, then the guide's residuals."""
        sample, shares = subsample(np.arange(len(X)), weights, _MAX_GUIDE_TRAIN)
        if self.first_guess:
            guide = Guide.fit(X[sample], angles[sample], shares, weights.sum())
        else:
            guide = Guide.without_effect(self._seen.mean(axis=0))
        positions = angles / self._widths
        targets = [
            soft_labels(column, grid, Z.dtype)
            for column, grid in zip(
                positions.T, self._grids / self._widths[:, None], strict=True
            )
        ]
        misses = angles - guide.guess(X)
        misses -= _PERSONAL_SHARE * label_residuals(misses, positions / 4, weights)
        targets.append(misses.astype(Z.dtype))
        model = self._fit_model(Z, positions, np.hstack(targets), weights)
        return guide, model, FeatureRanges.of(X[sample])

    def _estimate(
        self, guide: Guide, model: KernelModel, X: Array, Z: Array
    ) -> Estimate:
        outputs, nearest = model.predict(Z)
        scores, corrections = np.split(outputs, [self._grids.size], axis=1)
        scores = scores.reshape(len(Z), *self._grids.shape)
        guess = guide.guess(X)
        likelihood = guide.likelihood(guess + corrections, self._grids)
        distribution = to_distribution(scores, likelihood)
        median = self._quantile(distribution, 0.5)
        # The spread is that of the kernel's scores alone, which the guide would narrow.
        distances = np.abs(self._grids - median[..., None])
        spread = (to_distribution(scores) * distances).sum(axis=2)
        # The widths stand for noise in the labels, which no model can see.
        spread += self._widths
        familiarity = np.column_stack([scores.max(axis=2).mean(axis=1), nearest])
        guessed = np.array([guess - guide.errors, guess + guide.errors])
        return Estimate(
            distribution, median.clip(*self._seen), guessed, spread, familiarity
        )

    def _quantile(self, distribution: Array, share: float) -> Array:
        """Each value of the grid stands for a bin, filled evenly."""
        below = distribution.cumsum(axis=2) - distribution
        n_bins = ((share - below) / distribution).clip(0, 1).sum(axis=2)
        gaps = self._grids[:, 1] - self._grids[:, 0]
        return self._grids[:, 0] + gaps * (n_bins - 0.5)

    def _bounds(self, estimate: Estimate, X: Array) -> Array:
        if self._intervals is not None:
            familiarity = np.c_[estimate.familiarity, self._ranges.typicality(X)]
            return self._intervals.bounds(estimate, familiarity, self._widths)
        low, high = (
            self._quantile(estimate.distribution, (1 + sign * self._coverage) / 2)
            for sign in (-1, 1)
        )
        return np.dstack(
            [np.minimum(low, estimate.median), np.maximum(high, estimate.median)]
        )

    def _calibrate(
        self, X: Array, Z: Array, angles: Array, weights: Array, folds: list[Any]
    ) -> Intervals:
        """Measure the errors on held-out folds."""
        results = []
        tested = thinned_rows(weights, _MAX_CALIBRATION_TEST)
        folds = [(train, np.intersect1d(test, tested)) for train, test in folds]
        folds = [fold for fold in folds if min(map(len, fold))]
        # With nothing to hold out, a few training samples have to do.
        for train, test in folds or [(tested[:20], tested[:20])]:
            train, shares = subsample(train, weights[train], _MAX_CALIBRATION_TRAIN)
            guide, model, ranges = self._fit_parts(
                X[train], Z[train], angles[train], shares
            )
            estimate = self._estimate(guide, model, X[test], _within(Z[train], Z[test]))
            errors = estimate.median - angles[test]
            familiarity = np.c_[estimate.familiarity, ranges.typicality(X[test])]
            results.append(HeldOut(errors, estimate.spread, familiarity))
        turns = self._circles.turns
        return Intervals.calibrate(results, self.coverage, self._seen, turns)


def _within(train: Array, test: Array) -> Array:
    """Drop what ``train`` does not span, as the subspace of a whole fit would."""
    if len(train) > train.shape[1]:
        return test
    mean = train.mean(axis=0)
    basis = np.linalg.qr((train[1:] - mean).T)[0]
    return mean + (test - mean) @ basis @ basis.T
