"""Gaussian kernel ridge regression, exact or low-rank.

scikit-learn's ``KernelRidge`` and ``Nystroem`` give the same. The benchmark section
``solvers`` shows what these few lines save in time and memory.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from skpose._labels import thinned_rows
from skpose._utils._linalg import gaussian_kernel, product
from skpose._utils._sklearn import chunk_slices
from skpose._utils._typing import Array

# Below this size, waking SciPy's own BLAS threads costs more than its Cholesky saves.
_MIN_FOR_CHOLESKY = 2000


class KernelModel(NamedTuple):
    """f(z) = intercept + sum of weights[i] exp(-|u - centers[i]|^2 / 2).

    Here u = (z - origin) @ metric.
    """

    origin: Array
    metric: Array
    centers: Array
    center_norms: Array
    weights: Array
    intercept: Array

    def predict(self, Z: Array) -> tuple[Array, Array]:
        """Return the outputs, and each row's similarity to its nearest centre."""
        outputs, nearest = [], []
        for rows in chunk_slices(len(Z), 256):
            points = product(Z[rows] - self.origin, self.metric)
            kernel = gaussian_kernel(points, self.centers, self.center_norms)
            outputs.append(product(kernel, self.weights) + self.intercept)
            nearest.append(kernel.max(axis=1))
        return np.concatenate(outputs), np.concatenate(nearest)


def fit_kernel_ridge(
    Z: Array,
    targets: Array,
    weights: Array,
    metric: Array,
    alpha: float,
    max_exact: int,
) -> KernelModel:
    """Solve exactly up to ``max_exact`` samples, and beyond that in linear time."""
    origin = (weights / weights.sum()).astype(Z.dtype) @ Z
    Z = (Z - origin) @ metric
    intercept = np.average(targets, axis=0, weights=weights).astype(Z.dtype)
    targets = targets - intercept
    if len(Z) <= max_exact:
        centers, system, right = Z, gaussian_kernel(Z, Z.copy()), targets
        # float32 kernels carry rounding errors that a tiny ridge would not outweigh.
        least = 10 * len(Z) * np.finfo(Z.dtype).eps
        system.flat[:: len(Z) + 1] += (alpha / weights).clip(least, 1e12)
    else:
        centers = Z[thinned_rows(weights, max(max_exact // 2, 1))]
        system, right = _normal_equations(Z, targets, weights, centers, alpha)
    if len(system) < _MIN_FOR_CHOLESKY:
        solution = np.linalg.solve(system, right)
    else:
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        solution = cho_solve(factor, right, check_finite=False)
    norms = np.einsum("ij,ij->i", centers, centers)
    return KernelModel(
        origin, metric, centers, norms, solution.astype(Z.dtype), intercept
    )


def _normal_equations(
    Z: Array, targets: Array, weights: Array, centers: Array, alpha: float
) -> tuple[Array, Array]:
    """The Nyström form: (K_nm^T W K_nm + alpha K_mm) w = K_nm^T W t, in blocks."""
    wide_centers = centers.astype(np.float64)
    system = alpha * gaussian_kernel(wide_centers, wide_centers)
    right = np.zeros((len(centers), targets.shape[1]))
    for rows in chunk_slices(len(Z), 2048):
        roots = np.sqrt(weights[rows, None])
        # Squaring the kernel squares its condition number, which float32 cannot hold.
        kernel = np.multiply(gaussian_kernel(Z[rows], centers), roots, dtype=np.float64)
        system += kernel.T @ kernel
        right += kernel.T @ (roots * targets[rows])
    system.flat[:: len(centers) + 1] += 1e-10 * np.trace(system) / len(centers)
    return system, right
