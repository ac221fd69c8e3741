"""The training data on its principal axes, where every embedding is solved."""

from typing import NamedTuple

import numpy as np

from skpose._utils._linalg import eigh_descending
from skpose._utils._typing import Array

# A variance this far below the largest is rounding error, float32 input included.
_NULL_VARIANCE = 1e-12


class Samples(NamedTuple):
    """The training data as :meth:`GraphEmbedding.scatters` gets it.

    It is centred, on its principal axes and without the null space, so distances are
    those of the input. The rows are in the order of ``X``.
    """

    #: Of shape (n_samples, rank).
    coordinates: Array
    #: The labels as they were given to ``fit``.
    y: Array
    #: A number for each distinct label, ascending from 0.
    labels: Array
    #: The diagonal of ``coordinates.T @ coordinates``.
    total_scatter: Array
    #: Of shape (n_features, rank), with orthonormal columns.
    axes: Array
    #: Of shape (n_features,).
    mean: Array
    #: The row numbers, sorted by class and then by content.
    order: Array

    def sorted(self) -> Samples:
        """Sort the rows, so that not even ties depend on the order they came in.

        Returns
        -------
        samples : :class:`Samples`
            The same samples, by class and then by content.
        """
        return self._replace(
            coordinates=self.coordinates[self.order],
            y=self.y[self.order],
            labels=self.labels[self.order],
            order=np.arange(len(self.order)),
        )

    @property
    def rank(self) -> int:
        """The number of coordinates."""
        return self.coordinates.shape[1]

    @property
    def mean_squared_distance(self) -> float:
        """The mean over all pairs, each sample with itself included."""
        return 2 * self.total_scatter.sum() / len(self.coordinates)


def reduce_samples(X: Array, labels: Array, y: Array) -> Samples:
    """Centre and rotate ``X``, which is float64 and C-contiguous."""
    # On sorted rows, not even rounding depends on the order they came in.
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
    labels = np.unique(labels, return_inverse=True)[1]
    coordinates = coordinates[order.argsort()]
    return Samples(coordinates, y, labels, scatter, axes, origin + shift, order)
