"""Local Discriminant Embedding with self-chosen neighbourhoods."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import clone

from skpose._utils._sklearn import StrOptions, check_params
from skpose._utils._typing import Array
from skpose.embedding._adaptive_lde._graphs import (
    SIMILARITIES,
    adaptive_graphs,
    adaptive_scatters,
)
from skpose.embedding._adaptive_lde._trace_ratio import maximize_trace_ratio
from skpose.embedding._base import COUNT, HEAT_WIDTH, GraphEmbedding
from skpose.embedding._eigenproblem import break_ties, regularize
from skpose.embedding._samples import Samples, reduce_samples

# For the trace ratio, as a share of the mean. Chosen on scikit-learn's digits.
_LEAST_SCATTER = 0.5


class AdaptiveLDE(GraphEmbedding):
    """Local Discriminant Embedding with nothing to tune.

    A sample's neighbours are those more similar to it than its average similarity.
    The projection spreads neighbours of different classes and keeps neighbours of
    the same class close (Dornaika, Bosaghzadeh and Assoum, 2013). Time is quadratic
    and memory linear in the number of samples. Similarity goes by distance, so give the
    features a common scale. See :ref:`embeddings`.

    Parameters
    ----------
    n_components : int, default=None
        Dimension of the embedding. None keeps the rank of the data, up to
        ``max_components``.
    similarity : {"heat", "cosine"}, default="heat"
        ``exp(-d^2 / t)``, or ``(1 + cos) / 2`` with the angle taken at the mean of the
        data.
    solver : {"eigen", "trace_ratio"}, default="eigen"
        The paper's generalised eigenproblem (equation 13), or the orthonormal
        projection that maximises equation 12 exactly.
    heat_width : float, default=1.0
        The ``t`` of the heat kernel ``exp(-d^2 / t)``, in multiples of the mean squared
        distance over all pairs.
    regularization : float or "auto", default="auto"
        Ridge added to the within-class scatter, in units of its mean eigenvalue.
        "auto" follows the data, and adds more the fewer samples there are per
        dimension. For ``solver="trace_ratio"`` it also raises small eigenvalues to half
        the mean. 0 is the paper's problem, and refuses a singular scatter.
    max_components : int, default=None
        Upper bound for ``n_components=None``. Unlike ``n_components``, it may
        exceed the rank.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The projection, the transpose of the paper's A.
    eigenvalues_ : ndarray of shape (n_components,)
        Ratio of between-class to within-class scatter along each component,
        descending.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    Notes
    -----
    The paper leaves ``t`` open. It has no ridge, and needs a PCA first instead. The
    trace-ratio solver is an addition.

    References
    ----------
    F. Dornaika, A. Bosaghzadeh and A. Assoum, "Model-less 3D head pose estimation using
    self-optimized Local Discriminant Embedding", VISAPP 2013.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from skpose import AdaptiveLDE
    >>> X, y = load_digits(return_X_y=True)
    >>> AdaptiveLDE(n_components=9).fit_transform(X, y).shape
    (1797, 9)
    """

    _parameter_constraints = {
        **GraphEmbedding._parameter_constraints,
        "similarity": [StrOptions(set(SIMILARITIES))],
        "solver": [StrOptions({"eigen", "trace_ratio"})],
        "heat_width": HEAT_WIDTH,
        "max_components": [COUNT, None],
    }

    def __init__(
        self,
        n_components: int | None = None,
        *,
        similarity: str = "heat",
        solver: str = "eigen",
        heat_width: float = 1.0,
        regularization: float | str = "auto",
        max_components: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.similarity = similarity
        self.solver = solver
        self.heat_width = heat_width
        self.regularization = regularization
        self.max_components = max_components

    def _count_components(self, rank: int) -> int:
        if self.n_components is None and self.max_components is not None:
            return min(rank, self.max_components)
        return super()._count_components(rank)

    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        return adaptive_scatters(samples.sorted(), self.similarity, self.heat_width)

    def graphs(self, X: ArrayLike, y: ArrayLike) -> tuple[csr_array, csr_array]:
        """Return the two graphs that ``fit`` would build. This needs no ``fit``.

        They often join half of all pairs, so their memory is quadratic in the number of
        samples. ``fit`` never stores them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,) or (n_samples, n_columns)
            Each distinct value, or each distinct row, is a class.

        Returns
        -------
        between, within : sparse arrays of shape (n_samples, n_samples)
            The paper's W_b, which is 1 for neighbours of different classes, and W_w,
            which is the similarity of neighbours of one class. Both are symmetric, in
            the order of ``X``, and have an empty diagonal.

        Examples
        --------
        >>> from skpose import AdaptiveLDE
        >>> between, within = AdaptiveLDE().graphs([[0], [1], [9], [10]], [0, 1, 0, 1])
        >>> between.nnz, within.nnz
        (4, 0)
        """
        check_params(self)
        samples = reduce_samples(*clone(self)._validate_training(X, y))
        graphs = adaptive_graphs(samples.sorted(), self.similarity, self.heat_width)
        places = samples.order.argsort()
        between, within = (graph[places][:, places] for graph in graphs)
        return between, within

    def _solve(
        self, between: Array, within: Array, samples: Samples, n_components: int
    ) -> tuple[Array, Array]:
        if self.solver == "eigen":
            return super()._solve(between, within, samples, n_components)
        within = regularize(within, samples, self.regularization)
        if self.regularization == "auto":
            # Orthonormal axes would all go where the samples hardly vary at all.
            values, axes = np.linalg.eigh(within)
            within = axes * values.clip(_LEAST_SCATTER * values.mean()) @ axes.T
        return maximize_trace_ratio(break_ties(between, samples), within, n_components)
