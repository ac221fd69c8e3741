"""A principal subspace, ridge regression and the Gaussian kernel.

This uses NumPy alone. scikit-learn's PCA and Ridge also call SciPy's own BLAS, whose
waiting threads then fight NumPy's for the cores; the benchmark section ``solvers``
shows the cost.
"""

import numpy as np

from skpose._utils._sklearn import chunk_slices
from skpose._utils._typing import Array

MAX_SUBSPACE_SAMPLES = 2000
# As many as a frame of a video has faces. For more, BLAS is faster all the same.
_FEW_ROWS = 4


def fixed_subsample(n_samples: int, at_most: int) -> Array:
    """Return up to ``at_most`` shuffled row numbers, the same ones on every call.

    A subsample only saves time, so it takes no ``random_state``: estimators that have
    no other randomness stay deterministic.
    """
    return np.random.default_rng(0).permutation(n_samples)[:at_most]


def principal_subspace(
    X: Array, n_components: int, rows: Array | None = None
) -> tuple[Array, Array]:
    """Return the mean and an orthonormal basis that holds most of the variance.

    This is the first half of randomized PCA, with one power iteration. Its second half
    only turns the basis within the subspace, which changes no distance. It looks at a
    subsample of ``X``, or of its given ``rows``.
    """
    rows = np.arange(len(X)) if rows is None else rows
    sample = X[rows[fixed_subsample(len(rows), MAX_SUBSPACE_SAMPLES)]]
    mean = sample.mean(axis=0, dtype=np.float64).astype(X.dtype)
    if X.shape[1] <= n_components:
        return mean, np.eye(X.shape[1], dtype=X.dtype)
    sample -= mean
    sample /= np.abs(sample).max() or 1
    shape = len(sample), min(n_components, len(sample))
    mixtures = np.random.default_rng(0).standard_normal(shape, sample.dtype)
    return mean, np.linalg.qr(sample.T @ (sample @ (sample.T @ mixtures)))[0]


def ridge(X: Array, targets: Array, alpha: float) -> Array:
    """Return the coefficients of ridge regression without an intercept."""
    gram = X.T @ X + alpha * np.eye(X.shape[1])
    return np.linalg.solve(gram, X.T @ targets)


def product(A: Array, B: Array) -> Array:
    """Return ``A @ B``, without BLAS for a few rows.

    BLAS would wake its threads, which then spin and slow the networks in OpenCV.
    """
    return np.einsum("ij,jk->ik", A, B) if len(A) <= _FEW_ROWS else A @ B


def project(X: Array, mean: Array, basis: Array) -> Array:
    """Return ``(X - mean) @ basis`` without a copy of ``X``."""
    blocks = chunk_slices(len(X), 256)
    return np.concatenate([product(X[rows] - mean, basis) for rows in blocks])


def gaussian_kernel(A: Array, B: Array, b_norms: Array | None = None) -> Array:
    """Return exp(-|a - b|^2 / 2) for centred rows, in a single array."""
    if b_norms is None:
        b_norms = np.einsum("ij,ij->i", B, B)
    kernel = product(A, B.T)
    kernel -= np.einsum("ij,ij->i", A, A)[:, None] / 2
    kernel -= b_norms / 2
    # Far smaller values would be subnormal, which slows every product with them.
    return np.exp(kernel.clip(-20, 0, out=kernel), out=kernel)


def eigh_descending(matrix: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of a symmetric matrix, largest first, and its vectors."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]
