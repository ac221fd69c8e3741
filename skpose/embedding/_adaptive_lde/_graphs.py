"""Equations 1 to 11 of the adaptive LDE paper, without any N x N array.

Pairs are visited in cache-sized tiles of the upper triangle. Each tile's closeness is
one matrix product, and similarity grows with closeness, so the tests of equations 2
and 3 need no exponential.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from sklearn.utils import gen_batches

from skpose._utils._typing import Array
from skpose.embedding._neighbors import distance_factors
from skpose.embedding._samples import Samples

# The side of a tile, and the height of a strip along the diagonal of W_w.
_TILE = 512
_CLASS_TILE = 96
# With few samples, one pair on the wrong side of its threshold shifts the result.
_MIN_SAMPLES_FOR_FLOAT32 = 1000
# How much larger the terms of X^T D X - X^T W X may be than their difference.
_MAX_CANCELLATION = 100

# Given some rows of a graph, yields their tiles from the diagonal on.
type Strips = Callable[[slice], Iterator[tuple[slice, Array]]]


class Similarity(NamedTuple):
    """sim(x_i, x_j) = ``from_closeness(left[i] @ right[j])``."""

    left: Array
    right: Array
    from_closeness: Callable[[Array], Array]
    # Per sample, the closeness at which sim equals AS, the average similarity.
    threshold: Array

    def astype(self, dtype: DTypeLike) -> Similarity:
        return self._replace(
            left=self.left.astype(dtype, copy=False),
            right=self.right.astype(dtype, copy=False),
            threshold=self.threshold.astype(dtype, copy=False),
        )


def heat_similarity(samples: Samples, t: float, dtype: DTypeLike) -> Similarity:
    """exp(-d^2 / t), with the closeness -d^2 / t."""
    left, right = distance_factors(samples.coordinates / np.sqrt(t))
    right *= -1
    rows, columns = left.astype(dtype, copy=False), right.astype(dtype, copy=False)
    n_samples = len(left)

    sums = np.zeros(n_samples)
    for i in gen_batches(n_samples, _TILE):
        for j in _tiles(i.start, n_samples):
            tile = rows[i] @ columns[j].T
            _add_degrees(sums, i, j, np.exp(tile, out=tile))
    average_similarity = sums / n_samples  # equation 1
    return Similarity(left, right, np.exp, np.log(average_similarity))


def cosine_similarity(samples: Samples, t: float, dtype: DTypeLike) -> Similarity:
    """(1 + cos) / 2, with the closeness cos, whose average needs no pass over pairs."""
    lengths = np.linalg.norm(samples.coordinates, axis=1, keepdims=True)
    # A sample at the mean has no direction.
    lengths[lengths <= 1e-12 * lengths.max()] = np.inf
    units = samples.coordinates / lengths
    return Similarity(units, units, lambda c: (1 + c) / 2, units @ units.mean(axis=0))


SIMILARITIES = {"heat": heat_similarity, "cosine": cosine_similarity}


def adaptive_scatters(
    samples: Samples, similarity_name: str, heat_width: float
) -> tuple[Array, Array]:
    """Return S_b = X L_b X^T and S_w = X L_w X^T, for sorted samples."""
    X, labels = samples.coordinates, samples.labels
    similarity, dtype = _similarity(samples, similarity_name, heat_width)

    # On unit axes float32 can neither overflow nor lose the small ones.
    lengths = np.sqrt(samples.total_scatter)
    for precision in (dtype, np.float64):
        weights = partial(_between_weights, similarity.astype(precision), labels)
        between, degree_term = _scatter(X / lengths, weights, _TILE, precision)
        is_accurate = all(degree_term <= _MAX_CANCELLATION * np.diag(between))
        if is_accurate or precision is np.float64:
            break

    # Differences within a class ignore its mean, which would only cost precision.
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    class_means = np.add.reduceat(X, starts) / np.bincount(labels)[:, None]
    weights = partial(_within_weights, similarity, labels)
    within, _ = _scatter(X - class_means[labels], weights, _CLASS_TILE, np.float64)
    return between * np.outer(lengths, lengths), within


def adaptive_graphs(
    samples: Samples, similarity_name: str, heat_width: float
) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Return W_b and W_w for sorted samples, from the tiles that the scatters sum."""
    similarity, _ = _similarity(samples, similarity_name, heat_width)
    n_samples, labels = len(samples.labels), samples.labels
    return (
        _assemble(partial(_between_weights, similarity, labels), n_samples, _TILE),
        _assemble(partial(_within_weights, similarity, labels), n_samples, _CLASS_TILE),
    )


