"""Graph embedding: a method supplies two scatter matrices, and this does the rest."""

from abc import ABCMeta, abstractmethod
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skpose._labels import encode_labels
from skpose._migration import Migrating
from skpose._sklearn import Interval, StrOptions, fit_context
from skpose._typing import Array

# A variance this far below the largest is rounding error, float32 input included.
_NULL_VARIANCE = 1e-12
_SINGULAR = 1e-10
_AUTO_RIDGE = 1.0
_MAX_CLASSES_PER_SAMPLE = 0.8

COUNT = Interval(Integral, 1, None, closed="left")
REGULARIZATION = [Interval(Real, 0, None, closed="neither"), StrOptions({"auto"})]
HEAT_WIDTH = [Interval(Real, 0, None, closed="neither")]


class Samples(NamedTuple):
    """The training data as :meth:`GraphEmbedding.scatters` gets it.

    It is centred, on its principal axes and without the null space, so distances are
    those of the input. Rows are sorted by class and then by content, so that nothing
    downstream, ties included, depends on the order they came in.
    """

    #: Of shape (n_samples, rank).
    coordinates: Array
    #: The labels as they were given to ``fit``, in the order of the coordinates.
    y: Array
    #: A number for each distinct label, ascending from 0.
    labels: Array
    #: The diagonal of ``coordinates.T @ coordinates``.
    total_scatter: Array
    #: Of shape (n_features, rank), with orthonormal columns.
    axes: Array
    #: Of shape (n_features,).
    mean: Array

    @property
    def rank(self) -> int:
        """The number of coordinates."""
        return self.coordinates.shape[1]

    @property
    def mean_squared_distance(self) -> float:
        """The mean over all pairs, each sample with itself included."""
        return 2 * self.total_scatter.sum() / len(self.coordinates)


def reduce_samples(X: Array, labels: Array, y: Array) -> Samples:
    """Sort, centre and rotate ``X``, which is float64 and C-contiguous."""
    order = X.view(f"V{X.strides[0]}").ravel().argsort()
    order = order[labels[order].argsort(kind="stable")]
    centered = X[order]
    # Relative to one sample, a constant feature is exactly zero at any offset.
    origin = centered[0].copy()
    centered -= origin
    shift = centered.mean(axis=0)
    centered -= shift

    wide = X.shape[1] > X.shape[0]
    scatter, vectors = eigh_descending(
        centered @ centered.T if wide else centered.T @ centered
    )
    rank = np.count_nonzero(scatter > max(_NULL_VARIANCE * scatter[0], 0))
    if rank == 0:
        raise ValueError(
            "All samples are identical, so there is no direction to embed. Check the "
            "features."
        )
    scatter, vectors = scatter[:rank], np.ascontiguousarray(vectors[:, :rank])
    if wide:
        lengths = np.sqrt(scatter)
        coordinates, axes = vectors * lengths, centered.T @ (vectors / lengths)
    else:
        coordinates, axes = centered @ vectors, vectors
    labels = np.unique(labels[order], return_inverse=True)[1]
    return Samples(coordinates, y[order], labels, scatter, axes, origin + shift)


def eigh_descending(matrix: Array) -> tuple[Array, Array]:
    """Return the eigenvalues of a symmetric matrix, largest first, and its vectors."""
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1], vectors[:, ::-1]


def regularize(within: Array, samples: Samples, regularization: float | str) -> Array:
    """Add a ridge, in units of the mean eigenvalue; "auto" only where it is needed."""
    if regularization == "auto":
        # With N - 1 dimensions a linear map can put the samples anywhere it likes.
        if samples.rank < len(samples.labels) - 1 and not _is_singular(within, samples):
            return within
        regularization = _AUTO_RIDGE
    trace = max(np.trace(within), 1e-6 * samples.total_scatter.sum())
    return within + float(regularization) * trace / samples.rank * np.eye(samples.rank)


def _is_singular(within: Array, samples: Samples) -> bool:
    lengths = np.sqrt(samples.total_scatter)
    spectrum = np.linalg.eigvalsh(within / np.outer(lengths, lengths))
    return bool(spectrum[0] <= _SINGULAR * max(spectrum[-1], 1))


def whitener(within: Array) -> Array:
    """Return W with ``W.T @ within @ W`` equal to the identity."""
    return np.linalg.inv(np.linalg.cholesky(within)).T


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


