"""Split features into what the labels explain and what they do not."""

import numpy as np
from sklearn.utils.extmath import randomized_range_finder

from skpose._threads import one_blas_thread
from skpose._typing import Array

_MAX_SAMPLES = 2000
_MAX_LABEL_CENTERS = 100
_LOOK_ALIKE_COMPONENTS = 60
_BLOCK_ROWS = 2048


def spread_indices(n_samples: int, at_most: int) -> Array:
    """Return up to ``at_most`` row numbers in a fixed pseudo-random order."""
    return np.random.default_rng(0).permutation(n_samples)[:at_most]


def blocks(n_samples: int, length: int = _BLOCK_ROWS) -> list[slice]:
    """Cut rows into slices, so that temporary arrays stay small."""
    return [slice(start, start + length) for start in range(0, n_samples, length)]


def principal_subspace(X: Array, n_components: int) -> tuple[Array, Array]:
    """Return the mean and an orthonormal basis that holds most of the variance."""
    sample = X[spread_indices(len(X), _MAX_SAMPLES)]
    mean = sample.mean(axis=0, dtype=np.float64).astype(X.dtype)
    if X.shape[1] <= n_components:
        return mean, np.eye(X.shape[1], dtype=X.dtype)
    sample -= mean
    sample /= np.abs(sample).max() or 1
    # SciPy has its own BLAS threads, which would fight NumPy's for the cores.
    with one_blas_thread:
        basis = randomized_range_finder(
            sample.T,
            size=min(n_components, len(sample)),
            n_iter=1,
            power_iteration_normalizer="none",
            random_state=0,
        )
    return mean, basis


def project(X: Array, mean: Array, basis: Array) -> Array:
    """Return ``(X - mean) @ basis`` without a copy of ``X``."""
    return np.concatenate([(X[rows] - mean) @ basis for rows in blocks(len(X), 256)])


def gaussian_kernel(A: Array, B: Array, b_norms: Array | None = None) -> Array:
    """Return exp(-|a - b|^2 / 2) for centred rows, in a single array."""
    if b_norms is None:
        b_norms = np.einsum("ij,ij->i", B, B)
    kernel = A @ B.T
    kernel -= np.einsum("ij,ij->i", A, A)[:, None] / 2
    kernel -= b_norms / 2
    # Far smaller values would be subnormal, which slows every product with them.
    return np.exp(kernel.clip(-20, 0, out=kernel), out=kernel)


def label_residuals(Z: Array, positions: Array) -> Array:
    """Return what is left of ``Z`` after a smooth fit on the labels.

    For images, that is the person, the light and the background. ``positions`` holds
    the labels in units of the distance over which features may change.
    """
    centers = _far_apart(positions, min(_MAX_LABEL_CENTERS, len(Z) // 4 + 1))
    origin = centers.mean(axis=0)
    design = gaussian_kernel(positions - origin, centers - origin)
    gram = design.T @ design + 0.01 * np.eye(len(centers))
    design = design.astype(Z.dtype)
    return Z - design @ np.linalg.solve(gram, design.T @ Z).astype(Z.dtype)


def _far_apart(points: Array, at_most: int) -> Array:
    """Pick rows one by one, each the farthest from those before it."""
    points = np.unique(points[spread_indices(len(points), _MAX_SAMPLES)], axis=0)
    distances = ((points - points.mean(axis=0)) ** 2).sum(axis=1)
    chosen = [distances.argmax()]
    distances[:] = np.inf
    while len(chosen) < min(at_most, len(points)):
        distances = np.minimum(
            distances, ((points - points[chosen[-1]]) ** 2).sum(axis=1)
        )
        chosen.append(distances.argmax())
    return points[chosen]


def look_alike_groups(X: Array, y: Array, n_groups: int = 10) -> Array:
    """Cluster samples by what their labels do not explain: a stand-in for people."""
    # Importing the clusterers is slow, and only this needs one.
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.spatial.distance import pdist

    labels = y.reshape(len(y), -1).astype(np.float64)
    spread = labels.std(axis=0)
    positions = 2 * labels / np.where(spread > 0, spread, 1)
    residuals = label_residuals(
        project(X, *principal_subspace(X, _LOOK_ALIKE_COMPONENTS)), positions
    )
    residuals = residuals.astype(np.float64)
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-30
    sample = residuals[spread_indices(len(X), 1000)]
    clusters = fcluster(ward(pdist(sample)), n_groups, "maxclust")
    nearest = [(residuals[rows] @ sample.T).argmax(axis=1) for rows in blocks(len(X))]
    groups = clusters[np.concatenate(nearest)]
    # Identical samples form one cluster, but folds need two.
    return groups if np.ptp(groups) else np.arange(len(X)) % n_groups
