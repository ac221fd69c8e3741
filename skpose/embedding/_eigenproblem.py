"""Regularise and solve the generalised eigenproblem of two scatter matrices."""

import numpy as np
from scipy.optimize import brentq

from skpose._utils._linalg import eigh_descending
from skpose._utils._typing import Array
from skpose.embedding._samples import Samples

# With this many samples per dimension, "auto" trusts the scatter halfway. Chosen on the
# tables of the benchmark section ``regularization``.
_SAMPLES_PER_DIMENSION = 2.5
# Below this share of a scatter's trace, an eigenvalue may be rounding error.
_ROUNDING = 1e-12


def regularize(within: Array, samples: Samples, regularization: float | str) -> Array:
    """Add a ridge: the one that ``shrinkage_ridge`` finds, or mean eigenvalues."""
    trace, total = float(np.trace(within)), float(samples.total_scatter.sum())
    noise = _ROUNDING * max(trace, total)
    if regularization == "auto":
        spectrum = np.linalg.eigvalsh(within).clip(0)
        ridge = shrinkage_ridge(spectrum, len(samples.labels), least=noise)
    elif regularization == 0:
        _refuse_singular(within, samples)
        return within
    else:
        ridge = float(regularization) * max(trace, 1e-6 * total) / samples.rank
    return within + ridge * np.eye(samples.rank)


def shrinkage_ridge(spectrum: Array, n_samples: int, least: float) -> float:
    """Solve r = s * geometric mean of (spectrum + r), for s = c d / (N + c d).

    The share s grows with the dimensions d per sample. Unlike the plain mean, the
    geometric one does not let a feature in large units drown the others. Taken after
    adding r, it stays positive for a singular scatter.
    """
    wanted = np.log1p(n_samples / (_SAMPLES_PER_DIMENSION * len(spectrum)))  # -log s

    def excess(log_ridge: float) -> float:
        return np.log1p(spectrum / np.exp(log_ridge)).mean() - wanted

    if excess(np.log(least)) <= 0:
        return least
    # log(1 + x) < x, so the root lies below this.
    most = 2 * spectrum.mean() / wanted
    return np.exp(brentq(excess, np.log(least), np.log(most)))


def _refuse_singular(within: Array, samples: Samples) -> None:
    # On unit axes, a feature in small units does not look like a null direction.
    lengths = np.sqrt(samples.total_scatter)
    spectrum = np.linalg.eigvalsh(within / np.outer(lengths, lengths))
    if spectrum[0] <= _ROUNDING * max(spectrum.sum(), 1):
        raise ValueError(
            "The scatter to minimise is singular, so regularization=0 has no solution. "
            'Keep fewer dimensions with a PCA first, or use regularization="auto".'
        )


def whitener(within: Array) -> Array:
    """Return W with ``W.T @ within @ W`` equal to the identity."""
    try:
        return np.linalg.inv(np.linalg.cholesky(within)).T
    except np.linalg.LinAlgError as error:
        raise ValueError(
            "The scatter to minimise is not positive definite. Give its graph no "
            "negative weights, or raise regularization."
        ) from error


def break_ties(between: Array, samples: Samples) -> Array:
    """Let total scatter order the directions that ``between`` does not see.

    Classes that lie far apart have no between-class neighbours at all.
    """
    total = samples.total_scatter
    return between + np.diag(
        1e-12 * (abs(np.trace(between)) / total.sum() or 1) * total
    )


def solve_generalized(
    between: Array, whiten: Array, samples: Samples
) -> tuple[Array, Array]:
    """Solve ``between a = lambda within a``, given the whitener of ``within``."""
    values, vectors = eigh_descending(whiten.T @ break_ties(between, samples) @ whiten)
    return values, whiten @ vectors
