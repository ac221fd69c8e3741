"""Locality Preserving Projections."""

from skpose._utils._typing import Array
from skpose.embedding._base import COUNT, HEAT_WIDTH, GraphEmbedding
from skpose.embedding._neighbors import find_any_neighbors, laplacian_scatter
from skpose.embedding._samples import Samples


class LPP(GraphEmbedding):
    """Locality Preserving Projections, the linear form of Laplacian eigenmaps.

    Keeps nearest neighbours close, with heat-kernel weights and without labels (He
    and Niyogi, 2003). See :ref:`embeddings`.

    Parameters
    ----------
    n_components : int, default=None
        Dimension of the embedding. None keeps the rank of the data.
    n_neighbors : int, default=10
        Neighbours of each sample.
    heat_width : float, default=1.0
        The ``t`` of the heat kernel ``exp(-d^2 / t)``, in multiples of the mean squared
        distance over all pairs.
    regularization : float or "auto", default="auto"
        Ridge added to the local scatter, in units of its mean eigenvalue.
        "auto" follows the data, and adds more the fewer samples there are per
        dimension. 0 adds nothing, and refuses a singular scatter.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The projection.
    eigenvalues_ : ndarray of shape (n_components,)
        Ratio of X^T D X to X^T L X along each component, descending. These are the
        reciprocals of the eigenvalues in He and Niyogi.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    References
    ----------
    X. He and P. Niyogi, "Locality preserving projections", NIPS 2003.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skpose import LPP
    >>> LPP(n_components=2).fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _parameter_constraints = {
        **GraphEmbedding._parameter_constraints,
        "n_neighbors": [COUNT],
        "heat_width": HEAT_WIDTH,
    }
    uses_labels = None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        n_neighbors: int = 10,
        heat_width: float = 1.0,
        regularization: float | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.heat_width = heat_width
        self.regularization = regularization

    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        X = samples.sorted().coordinates
        t = self.heat_width * samples.mean_squared_distance
        graph = find_any_neighbors(X, self.n_neighbors).heat_graph(t)
        return X.T @ (graph.sum(axis=1)[:, None] * X), laplacian_scatter(X, graph)
