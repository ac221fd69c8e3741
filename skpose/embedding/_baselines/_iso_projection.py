"""Isometric Projection."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra
from sklearn.utils import gen_batches

from skpose._utils._typing import Array
from skpose.embedding._base import COUNT, GraphEmbedding
from skpose.embedding._neighbors import Neighbors, find_any_neighbors, find_neighbors
from skpose.embedding._samples import Samples

# The most geodesics that are held at once.
_BLOCK_VALUES = 2**20


class IsoProjection(GraphEmbedding):
    """Isometric Projection, the linear map that best keeps geodesic distances.

    Geodesics are shortest paths in the neighbour graph, and no labels are used (Cai,
    He and Han, 2007). See :ref:`embeddings`.

    Parameters
    ----------
    n_components : int, default=None
        Dimension of the embedding. None keeps the rank of the data.
    n_neighbors : int, default=10
        Neighbours of each sample. Separate parts of the graph are joined by their
        shortest links.
    n_landmarks : int, default=2000
        With more samples than this, only the geodesics between this many are kept.
        They still run through all samples.
    regularization : float or "auto", default="auto"
        Ridge added to the total scatter, in units of its mean eigenvalue.
        "auto" follows the data, and adds more the fewer samples there are per
        dimension. 0 adds nothing, and refuses a singular scatter.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The projection.
    eigenvalues_ : ndarray of shape (n_components,)
        Geodesic scatter that each component explains, descending.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    Notes
    -----
    Components are scaled by the root of their eigenvalue, as in classical scaling,
    so embedded distances are in the units of the geodesics; a ridge shortens them.
    A component whose eigenvalue is not positive could only add error, and is zero.

    References
    ----------
    D. Cai, X. He and J. Han, "Isometric projection", AAAI 2007.

    Examples
    --------
    >>> from sklearn.datasets import make_s_curve
    >>> from skpose import IsoProjection
    >>> X, _ = make_s_curve(300, random_state=0)
    >>> IsoProjection(n_components=2).fit_transform(X).shape
    (300, 2)
    """

    _parameter_constraints = {
        **GraphEmbedding._parameter_constraints,
        "n_neighbors": [COUNT],
        "n_landmarks": [COUNT],
    }
    uses_labels = None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int = 10,
        n_landmarks: int = 2000,
        regularization: float | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.n_landmarks = n_landmarks
        self.regularization = regularization

    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        samples = samples.sorted()
        n_samples = len(samples.coordinates)
        graph = _connected_graph(samples.coordinates, self.n_neighbors)
        count = min(n_samples, self.n_landmarks)
        landmarks = np.arange(count) * n_samples // count
        X = samples.coordinates[landmarks]
        X -= X.mean(axis=0)
        # tau = -H S H / 2 for squared geodesics S, and H X = X once X is centred.
        geodesic_scatter = np.zeros((samples.rank, samples.rank))
        for rows in gen_batches(count, max(_BLOCK_VALUES // n_samples, 1)):
            squared = dijkstra(graph, indices=landmarks[rows])[:, landmarks] ** 2
            geodesic_scatter -= X[rows].T @ (squared @ X) / 2
        return geodesic_scatter, X.T @ X

    def _solve(
        self, between: Array, within: Array, samples: Samples, n_components: int
    ) -> tuple[Array, Array]:
        values, vectors = super()._solve(between, within, samples, n_components)
        return values, vectors * np.sqrt(np.maximum(values, 0))


def _connected_graph(X: Array, n_neighbors: int) -> csr_array:
    """Return the neighbour graph, each part linked to its nearest until one is left."""
    graph = _length_graph(find_any_neighbors(X, n_neighbors))
    while True:
        n_parts, parts = connected_components(graph, directed=False)
        if n_parts == 1:
            return graph
        links = find_neighbors(X, parts, 1, same_class=False)
        order = np.lexsort((links.squared_distances[:, 0], parts))
        links.squared_distances[order[np.diff(parts[order], prepend=-1) == 0]] = np.inf
        graph = graph.maximum(_length_graph(links))


def _length_graph(neighbors: Neighbors) -> csr_array:
    # A sparse matrix would drop the zero-length edge between duplicates.
    lengths = np.sqrt(neighbors.squared_distances) + np.finfo(np.float64).tiny
    directed = neighbors.graph(lengths)
    return directed.maximum(directed.T)
