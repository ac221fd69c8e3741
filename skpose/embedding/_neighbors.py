"""Neighbour search within and between classes, and the graphs built from it."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import gen_batches

from skpose._utils._typing import Array

# A block of distances should stay in the cache, yet be high enough for BLAS.
_BLOCK_VALUES = 2**18
_MIN_BLOCK_ROWS = 96


class Neighbors(NamedTuple):
    """Each sample's neighbours, nearest first. Missing ones are infinitely far."""

    indices: Array  # (n_samples, k)
    squared_distances: Array  # (n_samples, k)

    def nearest(self, k: int) -> Neighbors:
        return Neighbors(self.indices[:, :k], self.squared_distances[:, :k])

    def graph(self, weights: Array) -> csr_array:
        """Return the directed graph with these weights on the edges that exist."""
        rows, ranks = np.nonzero(np.isfinite(self.squared_distances))
        columns = self.indices[rows, ranks]
        # SciPy's graph routines take 32-bit indices only.
        edges = rows.astype(np.int32), columns.astype(np.int32)
        return csr_array((weights[rows, ranks], edges), shape=(len(weights),) * 2)

    def heat_graph(self, t: float) -> csr_array:
        """Join two samples if either is the other's neighbour, by exp(-d^2 / t)."""
        directed = self.graph(np.exp(-self.squared_distances / t))
        return directed.maximum(directed.T)


def find_neighbors(X: Array, labels: Array, k: int, *, same_class: bool) -> Neighbors:
    """Find ``k`` neighbours per sample inside, or outside, its class.

    ``X`` is centred. Equally distant neighbours are taken in row order.
    """
    k = min(k, len(X) - 1)
    order = labels.argsort(kind="stable")
    labels = labels[order]
    left, right = distance_factors(X[order])
    block_height = max(_BLOCK_VALUES // len(X), _MIN_BLOCK_ROWS)
    indices = np.zeros((len(X), k), np.intp)
    distances = np.full((len(X), k), np.inf)
    for rows in gen_batches(len(X), block_height):
        first, block = _candidates(left[rows], right, labels, rows, same_class)
        row, rank, column = _smallest(block, k)
        indices[order[rows][row], rank] = order[first + column]
        distances[order[rows][row], rank] = np.maximum(block[row, column], 0)
    return Neighbors(indices, distances)


def find_any_neighbors(X: Array, k: int) -> Neighbors:
    """Find ``k`` neighbours per sample, whatever their class."""
    return find_neighbors(X, np.arange(len(X)), k, same_class=False)


def distance_factors(X: Array) -> tuple[Array, Array]:
    """Return A and B such that ``A @ B.T`` holds the squared distances.

    Appending the norms makes |x|^2 - 2 x.y + |y|^2 a single matrix product.
    """
    norms, ones = np.einsum("ij,ij->i", X, X), np.ones(len(X), X.dtype)
    return np.column_stack([X, norms, ones]), np.column_stack([-2 * X, ones, norms])


def laplacian_scatter(X: Array, graph: Any) -> Array:
    """Return X^T (D - W) X, which is half the sum of W_ij (x_i - x_j)(x_i - x_j)^T.

    Parameters
    ----------
    X : ndarray of shape (n_samples, n_features)
        The samples.
    graph : ndarray or sparse array of shape (n_samples, n_samples)
        The weights W. D is the diagonal matrix of their row sums. A directed graph
        counts as the mean of itself and its transpose.

    Returns
    -------
    scatter : ndarray of shape (n_features, n_features)
        How far apart the graph's pairs lie, along each direction.

    Examples
    --------
    >>> import numpy as np
    >>> from skpose.embedding import laplacian_scatter
    >>> laplacian_scatter(np.array([[0.0], [3.0]]), np.array([[0, 2], [2, 0]]))
    array([[18.]])
    """
    if graph.shape != (len(X), len(X)):
        raise ValueError(
            f"The graph must have a row and a column for each of the {len(X)} samples; "
            f"got shape {graph.shape}."
        )
    degrees = (np.ravel(graph.sum(axis=0)) + np.ravel(graph.sum(axis=1))) / 2
    if not np.isfinite(degrees).all():
        raise ValueError(
            "The graph holds NaN or infinity. Check its weights, for example for a "
            "division by a distance of 0."
        )
    scatter = X.T @ (degrees[:, None] * X - graph @ X)
    return (scatter + scatter.T) / 2


def _candidates(
    left: Array, right: Array, labels: Array, rows: slice, same_class: bool
) -> tuple[int, Array]:
    """Return a first column and squared distances from it on, infinite if ruled out.

    Labels are sorted, so the classmates of a block of rows are one run of columns.
    """
    first = int(labels.searchsorted(labels[rows][0]))
    last = labels.searchsorted(labels[rows][-1], side="right")
    classmates = labels[rows, None] == labels[first:last]
    if same_class:
        np.fill_diagonal(classmates[:, rows.start - first :], False)
        return first, np.where(classmates, left @ right[first:last].T, np.inf)
    block = left @ right.T
    block[:, first:last][classmates] = np.inf
    return 0, block


def _smallest(block: Array, k: int) -> tuple[Array, Array, Array]:
    """Return row, rank and column of up to ``k`` smallest finite entries per row."""
    # The k-th smallest of a sample of columns bounds the search, and is far cheaper.
    sample = block[:, :: max(int(np.sqrt(block.shape[1] / k) / 8), 1)]
    kth = min(k, sample.shape[1]) - 1
    bound = np.minimum(np.partition(sample, kth)[:, kth], np.finfo(block.dtype).max)
    row, column = np.divmod(np.flatnonzero(block <= bound[:, None]), block.shape[1])
    # Sorting each row of a padded table is far faster than one sort by two keys.
    starts = row.searchsorted(np.arange(len(block)))
    place = np.arange(len(row)) - starts[row]
    table = np.full((len(block), place.max(initial=0) + 1), np.inf)
    table[row, place] = block[row, column]
    order = table.argsort(axis=1, kind="stable")
    row, rank = row[place < k], place[place < k]
    return row, rank, column[starts[row] + order[row, rank]]
