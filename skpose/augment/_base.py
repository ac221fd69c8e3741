"""What ``AugmentedRegressor`` and ``PoseRegressor`` share."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import MetaEstimatorMixin, clone
from sklearn.callback import with_callbacks
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.metadata_routing import (
    UNUSED,
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skpose._intake import ImageEstimator, as_batch
from skpose._labels import AngleRegressorMixin, column_names
from skpose._utils._callbacks import CallbacksMixin
from skpose._utils._meta import final_step, fit_child, gives_bounds, requested
from skpose._utils._sklearn import HasMethods, Interval, checked_fit
from skpose._utils._typing import Array, Images
from skpose.augment._copies import with_copies
from skpose.augment._relabel import mirror_rule
from skpose.features import PixelFeatures
from skpose.label_distribution import LabelDistributionRegressor

Params = dict[str, Any]


def _gives_distributions(model: RegressorWithCopies) -> bool:
    return hasattr(final_step(model._unfitted()), "predict_distribution")


class RegressorWithCopies(
    CallbacksMixin, MetaEstimatorMixin, AngleRegressorMixin, ImageEstimator
):
    """Fits a clone of ``estimator`` on images and their copies, and predicts with it.

    A subclass says what that is trained on, and in which form it gets the images.
    """

    _parameter_constraints = {
        **ImageEstimator._parameter_constraints,
        "estimator": [HasMethods(["fit", "predict"]), None],
        "n_copies": [Interval(Integral, 0, None, closed="left")],
        "max_copies": [Interval(Integral, 0, None, closed="left")],
        "shift": [Interval(Real, 0, 0.5, closed="both")],
        "scale": [Interval(Real, 0, 1, closed="both")],
        "roll": [Interval(Real, 0, 180, closed="both")],
        "mirror": ["boolean", "array-like"],
        "random_state": ["random_state"],
    }
    # These are only handed on, so it is for the estimator to request them.
    __metadata_request__fit = {"groups": UNUSED}
    __metadata_request__predict = {"return_interval": UNUSED}

    estimator: Any
    max_copies: int
    shift: float
    scale: float
    roll: float
    mirror: Any
    random_state: Any

    @with_callbacks
    @checked_fit
    def fit(
        self, X: Any, y: ArrayLike, groups: ArrayLike | None = None, **params: Any
    ) -> Self:
        """Fit the estimator on the images and their copies.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : array-like of shape (n_images,) or (n_images, n_angles)
            Angles, with their zero anywhere.
        groups : array-like of shape (n_images,), default=None
            The person in each image, for the steps that request it.
        **params : dict
            For the steps that request them, or else for the estimator's own ``fit``,
            such as ``sample_weight``. A copy takes the values of its original.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        images = self._validate_images(X, reset=True)
        if groups is not None:
            params["groups"] = groups
        weights = params.get("sample_weight", 1)
        check_consistent_length(images, groups, weights if np.ndim(weights) else None)
        self._angle_names = column_names(y)
        child = clone(self._unfitted())
        with self._fit_task(X, y, 1, **params) as task:
            if get_config()["enable_metadata_routing"]:  # the rest was for callbacks
                params = {key: params[key] for key in requested(child, "fit", params)}
            images, labels, params = self._training_set(X, images, y, params)
            with self._child_task(task, child):
                fit_child(self, child, self._in_form(images), labels, params)
            self.estimator_ = child
        return self

    def predict(self, X: Any, return_interval: bool = False, **params: Any) -> Any:
        """Predict with the fitted estimator.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        return_interval : bool, default=False
            Also return bounds, if the estimator can.
        **params : dict
            For the estimator's ``predict``, such as ``return_distribution``.

        Returns
        -------
        angles : ndarray of shape (n_images,) or (n_images, n_angles)
            The predictions.
        bounds : ndarray of shape (n_images, 2) or (n_images, n_angles, 2)
            (low, high) on the last axis. Only if ``return_interval`` is True.
        """
        check_is_fitted(self, "estimator_")
        if return_interval:
            params["return_interval"] = True
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self, "predict", **params).estimator.predict
        return self._predict(self._validate_images(X, reset=False), params)

    @available_if(_gives_distributions)
    def predict_distribution(self, X: Any) -> Array:
        """Predict each angle's distribution over ``grid_``.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        distribution : ndarray of shape (n_images[, n_angles], n_values)
            Sums to 1 along the last axis.
        """
        return self.predict(X, return_distribution=True)[1]

    @property
    def grid_(self) -> Array:
        """The angles over which the estimator's last step gives its distributions."""
        return final_step(self.estimator_).grid_

    def get_metadata_routing(self) -> MetadataRouter:
        """Tell where metadata goes.

        Returns
        -------
        routing : :class:`~sklearn.utils.metadata_routing.MetadataRouter`
            ``fit`` and ``predict`` hand theirs to those of the estimator.
        """
        mapping = MethodMapping().add(caller="fit", callee="fit")
        mapping.add(caller="predict", callee="predict")
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        router.add(estimator=self._unfitted(), method_mapping=mapping)
        return self._with_callback_routing(router)

    def _unfitted(self) -> Any:
        if self.estimator is not None:
            return self.estimator
        regress = LabelDistributionRegressor()
        return Pipeline([("features", PixelFeatures()), ("regress", regress)])

    def _gives_bounds(self) -> bool:
        return gives_bounds(self.estimator_)

    def _training_set(
        self, X: Any, images: Images, y: Any, params: Params
    ) -> tuple[Images, Array, Params]:
        """Set ``_circles``, and return what the estimator is fitted on."""
        raise NotImplementedError

    def _in_form(self, images: Images) -> Images:
        return as_batch(images)

    def _with_copies(
        self,
        images: Images,
        labels: Array,
        columns: Sequence[str],
        n_each: int,
        params: Params,
    ) -> tuple[Images, Array, Params]:
        """Return the images, the labels and the parameters, each with its copies."""
        rule, n_images = mirror_rule(self.mirror, columns), len(images)
        n_copies = min(n_each * n_images, self.max_copies)
        self.mirror_rule_ = rule if n_copies else None
        if not n_copies:
            return images, labels, params
        if self.roll and self._circles.turns[0] != 360:
            raise ValueError("roll needs degrees. Convert y, or leave roll at 0.")
        images, labels, originals = with_copies(
            images,
            labels,
            columns,
            n_copies,
            shift=self.shift,
            scale=self.scale,
            roll=self.roll,
            mirror=rule,
            rng=check_random_state(self.random_state),
            map_images=self._map_images,
        )
        is_plain = not any("__" in name for name in params)
        if is_plain and requested(self._unfitted(), "fit", ["groups"]):
            # Even without people, a copy must stay in the inner fold of its original.
            params = {"groups": np.arange(n_images), **params}
        return images, labels, rows_of(params, n_images, originals)

    def _predict(self, images: Images, params: Params) -> Any:
        return self.estimator_.predict(self._in_form(images), **params)


def rows_of(params: Params, n_samples: int, rows: Array) -> Params:
    """Take these rows of each parameter that has one for every sample."""
    return {
        name: np.asarray(value)[rows] if np.shape(value)[:1] == (n_samples,) else value
        for name, value in params.items()
    }
