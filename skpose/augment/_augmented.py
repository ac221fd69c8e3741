"""A regressor that also trains on moved and mirrored copies of the images."""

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

from skpose._intake import ImageEstimator, as_batch, is_rows
from skpose._labels import (
    AngleRegressorMixin,
    Circles,
    check_angles,
    column_names,
    meant_columns,
)
from skpose._utils._callbacks import CallbacksMixin
from skpose._utils._meta import final_step, fit_child, requested
from skpose._utils._sklearn import HasMethods, Interval, checked_fit
from skpose._utils._typing import Array, Images
from skpose.augment._moves import move, random_changes
from skpose.augment._relabel import mirror_rule, roll_labels
from skpose.features import PixelFeatures
from skpose.label_distribution import LabelDistributionRegressor

Params = dict[str, Any]


def _gives_distributions(model: AugmentedRegressor) -> bool:
    return hasattr(final_step(model._unfitted())[0], "predict_distribution")


class AugmentedRegressor(
    CallbacksMixin, MetaEstimatorMixin, AngleRegressorMixin, ImageEstimator
):
    """Fit a regressor on the images and on shifted, scaled and mirrored copies.

    The copies are made inside ``fit``, so cross-validation never tests on a copy of a
    training image. See :ref:`pose-pipeline`.

    Parameters
    ----------
    estimator : regressor, default=None
        Usually a ``Pipeline``. It gets a stack, a list or rows, as ``X`` is. None is
        pixels and a label distribution regressor.
    n_copies : int, default=1
        Copies per image.
    max_copies : int, default=3000
        Limit on their total number: a large set has enough variety of its own.
    shift : float, default=0.03
        Largest shift, as a share of the image's side.
    scale : float, default=0.06
        Largest relative change of size.
    roll : float, default=0
        Largest turn in the image's plane, in degrees. The labels are turned too, so
        they must follow :ref:`conventions`.
    mirror : bool or (signs, offsets), default=False
        A mirrored copy gets the labels ``signs * y + offsets``. True negates yaw and
        roll, which is right only if a frontal face has the labels 0.
    random_state : int or RandomState instance, default=0
        Seeds the shifts, scales and turns.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers that make the copies.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone of ``estimator``.
    mirror_rule_ : tuple of two ndarrays of shape (n_angles,), or None
        ``(signs, offsets)`` as they were used. None if nothing was mirrored.

    References
    ----------
    P. Y. Simard, D. Steinkraus and J. C. Platt, "Best practices for convolutional
    neural networks applied to visual document analysis", ICDAR 2003, on training with
    distorted copies.

    Examples
    --------
    >>> from skpose import AugmentedRegressor
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(4, random_state=0)
    >>> model = AugmentedRegressor(mirror=True).fit(heads.images, heads.angles)
    >>> model.mirror_rule_[0]
    array([-1.,  1.])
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

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_copies: int = 1,
        max_copies: int = 3000,
        shift: float = 0.03,
        scale: float = 0.06,
        roll: float = 0,
        mirror: Any = False,
        random_state: Any = 0,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_copies = n_copies
        self.max_copies = max_copies
        self.shift = shift
        self.scale = scale
        self.roll = roll
        self.mirror = mirror
        self.random_state = random_state
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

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
        self._angle_names, self._takes_rows = column_names(y), is_rows(X)
        child = clone(self._unfitted())
        with self._fit_task(X, y, 1, **params) as task:
            if get_config()["enable_metadata_routing"]:  # the rest was for callbacks
                params = {key: params[key] for key in requested(child, "fit", params)}
            images, labels, params = self._training_set(images, y, params)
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
        return final_step(self.estimator_)[0].grid_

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

    def _training_set(
        self, images: Images, y: Any, params: Params
    ) -> tuple[Images, Array, Params]:
        labels = check_angles(y, self)
        check_consistent_length(images, labels)
        circles = self._circles = Circles.of(labels)
        images, labels, params = self._with_copies(
            images, circles.unwrap(labels), meant_columns(y), params
        )
        return images, circles.wrap(labels), params

    def _with_copies(
        self, images: Images, labels: Array, columns: Sequence[str], params: Params
    ) -> tuple[Images, Array, Params]:
        """Return the images, the labels and the parameters, each with its copies."""
        rng, n_images = check_random_state(self.random_state), len(images)
        rule = mirror_rule(self.mirror, columns)
        each = bool(rule or self.roll) if self.n_copies is None else self.n_copies
        n_copies = min(each * n_images, self.max_copies)
        self.mirror_rule_ = rule if n_copies else None
        if not n_copies:
            return images, labels, params
        sources = np.resize(rng.permutation(n_images), n_copies)
        copied, flips = labels[sources].reshape(n_copies, -1), np.ones(n_copies, int)
        if self.mirror_rule_:
            # The first copy of each image is mirrored, the second is not, and so on.
            flips[mirrored := np.arange(n_copies) // n_images % 2 == 0] = -1
            signs, offsets = self.mirror_rule_
            copied[mirrored] = signs * copied[mirrored] + offsets
        windows = random_changes(n_copies, self.shift, self.scale, rng)
        rolls = rng.uniform(-self.roll, self.roll, n_copies)
        if self.roll:
            if self._circles.turns[0] != 360:
                raise ValueError("roll needs degrees. Convert y, or leave roll at 0.")
            copied = roll_labels(copied, columns, rolls)
        originals = [
            images[i][:, ::flip] for i, flip in zip(sources, flips, strict=True)
        ]
        copies = self._map_images(_move_all, originals, windows, rolls)
        is_plain = not any("__" in name for name in params)
        if is_plain and requested(self._unfitted(), "fit", ["groups"]):
            # Even without people, a copy must stay in the inner fold of its original.
            params = {"groups": np.arange(n_images), **params}
        return (
            images + copies
            if isinstance(images, list)
            else np.concatenate([images, copies]),
            np.concatenate([labels, copied.reshape(-1, *labels.shape[1:])]),
            rows_of(params, n_images, np.r_[:n_images, sources]),
        )

    def _in_form(self, images: Images) -> Images:
        if self._takes_rows and self.estimator is not None:
            return np.reshape(images, (len(images), -1))
        return as_batch(images)

    def _predict(self, images: Images, params: Params) -> Any:
        return self.estimator_.predict(self._in_form(images), **params)


def rows_of(params: Params, n_samples: int, rows: Array) -> Params:
    """Take these rows of each parameter that has one for every sample."""
    return {
        name: np.asarray(value)[rows] if np.shape(value)[:1] == (n_samples,) else value
        for name, value in params.items()
    }


def _move_all(images: Images, windows: Array, rolls: Array) -> list[Array]:
    return list(map(move, images, windows, rolls, strict=True))
