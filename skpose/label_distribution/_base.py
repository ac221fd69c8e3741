"""The core of both estimators: features in, a distribution over a grid out."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from skpose._labels import subsample, thinned_rows
from skpose._utils._linalg import MAX_SUBSPACE_SAMPLES, principal_subspace, project
from skpose._utils._saving import Versioned
from skpose._utils._sklearn import Interval, check_sample_weight
from skpose._utils._typing import Array
from skpose.label_distribution._kernel_ridge import KernelModel, fit_kernel_ridge
from skpose.label_distribution._residuals import label_residuals

FLOATS = [np.float64, np.float32]
_POSITIVE = Interval(Real, 0, None, closed="neither")
# The kernel's metric is learnt from at most this many, which bounds its memory.
_MAX_METRIC_SAMPLES = 10_000


class LabelDistribution(Versioned):
    """Kernel ridge from features to Gaussian soft labels."""

    _parameter_constraints: dict[str, list[Any]] = {
        "label_width": [_POSITIVE],
        "alpha": [_POSITIVE],
        "gamma": [_POSITIVE],
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "max_exact": [Interval(Integral, 1, None, closed="left")],
    }
    _helpers: dict[str, Any] = {"_model": KernelModel}

    label_width: float
    alpha: float
    gamma: float
    n_components: int
    max_exact: int

    def _fit_subspace(self, X: Array, weights: Array) -> Array:
        """Learn the principal subspace, and return ``X`` in it, at unit scale."""
        rows = thinned_rows(weights, MAX_SUBSPACE_SAMPLES)
        self._mean, basis = principal_subspace(X, self.n_components, rows)
        Z = project(X, self._mean, basis)
        unit = np.ptp(Z, axis=0).max() or 1
        self._basis = basis / unit
        Z /= unit
        return Z

    def _fit_model(
        self, Z: Array, positions: Array, targets: Array, weights: Array
    ) -> KernelModel:
        """``positions`` holds the labels in units of their soft labels' width."""
        rows, own = subsample(np.arange(len(Z)), weights, _MAX_METRIC_SAMPLES)
        sample, shares = Z[rows], (own / own.sum()).astype(Z.dtype)
        # Directions in which samples with the same label differ count for less.
        residuals = label_residuals(sample, positions[rows] / 2, own)
        residuals *= np.sqrt(shares[:, None])
        covariance = residuals.T @ residuals
        covariance.flat[:: Z.shape[1] + 1] += covariance.diagonal().mean() + 1e-9
        metric = np.linalg.inv(np.linalg.cholesky(covariance)).T
        points = (sample - shares @ sample) @ metric
        mean_squared_distance = 2 * shares @ np.einsum("ij,ij->i", points, points)
        metric *= np.sqrt(2 * self.gamma / max(mean_squared_distance, 1e-6))
        return fit_kernel_ridge(Z, targets, weights, metric, self.alpha, self.max_exact)

    def _check_features(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)

    def _embed(self, X: Array) -> Array:
        return project(X, self._mean, self._basis)


def check_weights(sample_weight: ArrayLike | None, X: Array) -> tuple[Array, Any]:
    """Return the weights above 0, and an index of their rows."""
    weights = check_sample_weight(
        sample_weight, X, dtype=np.float64, ensure_non_negative=True
    )
    if not weights.any():
        raise ValueError("Every sample_weight is zero. Give some samples a weight.")
    # A slice, where it will do, spares a copy of X.
    rows = slice(None) if weights.all() else weights > 0
    # Weights such as w / w.sum() say how the samples compare, not how few they are.
    return weights[rows] / min(weights[rows].mean(), 1), rows


def soft_labels(positions: Array, grid: Array, dtype: Any) -> Array:
    """Return exp(-d^2 / 2) from each position to each value of the grid."""
    distances = (positions[:, None] - grid).astype(dtype)
    return np.exp(-np.minimum(distances**2, 40) / 2)


def to_distribution(scores: Array, likelihood: Any = 1) -> Array:
    """Normalise the last axis. Squaring mutes the ripples that ridge leaves."""
    weights = (np.maximum(scores, 0, dtype=np.float64) ** 2 + 1e-12) * likelihood
    return weights / weights.sum(axis=-1, keepdims=True)
