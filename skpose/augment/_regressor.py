"""A regressor that also trains on moved and mirrored copies of the images."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from skpose._intake import ImageEstimator, check_size, is_rows
from skpose._sklearn import HasMethods, Interval, Options, StrOptions, fit_context
from skpose._subspace import blocks, look_alike_groups, spread_indices
from skpose._typing import Array, Images, Size
from skpose.augment import _mirroring
from skpose.augment._alignment import Aligner
from skpose.augment._steps import fit_steps, predict_steps, split_steps
from skpose.augment._windows import compose, cut, grey_sources, random_changes
from skpose.features import PixelFeatures
from skpose.head._framing import learn_framing
from skpose.label_distribution import LabelDistributionRegressor

_PREDICT_BLOCK = 4096


class AugmentedRegressor(
    MetaEstimatorMixin, MultiOutputMixin, RegressorMixin, ImageEstimator
):
    """Fit a regressor on the images and on shifted, scaled and mirrored copies.

    The copies are made inside ``fit``, so cross-validation never tests on a copy of a
    training image. See :ref:`pose-pipeline`.

    Parameters
    ----------
    estimator : regressor, default=None
        Takes images; usually a ``Pipeline``. If its first step is one of
        :mod:`skpose.features`, that step runs chunk by chunk and the copies are
        never stored. None is pixels and a label distribution regressor.
    n_copies : int, default=1
        Copies per image.
    max_copies : int, default=3000
        Limit on their total number: a large set has enough variety of its own.
    shift : float, default=0.03
        Largest shift, as a share of the image's side.
    scale : float, default=0.06
        Largest relative change of size.
    mirror : "auto" or False, default="auto"
        Mirror copies only if a trial model shows that each label is then either
        unchanged, like pitch, or reflected about some value, like yaw.
    n_refinements : int, default=0
        Times that each crop is re-centred and re-scaled on its face, in ``fit`` and
        ``predict``. How to do that is learnt from shifted copies, without boxes.
    size : (height, width), default=None
        Give the estimator grey images of this size. None gives it images in the
        form of ``X``.
    random_state : int or RandomState instance, default=0
        Seeds the shifts and scales.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers. None means 1, outside a joblib context.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    estimator_ : regressor
        The fitted clone of ``estimator``.
    mirror_rule_ : tuple of two ndarrays of shape (n_angles,), or None
        ``(signs, offsets)``: a mirrored image got the labels ``signs * y + offsets``.
        None if nothing was mirrored.

    Examples
    --------
    >>> from skpose import AugmentedRegressor
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(4, random_state=0)
    >>> model = AugmentedRegressor().fit(heads.images, heads.angles)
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
        "mirror": [StrOptions({"auto"}), Options(bool, {False})],
        "n_refinements": [Interval(Integral, 0, None, closed="left")],
        "size": ["array-like", None],
        "random_state": ["random_state"],
    }
    __metadata_request__fit = {"groups": True}
    __metadata_request__predict = {"return_interval": True}

    def __init__(
        self,
        estimator: Any = None,
        *,
        n_copies: int = 1,
        max_copies: int = 3000,
        shift: float = 0.03,
        scale: float = 0.06,
        mirror: str | bool = "auto",
        n_refinements: int = 0,
        size: Size | None = None,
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
        self.mirror = mirror
        self.n_refinements = n_refinements
        self.size = size
        self.random_state = random_state
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=False)
    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Make the copies, and fit the estimator on them and the originals.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : array-like of shape (n_images,) or (n_images, n_angles)
            Angles, in any convention.
        groups : array-like of shape (n_images,), default=None
            The person in each image. It goes to the steps that take ``groups``, with
            each copy in the group of its original.

        Returns
        -------
        self : object
            The fitted regressor.
        """
        images = self._validate_images(X, reset=True)
        labels = _check_labels(y, images, groups)
        rng = check_random_state(self.random_state)
        estimator = clone(self._default() if self.estimator is None else self.estimator)
        self._features, steps = split_steps(estimator)
        self._size = None if self.size is None else check_size(self.size)
        # A feature step takes any images. Other estimators get the form of this X.
        fixed_form = self.size is None and self._features is None
        self._rows = fixed_form and is_rows(X)
        self._stack_size = self._size
        if fixed_form and not isinstance(images, list):
            self._stack_size = images.shape[1:3]
        windows = self._fit_aligner(images, rng)
        if self._features is not None:
            self._features.fit(self._view(images[:1], windows[:1], np.zeros(1, bool)))

        n_copies = min(self.n_copies * len(images), self.max_copies)
        self.mirror_rule_ = None
        if self.mirror and n_copies and len(images) >= _mirroring.MIN_SAMPLES:
            trial = spread_indices(len(images), _mirroring.MAX_SAMPLES)
            plain, flipped = (
                self._as_table(self._views_of(images, trial, windows[trial], mirror))
                for mirror in (False, True)
            )
            self.mirror_rule_ = _mirroring.find_mirror_rule(
                plain, flipped, labels[trial]
            )

        copied = np.resize(rng.permutation(len(images)), n_copies)
        sources = np.r_[: len(images), copied]
        changes = random_changes(n_copies, self.shift, self.scale, rng)
        windows = np.r_[windows, compose(windows[copied], changes)]
        labels = labels[sources]
        mirrored = np.zeros(len(sources), bool)
        if self.mirror_rule_ is not None:
            reflected, usable = _mirroring.mirror_labels(labels, *self.mirror_rule_)
            # The first copy of each image is mirrored, the second is not, and so on.
            mirrored = usable & (np.arange(len(sources)) // len(images) % 2 == 1)
            labels[mirrored] = reflected[mirrored]
        views = self._views_of(images, sources, windows, mirrored)
        # Even without people, a copy must stay in the inner fold of its original.
        if groups is None and any(has_fit_parameter(step, "groups") for step in steps):
            originals = slice(len(images))
            groups = look_alike_groups(
                self._as_table(views[originals]), labels[originals]
            )
        fit_steps(
            steps,
            views,
            labels,
            None if groups is None else np.asarray(groups)[sources],
        )
        # For PoseTracker, which has to crop new faces as these were cropped.
        self._framing = learn_framing(images)
        self.estimator_ = estimator
        return self

    def predict(self, X: Any, return_interval: bool = False) -> Any:
        """Predict with the fitted estimator.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        return_interval : bool, default=False
            Also return bounds, if the estimator's last step can.

        Returns
        -------
        angles : ndarray of shape (n_images,) or (n_images, n_angles)
            The predictions.
        bounds : ndarray of shape (n_images, 2) or (n_images, n_angles, 2)
            (low, high) on the last axis. Only if ``return_interval`` is True.
        """
        check_is_fitted(self, "estimator_")
        images = self._validate_images(X, reset=False)
        _, steps = split_steps(self.estimator_)
        params = {"return_interval": True} if return_interval else {}
        results = [
            predict_steps(
                steps,
                self._map_images(self._refine_and_describe, images[rows]),
                **params,
            )
            for rows in blocks(len(images), _PREDICT_BLOCK)
        ]
        if return_interval:
            return tuple(map(np.concatenate, zip(*results, strict=True)))
        return np.concatenate(results)

    def _default(self) -> Pipeline:
        features = PixelFeatures()
        return Pipeline(
            [("features", features), ("regress", LabelDistributionRegressor())]
        )

    def _fit_aligner(self, images: Images, rng: np.random.RandomState) -> Array:
        """Learn to refine crops, and return the refined windows of the images."""
        windows = np.zeros((len(images), 3))
        self._aligner = None
        if self.n_refinements:
            self._aligner = Aligner()
            for step in range(self.n_refinements):
                self._aligner.add_step(images, windows, rng, self._map_images)
                refine = partial(self._aligner.refine, first_step=step)
                windows = self._map_images(refine, images, windows)
        return windows

    def _views_of(
        self, images: Images, sources: Array, windows: Array, mirrored: Any
    ) -> Any:
        chosen = [images[source] for source in sources]
        mirrored = np.broadcast_to(mirrored, len(sources))
        return self._map_images(self._describe, chosen, windows, mirrored)

    def _as_table(self, views: Any) -> Array:
        if self._features is not None or self._rows:
            return np.asarray(views, np.float32)
        return np.asarray(PixelFeatures(local_contrast=3).fit_transform(views))

    def _refine_and_describe(self, images: Images) -> Any:
        windows = np.zeros((len(images), 3))
        if self._size is not None:  # shrink once, for the aligner and the view alike
            images = grey_sources(images, self._size)
        if self._aligner is not None:
            windows = self._aligner.refine(images, windows)
        return self._describe(images, windows, np.zeros(len(images), bool))

    def _describe(self, images: Images, windows: Array, mirrored: Array) -> Any:
        views = self._view(images, windows, mirrored)
        return (
            views
            if self._features is None
            else np.asarray(self._features.transform(views))
        )

    def _view(self, images: Images, windows: Array, mirrored: Array) -> Images:
        if self._size is not None:
            images = grey_sources(images, self._size)
        views = []
        for image, window, mirror in zip(images, windows, mirrored, strict=True):
            size = self._stack_size or image.shape[:2]
            if window.any() or size != image.shape[:2]:
                image = cut(image, window, size)
            views.append(image[:, ::-1] if mirror else image)
        if self._rows:
            return np.reshape(views, (len(views), -1))
        return views if self._stack_size is None else np.stack(views)


def _check_labels(y: Any, images: Images, groups: Any) -> Array:
    if y is None:
        raise ValueError(
            "AugmentedRegressor requires y to be passed, but the target y is None."
        )
    labels = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    check_consistent_length(range(len(images)), labels, groups)
    if len(images) < 2:
        raise ValueError("X holds 1 sample, but at least 2 images are needed.")
    return labels
