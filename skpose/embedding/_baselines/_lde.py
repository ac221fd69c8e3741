"""Classic Local Discriminant Embedding."""

from collections.abc import Sequence

from skpose._utils._typing import Array
from skpose.embedding._base import COUNT, HEAT_WIDTH, GraphEmbedding
from skpose.embedding._neighbors import find_neighbors, laplacian_scatter
from skpose.embedding._samples import Samples


class LDE(GraphEmbedding):
    """Local Discriminant Embedding with fixed neighbourhood sizes.

    Spreads each sample from its ``k2`` nearest neighbours in other classes and keeps
    it close to its ``k1`` nearest in its own, with heat-kernel weights (Chen, Chang
    and Liu, 2005). See :ref:`embeddings`.

    Parameters
    ----------
    n_components : int, default=None
        Dimension of the embedding. None keeps the rank of the data.
    k1 : int, default=10
        Within-class neighbours. A smaller class uses those it has.
    k2 : int, default=20
        Between-class neighbours.
    heat_width : float, default=1.0
        The ``t`` of the heat kernel ``exp(-d^2 / t)``, in multiples of the mean squared
        distance over all pairs.
    regularization : float or "auto", default="auto"
        Ridge added to the within-class scatter, in units of its mean eigenvalue.
        "auto" follows the data, and adds more the fewer samples there are per
        dimension. 0 adds nothing, and refuses a singular scatter.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The projection.
    eigenvalues_ : ndarray of shape (n_components,)
        Ratio of between-class to within-class scatter along each component,
        descending.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    See Also
    --------
    LDECV : Chooses the three sizes by cross-validation.

    References
    ----------
    H. Chen, H. Chang and T. Liu, "Local discriminant embedding and its variants", CVPR
    2005.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skpose import LDE
    >>> X, y = load_digits(return_X_y=True)
    >>> LDE(n_components=9, k1=5, k2=10).fit_transform(X, y).shape
    (1797, 9)
    """

    _parameter_constraints = {
        **GraphEmbedding._parameter_constraints,
        "k1": [COUNT],
        "k2": [COUNT],
        "heat_width": HEAT_WIDTH,
    }

    def __init__(
        self,
        n_components: int | None = None,
        *,
        k1: int = 10,
        k2: int = 20,
        heat_width: float = 1.0,
        regularization: float | str = "auto",
    ) -> None:
        self.n_components = n_components
        self.k1 = k1
        self.k2 = k2
        self.heat_width = heat_width
        self.regularization = regularization

    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        return lde_scatters(samples, self.k1, self.k2, self.heat_width)


def lde_scatters(
    samples: Samples, k1: int, k2: int, heat_width: float
) -> tuple[Array, Array]:
    """Return the between-class and the within-class scatter."""
    samples = samples.sorted()
    (between,) = heat_scatters(samples, [k2], heat_width, same_class=False)
    (within,) = heat_scatters(samples, [k1], heat_width, same_class=True)
    return between, within


def heat_scatters(
    samples: Samples, sizes: Sequence[int], heat_width: float, *, same_class: bool
) -> list[Array]:
    """Return the scatter for each neighbourhood size, from one neighbour search."""
    X, t = samples.coordinates, heat_width * samples.mean_squared_distance
    neighbors = find_neighbors(X, samples.labels, max(sizes), same_class=same_class)
    return [laplacian_scatter(X, neighbors.nearest(k).heat_graph(t)) for k in sizes]
