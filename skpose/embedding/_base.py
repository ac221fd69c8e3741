"""Graph embedding: a method supplies two scatter matrices, and this does the rest."""

from abc import ABCMeta, abstractmethod
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skpose._labels import check_repeats, encode_labels
from skpose._utils._saving import Versioned
from skpose._utils._sklearn import Interval, StrOptions, checked_fit
from skpose._utils._typing import Array
from skpose.embedding._eigenproblem import regularize, solve_generalized, whitener
from skpose.embedding._samples import Samples, reduce_samples

# Rounding in single precision leaves a scatter less asymmetric than this.
_MAX_ASYMMETRY = 1e-4

COUNT = Interval(Integral, 1, None, closed="left")
REGULARIZATION = [Interval(Real, 0, None, closed="left"), StrOptions({"auto"})]
HEAT_WIDTH = [Interval(Real, 0, None, closed="neither")]


class GraphEmbedding(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    Versioned,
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
        "auto" follows the data, and adds more the fewer samples there are per
        dimension. 0 adds nothing, and refuses a singular scatter.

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
            The training data, with its rows in the order of ``X``.

        Returns
        -------
        between, within : ndarrays of shape (rank, rank)
            The scatter to maximise and the scatter to minimise. Both must be finite
            and symmetric. :func:`laplacian_scatter` makes one from a graph's weights.
        """

    def _solve(
        self, between: Array, within: Array, samples: Samples, n_components: int
    ) -> tuple[Array, Array]:
        """Return descending eigenvalues and their vectors, ``n_components`` or more."""
        whiten = whitener(regularize(within, samples, self.regularization))
        return solve_generalized(between, whiten, samples)

    @checked_fit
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
        if not labels.any():
            raise ValueError(
                f"y has 1 class, but {type(self).__name__} needs at least 2."
            )
        if self.uses_labels == "classes":
            check_repeats(labels)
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

    def _check_scatter(self, scatter: ArrayLike, samples: Samples) -> Array:
        matrix, method = np.asarray(scatter), f"{type(self).__name__}.scatters"
        if matrix.shape != (samples.rank, samples.rank):
            raise ValueError(
                f"{method} must return two matrices of {samples.rank} x "
                f"{samples.rank}; got {matrix.shape}. For a graph's weights W, use "
                "laplacian_scatter(X, W)."
            )
        matrix = matrix.astype(np.float64, copy=False)
        if not np.isfinite(matrix).all():
            raise ValueError(
                f"{method} returned NaN or infinity. Check its weights, for example "
                "for a division by a distance of 0."
            )
        # A scatter that should be zero is all rounding error, and so not symmetric.
        size = max(np.abs(matrix).max(), 1e-8 * samples.total_scatter[0])
        if np.abs(matrix - matrix.T).max() > _MAX_ASYMMETRY * size:
            raise ValueError(
                f"{method} returned a matrix that is not symmetric. For a directed "
                "graph W, use laplacian_scatter(X, W), which averages W and W.T."
            )
        return matrix

    def _embed(self, samples: Samples, n_components: int) -> Self:
        between, within = (
            self._check_scatter(scatter, samples) for scatter in self.scatters(samples)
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
