"""Let a step that needs classes sit in a pipeline that fits on angles."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, TransformerMixin, clone
from sklearn.callback import with_callbacks
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from skpose._labels import encode_labels
from skpose._utils._callbacks import CallbacksMixin
from skpose._utils._saving import Versioned
from skpose._utils._sklearn import HasMethods, check_input_features, checked_fit
from skpose._utils._typing import Array


class PosesAsClasses(CallbacksMixin, MetaEstimatorMixin, TransformerMixin, Versioned):
    """Fit a transformer with one class for each distinct pose.

    A ``Pipeline`` gives every step the same ``y``, and steps such as LDA and NCA refuse
    rows of angles. skpose's own embeddings take them as they are.

    Parameters
    ----------
    estimator : transformer, default=None
        A step that fits on classes. None is ``LinearDiscriminantAnalysis()``.

    Attributes
    ----------
    estimator_ : transformer
        The fitted clone of ``estimator``.

    References
    ----------
    R. A. Fisher, "The use of multiple measurements in taxonomic problems", Annals of
    Eugenics 7(2), 1936, for the default.

    Examples
    --------
    >>> from sklearn.neighbors import NeighborhoodComponentsAnalysis
    >>> from skpose import PosesAsClasses, make_lde_pipeline
    >>> embed = PosesAsClasses(NeighborhoodComponentsAnalysis(10))
    >>> model = make_lde_pipeline().set_params(embed=embed)
    """

    _parameter_constraints = {"estimator": [HasMethods(["fit", "transform"]), None]}

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    @with_callbacks
    @checked_fit
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Number the poses, and fit the estimator on those numbers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.
        y : array-like of shape (n_samples,) or (n_samples, n_angles)
            Labels of any type. Each distinct value or row is a class.

        Returns
        -------
        self : object
            The fitted step.
        """
        features, labels = validate_data(self, X, y, multi_output=True)
        own = LinearDiscriminantAnalysis() if self.estimator is None else self.estimator
        self.estimator_ = clone(own)
        with self._fit_task(X, y, 1) as task, self._child_task(task, self.estimator_):
            self.estimator_.fit(features, encode_labels(labels))
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Transform with the fitted estimator.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Features.

        Returns
        -------
        embedded : ndarray of shape (n_samples, n_components)
            The estimator's output.
        """
        check_is_fitted(self)
        features = validate_data(self, X, reset=False)
        return np.asarray(self.estimator_.transform(features))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the outputs as the estimator does.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str objects
            One name for each column.
        """
        check_is_fitted(self)
        check_input_features(self, input_features)
        return self.estimator_.get_feature_names_out()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
