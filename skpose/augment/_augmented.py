"""A regressor that also trains on moved and mirrored copies of the images."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length

from skpose._intake import as_batch, is_rows
from skpose._labels import Circles, check_angles, meant_columns
from skpose._utils._typing import Array, Images
from skpose.augment._base import Params, RegressorWithCopies


class AugmentedRegressor(RegressorWithCopies):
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

    def _training_set(
        self, X: Any, images: Images, y: Any, params: Params
    ) -> tuple[Images, Array, Params]:
        self._takes_rows = is_rows(X)
        labels = check_angles(y, self)
        check_consistent_length(images, labels)
        circles = self._circles = Circles.of(labels)
        images, labels, params = self._with_copies(
            images, circles.unwrap(labels), meant_columns(y), self.n_copies, params
        )
        return images, circles.wrap(labels), params

    def _in_form(self, images: Images) -> Images:
        if self._takes_rows and self.estimator is not None:
            return np.reshape(images, (len(images), -1))
        return as_batch(images)
