"""The base of the steps that learn nothing from images, and so need no ``fit``."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from skpose._intake._estimator import ImageEstimator
from skpose._utils._sklearn import (
    check_input_features,
    check_params,
    checked_fit,
)
from skpose._utils._typing import Array, Images


class StatelessStep(TransformerMixin, ImageEstimator):
    """A step whose methods work on a configured copy of itself.

    Once fitted, that copy has the parameters of the ``fit``. Before any ``fit``, it has
    the current ones, and is set up for the images of the call. After a refit that
    failed there is none, since the later steps of a pipeline expect the old output.
    """

    # An attribute that _set_up sets. A step without one never counts as fitted.
    _fitted_attribute = ""

    @checked_fit
    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the images. Nothing is learnt, so this is optional.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The estimator itself.
        """
        self._set_up(self._validate_images(X, reset=True))
        self._remember_params()
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the columns of ``transform``.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str objects
            One name for each column.
        """
        check_input_features(self, input_features)
        if not self._is_fitted():
            check_params(self)
        return np.array(list(self._configured_copy([])._output_names()), object)

    def _set_up(self, images: Images) -> None:
        """Set the fitted attributes. There are no images if only names are wanted."""

    def _output_names(self) -> Iterable[str]:
        raise NotImplementedError

    def _copy_and_images(self, X: Any) -> tuple[Self, Images]:
        """Return the configured copy, and the images in ``X``."""
        images = self._check(X)
        return self._configured_copy(images), images

    def _check(self, X: Any) -> Images:
        """Return the images in ``X``, and check the parameters if ``fit`` has not."""
        if not self._is_fitted():
            check_params(self)
        return self._validate_images(X, reset=False)

    def _configured_copy(self, images: Images) -> Self:
        if self._is_fitted():
            return self._as_fitted()
        if hasattr(self, "_lost_its_fit"):
            raise NotFittedError(
                f"The last fit of this {type(self).__name__} failed. Call 'fit' again."
            )
        step = self._shallow_copy(_fitted_params={})
        step._set_up(images)
        return step

    def _require_images(self, images: Images) -> None:
        if not len(images):
            raise NotFittedError(
                f"The output of this {type(self).__name__} depends on the images. Call "
                "'fit' before asking for its names."
            )

    def _is_fitted(self) -> bool:
        return hasattr(self, self._fitted_attribute)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
