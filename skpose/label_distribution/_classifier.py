"""Pose classes from a predicted distribution."""

from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from skpose._utils._sklearn import checked_fit
from skpose._utils._typing import Array
from skpose.label_distribution._base import (
    FLOATS,
    LabelDistribution,
    check_weights,
    soft_labels,
    to_distribution,
)

# In label widths: far enough for classes without an order to share nothing.
_UNRELATED = 20


class LabelDistributionClassifier(ClassifierMixin, LabelDistribution):
    """Classify an angle, letting each sample also teach the neighbouring classes.

    Numeric classes are taken for angles: each label becomes a Gaussian over them,
    which kernel ridge learns to predict. Other classes have no neighbours. See
    :ref:`pose-pipeline`.

    Parameters
    ----------
    label_width : float, default=0.6
        Standard deviation of the soft labels, in median gaps between classes.
    alpha : float, default=0.1
        Ridge penalty.
    gamma : float, default=1.0
        The kernel is ``exp(-gamma d^2 / t)``, with ``t`` the mean squared distance
        between training samples.
    n_components : int, default=300
        More features than this are first reduced to their principal subspace.
    max_exact : int, default=6000
        Beyond this many samples the kernel is expanded on half as many centres, so
        that time and memory grow linearly.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes.

    See Also
    --------
    LabelDistributionRegressor : For the least error in degrees, and several angles.

    References
    ----------
    X. Geng and Y. Xia, "Head pose estimation based on multivariate label distribution",
    CVPR 2014.

    Examples
    --------
    >>> from skpose import LabelDistributionClassifier
    >>> X, y = [[-1.0], [-0.9], [0.0], [0.1], [0.9], [1.0]], [-30, -30, 0, 0, 30, 30]
    >>> LabelDistributionClassifier().fit(X, y).predict([[0.8]])
    array([30])
    """

    def __init__(
        self,
        *,
        label_width: float = 0.6,
        alpha: float = 0.1,
        gamma: float = 1.0,
        n_components: int = 300,
        max_exact: int = 6000,
    ) -> None:
        self.label_width = label_width
        self.alpha = alpha
        self.gamma = gamma
        self.n_components = n_components
        self.max_exact = max_exact

    @checked_fit
    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn to predict the soft labels.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,)
            Classes: whole numbers or strings.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each sample counts; 2 is like a sample that is there twice.
            Weights whose mean is below 1 are scaled up to that.

        Returns
        -------
        self : object
            The fitted classifier.
        """
        features, labels = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(labels)
        weights, rows = check_weights(sample_weight, features)
        features, labels = features[rows], labels[rows]
        self.classes_, codes = np.unique(labels, return_inverse=True)
        grid = _UNRELATED * np.arange(len(self.classes_), dtype=np.float64)
        if len(grid) > 1 and isinstance(self.classes_[0], Real):
            grid = self.classes_.astype(np.float64)
            grid /= self.label_width * np.median(np.diff(grid))
        Z = self._fit_subspace(features, weights)
        targets = soft_labels(grid[codes], grid, Z.dtype)
        self._model = self._fit_model(Z, grid[codes, None], targets, weights)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """Predict the distribution over ``classes_``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.

        Returns
        -------
        distribution : ndarray of shape (n_samples, n_classes)
            Rows sum to 1. They are not calibrated probabilities.
        """
        Z = self._embed(self._check_features(X))
        return to_distribution(self._model.predict(Z)[0])

    def predict(self, X: ArrayLike) -> Array:
        """Predict the most likely class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            Values of ``classes_``.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
