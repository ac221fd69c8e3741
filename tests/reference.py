"""The methods written plainly, as the papers state them, for tests and benchmarks."""

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, TransformerMixin


def squared_distances(X):
    norms = (X**2).sum(axis=1)
    return np.maximum(norms[:, None] + norms - 2 * X @ X.T, 0)


def laplacian_scatter(X, W):
    return X.T @ (np.diag(W.sum(axis=1)) - W) @ X


def adaptive_lde_scatters(X, y, similarity="heat"):
    """Equations 1 to 11."""
    X = X - X.mean(axis=0)
    if similarity == "heat":
        distances = squared_distances(X)
        sim = np.exp(-distances / distances.mean())
    else:
        units = X / np.linalg.norm(X, axis=1, keepdims=True)
        sim = (1 + units @ units.T) / 2
    neighbor = sim > sim.mean(axis=1, keepdims=True)
    neighbor = neighbor | neighbor.T
    same = y[:, None] == y
    W_w = np.where(neighbor & same, sim, 0.0)
    W_b = np.where(neighbor & ~same, 1.0, 0.0)
    return laplacian_scatter(X, W_b), laplacian_scatter(X, W_w)


def solve(between, within):
    """Equation 13: eigenvalues and components, largest first."""
    values, vectors = eigh(between, within)
    return values[::-1], vectors[:, ::-1].T


def nearest_mask(distances, candidates, k):
    """Mark each row's k nearest candidates, never the sample itself."""
    masked = np.where(
        candidates & ~np.eye(len(distances), dtype=bool), distances, np.inf
    )
    mask = np.zeros(masked.shape, bool)
    np.put_along_axis(mask, masked.argsort(axis=1)[:, :k], True, axis=1)
    return mask & np.isfinite(masked)


def lde_scatters(X, y, k1, k2):
    X = X - X.mean(axis=0)
    distances = squared_distances(X)
    heat = np.exp(-distances / distances.mean())
    same = y[:, None] == y
    masks = nearest_mask(distances, ~same, k2), nearest_mask(distances, same, k1)
    return [laplacian_scatter(X, heat * (mask | mask.T)) for mask in masks]


class DenseLDE(TransformerMixin, BaseEstimator):
    def __init__(self, n_components=2, k1=5, k2=5):
        self.n_components = n_components
        self.k1 = k1
        self.k2 = k2

    def fit(self, X, y):
        _, components = solve(*lde_scatters(X, y, self.k1, self.k2))
        self.components_ = components[: self.n_components]
        return self

    def transform(self, X):
        return X @ self.components_.T