class GraphEmbedding(
    Migrating,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    BaseEstimator,
    metaclass=ABCMeta,
):
    """Base of the linear embeddings. Subclass it to add one.

    A subclass needs only :meth:`scatters`, which says what to spread and what to keep
    close. This class centres the data, removes its null space, regularises, solves the
    eigenproblem, fixes the signs and transforms. A subclass with parameters of its own
    lists these too in its ``__init__``, and stores them.

    Parameters
    ----------
    n_components : int, default=None
        Dimension of the embedding. None keeps the rank of the data.
    regularization : float or "auto", default="auto"
        Ridge added to the scatter that is minimised, in units of its mean eigenvalue.
        "auto" adds 1 if that scatter is singular, and nothing otherwise.

    Attributes
    ----------
    uses_labels : {"classes", "values", None}
        Set it in the subclass. With "classes", the default, labels that almost never
        repeat are an error. With "values" they may be continuous. None needs no ``y``.
    components_ : ndarray of shape (n_components, n_features)
        The projection.
    eigenvalues_ : ndarray of shape (n_components,)
        Ratio of the two scatters along each component, descending.
    mean_ : ndarray of shape (n_features,)
        Mean of the training data.
    n_components_ : int
        Dimension of the embedding.

    References
    ----------
    S. Yan, D. Xu, B. Zhang, H.-J. Zhang, Q. Yang and S. Lin, "Graph embedding and
    extensions: a general framework for dimensionality reduction", TPAMI 29(1), 2007.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skpose.embedding import GraphEmbedding, laplacian_scatter
    >>> class Fisher(GraphEmbedding):
    ...     def scatters(self, samples):
    ...         X, same = samples.coordinates, samples.labels[:, None] == samples.labels
    ...         return laplacian_scatter(X, ~same), laplacian_scatter(X, same)
    >>> Fisher(2).fit_transform(*load_iris(return_X_y=True)).shape
    (150, 2)
    """

    _parameter_constraints: dict[str, list[Any]] = {
        "n_components": [COUNT, None],
        "regularization": REGULARIZATION,
    }
    uses_labels: str | None = "classes"

    def __init__(
        self, n_components: Any = None, *, regularization: float | str = "auto"
    ) -> None:
        self.n_components = n_components
        self.regularization = regularization

    @abstractmethod
    def scatters(self, samples: Samples) -> tuple[Array, Array]:
        """Say what the projection should spread, and what it should keep close.

        Parameters
        ----------
        samples : :class:`Samples`
            The training data.

        Returns
        -------
        between, within : ndarrays of shape (rank, rank)
            The scatter to maximise and the scatter to minimise. Both are symmetric.
            :func:`laplacian_scatter` makes one from the weights of a graph.
        """

    def _solve(
        self, between: Array, within: Array, samples: Samples, n_components: int
    ) -> tuple[Array, Array]:
        """Return descending eigenvalues and their vectors, ``n_components`` or more."""
        whiten = whitener(regularize(within, samples, self.regularization))
        return solve_generalized(between, whiten, samples)

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the projection.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data. There may be more features than samples.
        y : array-like of shape (n_samples,) or (n_samples, n_columns)
            Each distinct value, or each distinct row, is a class. The unsupervised
            embeddings ignore it.

        Returns
        -------
        self : object
            The fitted embedding.
        """
        samples = reduce_samples(*self._validate_training(X, y))
        return self._embed(samples, self._count_components(samples.rank))

    def transform(self, X: ArrayLike) -> Array:
        """Project data: ``(X - mean_) @ components_.T``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Data to project.

        Returns
        -------
        embedded : ndarray of shape (n_samples, n_components)
            The coordinates in the embedding.
        """
        check_is_fitted(self, "components_")
        X = validate_data(self, X, dtype=[np.float64, np.float32], reset=False)
        return (X - self.mean_) @ self.components_.T

    def _validate_training(self, X: Any, y: Any) -> tuple[Array, Array, Array]:
        """Return X, the class numbers and y."""
        checks = {"dtype": np.float64, "order": "C", "ensure_min_samples": 2}
        if self.uses_labels is None:
            X = validate_data(self, X, **checks)
            return X, np.zeros(len(X), np.intp), np.zeros(len(X))
        X, y = validate_data(self, X, y, multi_output=True, **checks)
        labels = encode_labels(y)
        n_classes = labels.max() + 1
        if n_classes == 1:
            raise ValueError(
                f"y has 1 class, but {type(self).__name__} needs at least 2."
            )
        is_continuous = n_classes > _MAX_CLASSES_PER_SAMPLE * len(labels)
        if is_continuous and self.uses_labels == "classes":
            raise ValueError(
                f"y has {n_classes} distinct labels for {len(labels)} samples, so they "
                "almost never repeat. Bin them into classes, for example with "
                "15 * np.round(y / 15), or add people."
            )
        return X, labels, y

    def _count_components(self, rank: int) -> int:
        if self.n_components is None:
            return rank
        if self.n_components > rank:
            raise ValueError(
                f"n_components={self.n_components} is above the rank of the centred "
                f"data, which is {rank}. Use n_components <= {rank}, or None."
            )
        return self.n_components

    def _embed(self, samples: Samples, n_components: int) -> Self:
        between, within = map(np.asarray, self.scatters(samples))
        if not between.shape == within.shape == (samples.rank, samples.rank):
            raise ValueError(
                f"{type(self).__name__}.scatters must return two matrices of "
                f"{samples.rank} x {samples.rank}; got {between.shape} and "
                f"{within.shape}. For a graph's weights W, use laplacian_scatter(X, W)."
            )
        values, vectors = self._solve(between, within, samples, n_components)
        components = vectors[:, :n_components].T @ samples.axes.T
        largest = np.abs(components).argmax(axis=1, keepdims=True)
        components *= np.sign(np.take_along_axis(components, largest, axis=1))
        self.components_ = components
        self.eigenvalues_ = values[:n_components].copy()
        self.mean_ = samples.mean
        self.n_components_ = n_components
        return self

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.uses_labels is not None
        return tags
