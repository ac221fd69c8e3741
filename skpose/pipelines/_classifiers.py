"""scikit-learn's classifiers, for labels as the embeddings take them.

They are subclasses and no wrappers, so that parameters keep their usual names.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.utils import Tags, check_array, column_or_1d

from skpose._labels import (
    check_given,
    check_repeats,
    column_names,
    encode_labels,
    in_models_order,
)
from skpose._utils._saving import Versioned
from skpose._utils._sklearn import check_sample_weight, checked_fit
from skpose._utils._typing import Array
from skpose.embedding._base import COUNT


class PoseClassesMixin(Versioned):
    """Numbers the distinct labels for the classifier that follows it."""

    @checked_fit
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit with one class for each distinct label.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            Labels of any type. Each distinct value or row is a class.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        labels = _check_labels(y, self)
        codes = encode_labels(labels)
        if labels.shape[1:] == (1,):
            column_or_1d(labels, warn=True)  # as every classifier must warn
        if labels.dtype.kind == "f" and (labels % 1).any():
            check_repeats(codes)
        self._fit_codes(X, codes)
        self.poses_ = labels[np.unique(codes, return_index=True)[1]]
        self._angle_names = column_names(y)
        if labels.ndim == 1:
            self.classes_ = self.poses_
        return self

    def _fit_codes(self, X: ArrayLike, codes: Array) -> None:
        super().fit(X, codes)

    def predict(self, X: ArrayLike) -> Array:
        """Predict labels of the kind that ``fit`` was given.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_angles)
            Values or rows of ``poses_``.
        """
        classes = super().predict(X)
        return classes if self.poses_.ndim == 1 else self.poses_[classes]

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the share of poses that are right in every angle.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            True labels. A table is matched with the model's columns by name.
        sample_weight : array-like of shape (n_samples,), default=None
            Weight of each sample.

        Returns
        -------
        score : float
            From 0 to 1.
        """
        predicted = self.predict(X)
        predicted = predicted.reshape(len(predicted), -1)
        labels = _check_labels(in_models_order(y, self, predicted.shape[1]), self)
        if len(labels) != len(predicted) or labels.size != predicted.size:
            raise ValueError(
                f"y has shape {labels.shape}, but the model predicts "
                f"{predicted.shape}. Pass the same kind of labels as in fit."
            )
        is_right: Array = (labels.reshape(predicted.shape) == predicted).all(axis=1)
        return float(
            np.average(is_right, weights=check_sample_weight(sample_weight, labels))
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # A row is one class, and not a label for each of several outputs.
        tags.classifier_tags.multi_label = tags.target_tags.multi_output = False
        tags.array_api_support = False
        return tags


class PoseKNeighbors(PoseClassesMixin, KNeighborsClassifier):
    """Answer with the most common pose among the nearest training samples.

    This is :class:`~sklearn.neighbors.KNeighborsClassifier` for labels of any kind:
    text, 22.5, or rows of angles. Neighbours vote for whole rows.

    Parameters
    ----------
    n_neighbors, weights, algorithm, leaf_size, p, metric, metric_params, n_jobs
        As in :class:`~sklearn.neighbors.KNeighborsClassifier`.

    Attributes
    ----------
    poses_ : ndarray of shape (n_classes,) or (n_classes, n_angles)
        The distinct labels, in the order of ``predict_proba``'s columns.

    References
    ----------
    T. Cover and P. Hart, "Nearest neighbor pattern classification", IEEE Transactions
    on Information Theory 13(1), 1967.

    Examples
    --------
    >>> from skpose import PoseKNeighbors
    >>> X, y = [[0], [1], [8], [9]], [(0, 0), (0, 0), (22.5, 15), (22.5, 15)]
    >>> PoseKNeighbors(1).fit(X, y).predict([[7]])
    array([[22.5, 15. ]])
    """


class PoseCentroid(PoseClassesMixin, NearestCentroid):
    """Answer with the pose whose mean is nearest: the minimum-distance classifier.

    This is :class:`~sklearn.neighbors.NearestCentroid` for labels of any kind: text,
    22.5, or rows of angles.

    Parameters
    ----------
    metric, shrink_threshold, priors
        As in :class:`~sklearn.neighbors.NearestCentroid`.

    Attributes
    ----------
    poses_ : ndarray of shape (n_classes,) or (n_classes, n_angles)
        The distinct labels, in the order of ``centroids_``.

    References
    ----------
    M. Tofighi, H. Kalbkhani, M. G. Shayesteh and M. Ghasemzadeh, "Robust head pose
    estimation using contourlet transform", arXiv:1204.5431, 2012.

    Examples
    --------
    >>> from skpose import PoseCentroid
    >>> PoseCentroid().fit([[0], [1], [8], [9]], [0, 0, 22.5, 22.5]).predict([[7]])
    array([22.5])
    """


class PoseLDA(PoseClassesMixin, LinearDiscriminantAnalysis):
    """Linear discriminant analysis with one class for each distinct pose.

    This is :class:`~sklearn.discriminant_analysis.LinearDiscriminantAnalysis` for
    labels of any kind: text, 22.5, or rows of angles.

    Parameters
    ----------
    solver, shrinkage, priors, n_components, store_covariance, tol, covariance_estimator
        As in :class:`~sklearn.discriminant_analysis.LinearDiscriminantAnalysis`.
    max_components : int, default=None
        Upper bound for ``n_components=None``. Unlike ``n_components``, it may exceed
        what the classes allow.

    Attributes
    ----------
    poses_ : ndarray of shape (n_classes,) or (n_classes, n_angles)
        The distinct labels, in the order of ``means_``.

    References
    ----------
    R. A. Fisher, "The use of multiple measurements in taxonomic problems", Annals of
    Eugenics 7(2), 1936.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skpose import PoseLDA
    >>> X, y = load_iris(return_X_y=True)
    >>> PoseLDA(max_components=3).fit_transform(X, 22.5 * y).shape
    (150, 2)
    """

    _parameter_constraints = {
        **LinearDiscriminantAnalysis._parameter_constraints,
        "max_components": [COUNT, None],
    }

    def __init__(
        self,
        solver: str = "svd",
        shrinkage: float | str | None = None,
        priors: ArrayLike | None = None,
        n_components: int | None = None,
        store_covariance: bool = False,
        tol: float = 1e-4,
        covariance_estimator: Any = None,
        *,
        max_components: int | None = None,
    ) -> None:
        super().__init__(
            solver,
            shrinkage,
            priors,
            n_components,
            store_covariance,
            tol,
            covariance_estimator,
        )
        self.max_components = max_components

    def _fit_codes(self, X: ArrayLike, codes: Array) -> None:
        super()._fit_codes(X, codes)
        if self.n_components is None and self.max_components and self.solver != "lsqr":
            self.scalings_: Array = self.scalings_[:, : self.max_components]
            self._n_features_out: int = min(self._n_features_out, self.max_components)


def _check_labels(y: Any, estimator: Any) -> Array:
    check_given(y, estimator)
    return check_array(y, ensure_2d=False, dtype=None, input_name="y")
