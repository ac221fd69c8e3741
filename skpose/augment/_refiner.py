"""A pipeline step that makes crops agree with each other."""

import math
from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skpose._intake import ImageEstimator, check_size, is_rows, tables_only_for_rows
from skpose._labels import balanced_sample
from skpose._utils._sklearn import (
    Interval,
    StrOptions,
    check_input_features,
    checked_fit,
)
from skpose._utils._typing import Array, Images, Size
from skpose.augment._alignment import N_EXAMPLES, Aligner
from skpose.augment._moves import cut_window, grey_sources

# Limits of the shorter side for size="auto". No feature step needs more detail.
_AUTO_SIDES = (16, 96)
_MAX_AUTO_ASPECT = 2


@tables_only_for_rows
class CropRefiner(TransformerMixin, ImageEstimator):
    """Move and zoom each crop towards the way that most training crops are framed.

    Boxes drawn by hand or by a detector are a little off, each in its own way. A linear
    model learns from HOG features to undo random shifts and zooms of the training
    crops. It needs no boxes and knows nothing of faces, so it suits any kind of camera.

    Parameters
    ----------
    n_steps : int, default=1
        How often each crop is corrected. One step moves it by up to 12 % of its side.
    size : (height, width), "auto" or None, default="auto"
        Size of the refined crops, which are grey. "auto" takes the typical size of the
        training crops, shrunk to at most 96 pixels on the shorter side. None keeps each
        crop's own size, dtype and channels.
    dtype : {"float32", "uint8"}, default="float32"
        Type of the refined crops, unless ``size`` is None. "uint8" stretches each over
        0 to 255, and takes a quarter of the memory.
    random_state : int or RandomState instance, default=0
        Seeds the shifts and zooms.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers. None means 1, outside a joblib context.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    size_ : (height, width) or None
        Size of the refined crops.

    References
    ----------
    X. Xiong and F. De la Torre, "Supervised descent method and its applications to face
    alignment", CVPR 2013.

    Examples
    --------
    >>> from skpose import CropRefiner
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(2, size=(128, 128), color=True, random_state=0)
    >>> CropRefiner().fit_transform(heads.images).shape
    (130, 96, 96)
    """

    _parameter_constraints = {
        **ImageEstimator._parameter_constraints,
        "n_steps": [Interval(Integral, 0, None, closed="left")],
        "size": ["array-like", StrOptions({"auto"}), None],
        "dtype": [StrOptions({"float32", "uint8"})],
        "random_state": ["random_state"],
    }
    _helpers = {"_aligner": Aligner}

    def __init__(
        self,
        *,
        n_steps: int = 1,
        size: Size | str | None = "auto",
        dtype: str = "float32",
        random_state: Any = 0,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_steps = n_steps
        self.size = size
        self.dtype = dtype
        self.random_state = random_state
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @checked_fit
    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn to correct the crops.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : array-like of shape (n_images,) or (n_images, n_angles), default=None
            If given, the crops to learn from are spread over the poses.

        Returns
        -------
        self : object
            The fitted step.
        """
        images = self._validate_images(X, reset=True)
        sample = [images[i] for i in balanced_sample(y, len(images), N_EXAMPLES)]
        size = _typical_size(sample) if isinstance(self.size, str) else self.size
        self.size_ = None if size is None else check_size(size)
        self._crop_shape, self._dtype = self.size_ or images[0].shape, self.dtype
        rng, windows = check_random_state(self.random_state), np.zeros((len(sample), 3))
        self._aligner = Aligner()
        for step in range(self.n_steps):
            if step:
                refine = partial(self._aligner.refine, first_step=step - 1)
                windows = self._map_images(refine, sample, windows)
            self._aligner.add_step(sample, windows, rng, self._map_images)
        return self

    def transform(self, X: Any) -> Images:
        """Correct each crop.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        crops : ndarray of shape (n_images, height, width)
            Grey, unless ``size`` is None. If ``X`` holds rows, these are
            flattened too.
        """
        check_is_fitted(self, "size_")
        crops = self._map_images(self._refine, self._validate_images(X, reset=False))
        return crops.reshape(len(crops), -1) if is_rows(X) else crops

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the pixels of a flattened crop.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str objects
            One name per column of the output for rows.
        """
        check_is_fitted(self, "size_")
        check_input_features(self, input_features)
        n_values = math.prod(self._crop_shape)
        return np.array([f"refined{index}" for index in range(n_values)], object)

    def _refine(self, images: Images) -> Images:
        sources = images if self.size_ is None else grey_sources(images, self.size_)
        if is_stretched := self.size_ and self._dtype == "uint8":
            sources = [cv2.normalize(s, None, 0, 255, cv2.NORM_MINMAX) for s in sources]
        windows = self._aligner.refine(sources, np.zeros((len(images), 3)))
        crops = [
            cut_window(source, window, self.size_ or source.shape[:2])
            for source, window in zip(sources, windows, strict=True)
        ]
        if is_stretched:
            crops = list(map(cv2.convertScaleAbs, crops))
        may_differ = self.size_ is None and isinstance(images, list)
        return crops if may_differ else np.stack(crops)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _typical_size(images: Images) -> Size:
    sides = np.median([image.shape[:2] for image in images], axis=0)
    proportions = np.minimum(sides / sides.min(), _MAX_AUTO_ASPECT)
    height, width = np.rint(proportions * sides.min().clip(*_AUTO_SIDES)).astype(int)
    return int(height), int(width)
