"""Average Neighbourhood Margin Maximisation."""

import numpy as np

from skpose._utils._linalg import eigh_descending
from skpose._utils._typing import Array
from skpose.embedding._base import COUNT, GraphEmbedding
from skpose.embedding._neighbors import find_neighbors, laplacian_scatter
from skpose.embedding._samples import Samples


class ANMM(GraphEmbedding):
    """Average Neighbourhood Margin Maximisation.

    A sample's margin is its mean squared distance to neighbours in other classes
    minus that to neighbours in its own. The orthonormal projection maximises the sum
    of the margins (Wang et al., 2009). See :ref:`embeddings`.

    Parameters
    ----------
    n_components : int, default=None
        Dimension of the embedding. None keeps the rank of the data, which only
        rotates it.
    k1 : int, default=10
        Within-class neighbours. A smaller class uses those it has.
    k2 : int, default=10
        Between-class neighbours.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The projection, with orthonormal rows.
    eigenvalues_ : ndarray of shape (n_components,)
        Total margin along each component, descending. It can be negative.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    References
    ----------
    F. Wang, X. Wang, D. Zhang, C. Zhang and T. Li, "marginFace: a novel face
    recognition method by average neighborhood margin maximization", Pattern Recognition
    42, 2009.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skpose import ANMM
    >>> X, y = load_digits(return_X_y=True)
    >>> ANMM(n_components=9).fit_transform(X, y).shape
    (1797, 9)
    """

    _parameter_constraints = {
        "n_components": [COUNT, None],
        "k1": [COUNT],
        "k2": [COUNT],
    }

    def __init__(
        self, n_components: int | None = None, *, k1: int = 10, k2: int = 10
    ) -> None:
        self.n_components = n_components
        self.k1 = k1
        self.k2 = k2

    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        samples = samples.sorted()
        scatterness = _average_scatter(samples, self.k2, same_class=False)
        compactness = _average_scatter(samples, self.k1, same_class=True)
        return scatterness, compactness

    def _solve(
        self, between: Array, within: Array, samples: Samples, n_components: int
    ) -> tuple[Array, Array]:
        return eigh_descending(between - within)


def _average_scatter(samples: Samples, k: int, *, same_class: bool) -> Array:
    """Sum over samples of the mean (x_i - x_j)(x_i - x_j)^T over their neighbours."""
    X = samples.coordinates
    neighbors = find_neighbors(X, samples.labels, k, same_class=same_class)
    exists = np.isfinite(neighbors.squared_distances)
    graph = neighbors.graph(exists / np.maximum(exists.sum(axis=1, keepdims=True), 1))
    return laplacian_scatter(X, graph + graph.T)
