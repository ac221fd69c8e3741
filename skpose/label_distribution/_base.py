"""The core of both estimators: features in, a distribution over a grid out."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from skpose._sklearn import Interval
from skpose._subspace import label_residuals, principal_subspace, project
from skpose._typing import Array
from skpose.label_distribution._kernel_ridge import KernelModel, fit_kernel_ridge

FLOATS = [np.float64, np.float32]
_POSITIVE = Interval(Real, 0, None, closed="neither")


class LabelDistribution(BaseEstimator):
    """Kernel ridge from features to Gaussian soft labels."""

    _parameter_constraints: dict[str, list[Any]] = {
        "label_width": [_POSITIVE],
        "alpha": [_POSITIVE],
        "gamma": [_POSITIVE],
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "max_exact": [Interval(Integral, 1, None, closed="left")],
    }

    label_width: float
    alpha: float
    gamma: float
    n_components: int
    max_exact: int

    def _fit_subspace(self, X: Array) -> Array:
        """Learn the principal subspace, and return ``X`` in it, at unit scale."""
        self._mean, basis = principal_subspace(X, self.n_components)
        Z = project(X, self._mean, basis)
        unit = np.abs(Z).max() or 1
        self._basis = basis / unit
        return Z / unit

    def _fit_model(self, Z: Array, positions: Array, targets: Array) -> KernelModel:
        """``positions`` holds the labels in units of their soft labels' width."""
        # Directions in which samples with the same label differ count for less.
        residuals = label_residuals(Z, positions / 2)
        variances, axes = np.linalg.eigh((residuals.T @ residuals).astype(np.float64))
        metric = (axes / np.sqrt(variances + variances.mean() + 1e-6)).astype(Z.dtype)
        mean_squared_distance = 2 * (Z @ metric).var(axis=0, dtype=np.float64).sum()
        metric *= np.sqrt(2 * self.gamma / max(mean_squared_distance, 1e-6))
        return fit_kernel_ridge(Z, targets, metric, self.alpha, self.max_exact)

    def _embed(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "_model")
        features = validate_data(self, X, dtype=FLOATS, reset=False)
        return project(features, self._mean, self._basis)


def soft_labels(positions: Array, grid: Array, dtype: Any) -> Array:
    """Return exp(-d^2 / 2) from each position to each value of the grid."""
    distances = (positions[:, None] - grid).astype(dtype)
    return np.exp(-np.minimum(distances**2, 40) / 2)


def to_distribution(scores: Array) -> Array:
    """Normalise the last axis. Squaring mutes the ripples that ridge leaves."""
    weights = np.maximum(scores, 0, dtype=np.float64) ** 2 + 1e-12
    return weights / weights.sum(axis=-1, keepdims=True)