def _similarity(
    samples: Samples, name: str, heat_width: float
) -> tuple[Similarity, DTypeLike]:
    """Return the similarity, and the precision that is enough for its tiles."""
    is_large = len(samples.labels) >= _MIN_SAMPLES_FOR_FLOAT32
    dtype = np.float32 if is_large else np.float64
    t = heat_width * samples.mean_squared_distance
    return SIMILARITIES[name](samples, t, dtype), dtype


def _assemble(weights: Strips, n_samples: int, strip_height: int) -> sparse.csr_array:
    """Return W from its upper tiles, without the diagonal, which L = D - W cancels."""
    entries = []
    for i in gen_batches(n_samples, strip_height):
        for j, tile in weights(i):
            rows, columns = np.triu(tile, 1 + i.start - j.start).nonzero()
            entries.append((tile[rows, columns], rows + i.start, columns + j.start))
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    upper = sparse.csr_array((values, (rows, columns)), shape=(n_samples, n_samples))
    return upper + upper.T


def _tiles(start: int, stop: int) -> list[slice]:
    """Slice a strip's columns, which unlike its rows do not start at 0."""
    return [slice(left, min(left + _TILE, stop)) for left in range(start, stop, _TILE)]


def _add_degrees(degrees: Array, i: slice, j: slice, tile: Array) -> None:
    """Add a tile's row sums and, off the diagonal, those of its mirror image."""
    degrees[i] += tile @ np.ones(tile.shape[1], tile.dtype)
    if i != j:
        degrees[j] += np.ones(len(tile), tile.dtype) @ tile


def _neighbor_tile(similarity: Similarity, i: slice, j: slice) -> tuple[Array, Array]:
    """Return the closeness, and where sim(x_i, x_j) exceeds AS(x_i) or AS(x_j)."""
    closeness = similarity.left[i] @ similarity.right[j].T
    neighbors = closeness > similarity.threshold[i, None]
    neighbors |= closeness > similarity.threshold[j]
    return closeness, neighbors


def _between_weights(
    similarity: Similarity, labels: Array, i: slice
) -> Iterator[tuple[slice, Array]]:
    """Yield a strip of W_b in tiles: 1 for the neighbours of equation 3."""
    for j in _tiles(i.start, len(labels)):
        if labels[i][0] != labels[j][-1]:
            tile, neighbors = _neighbor_tile(similarity, i, j)
            if labels[i][-1] >= labels[j][0]:
                neighbors &= labels[i, None] != labels[j]
            tile[:] = neighbors
            yield j, tile


def _within_weights(
    similarity: Similarity, labels: Array, i: slice
) -> Iterator[tuple[slice, Array]]:
    """Yield a strip of W_w in tiles: the similarity of the neighbours of equation 2.

    Labels are sorted, so only a band along the diagonal is visited.
    """
    last = int(labels.searchsorted(labels[i][-1], side="right"))
    for j in (i, *_tiles(i.stop, last)):
        closeness, neighbors = _neighbor_tile(similarity, i, j)
        neighbors &= labels[i, None] == labels[j]
        yield j, similarity.from_closeness(closeness) * neighbors


def _scatter(
    X: Array,
    weights: Strips,
    strip_height: int,
    dtype: DTypeLike,
) -> tuple[Array, Array]:
    """Return X^T (D - W) X from the upper tiles of W, and the diagonal of X^T D X."""
    rounded: Array = X.astype(dtype, copy=False)
    neighbor_sums = np.zeros_like(rounded)
    degrees = np.zeros(len(X))
    for i in gen_batches(len(X), strip_height):
        for j, tile in weights(i):
            _add_degrees(degrees, i, j, tile)
            # Symmetrising below shares a doubled tile with its mirror image.
            neighbor_sums[i] += (1 if i == j else 2) * (tile @ rounded[j])
    weighted = degrees[:, None] * X
    degree_term = np.einsum("ij,ij->j", weighted, X)
    weighted -= neighbor_sums
    scatter = X.T @ weighted
    return (scatter + scatter.T) / 2, degree_term
