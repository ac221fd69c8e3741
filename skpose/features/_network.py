"""What the shipped pose network sees in a crop."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skpose._finding import (
    N_FEATURES,
    N_FRAMING_CROPS,
    KeepsNetworks,
    angles_of,
    framed_window,
    learn_framing,
)
from skpose._intake import ImageEstimator, clip_crops
from skpose._labels import ANGLE_NAMES, balanced_sample
from skpose._utils._sklearn import StrOptions, check_input_features, checked_fit
from skpose._utils._typing import Array, Images
from skpose._windows import float_dtype

# With few labels the answers rest on the network, so it reads each face until it has
# settled, and once more. With many, one pass does as well on Pointing'04 and QMUL.
_MANY_CROPS = 1000
# For crops in which no faces are found: a centred square of 1.5 sides of the face.
_CENTRED = np.outer([1, 0, 0, 0], np.log([1, 1, 1.5, 1.5]))


class NetworkFeatures(KeepsNetworks, TransformerMixin, ImageEstimator):
    """Features of a face or head crop from the pose network that ships with skpose.

    ``fit`` looks at a few crops to learn where their faces lie, so crops may be tight
    or loose. The network itself is not changed, and is saved with the step, so later
    versions of skpose give the same features. It learnt from everyday photos; for
    images unlike those, join it with :class:`HOGFeatures`, as
    :func:`~skpose.pipelines.make_pose_pipeline` does.

    Parameters
    ----------
    output : {"convolution", "pose"}, default="convolution"
        The square roots of the 512 values of the network's last convolution. Or the
        network's own answer: yaw, pitch and roll in degrees, and its doubt that there
        is a face, which is 0 wherever it sees one.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers. None means 1, outside a joblib context.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    framing_ : ndarray of shape (4, 4), or None
        How the crops' place and size round a face depend on its pose. None if too few
        faces were found; the network then starts from the middle of each crop.

    See Also
    --------
    skpose.head.HeadPoseEstimator : The same network's angles for whole photos.

    References
    ----------
    The network is skpose's own, and :doc:`/training` says how it was made. It gives a
    rotation as a matrix, following:

    J. Levinson, C. Esteves, K. Chen, N. Snavely, A. Kanazawa, A. Rostamizadeh and A.
    Makadia, "An analysis of SVD for deep rotation estimation", NeurIPS 2020.

    Examples
    --------
    >>> from skpose import NetworkFeatures, make_lde_pipeline
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(3, random_state=0)
    >>> NetworkFeatures().fit_transform(heads.images).shape
    (195, 512)
    >>> model = make_lde_pipeline(features=NetworkFeatures())
    """

    _parameter_constraints = {
        **ImageEstimator._parameter_constraints,
        "output": [StrOptions({"convolution", "pose"})],
    }

    def __init__(
        self,
        *,
        output: str = "convolution",
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.output = output
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @checked_fit
    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn where the faces lie in the crops.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : array-like of shape (n_images,) or (n_images, n_angles), default=None
            If given, the crops that are looked at are spread over the poses.

        Returns
        -------
        self : object
            The fitted step.
        """
        images = self._validate_images(X, reset=True)
        crops = [images[i] for i in balanced_sample(y, len(images), N_FRAMING_CROPS)]
        self._keep_networks()
        self.framing_ = learn_framing(self._networks, clip_crops(crops))
        self._reads_again = len(images) < _MANY_CROPS
        self._strictness = self._networks.quick_strictness if self._reads_again else 0.0
        self._remember_params()
        return self

    def transform(self, X: Any) -> Array:
        """Describe each crop by one row of features.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        features : ndarray of shape (n_images, 512) or (n_images, 4)
            float32 for pixels of up to 16 bits and for float32, otherwise float64.
        """
        check_is_fitted(self, "framing_")
        images = self._validate_images(X, reset=False)
        describe = partial(self._as_fitted()._describe, dtype=float_dtype(images))
        return self._map_images(describe, images)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the output features.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str objects
            One name per column of the output.
        """
        check_is_fitted(self, "framing_")
        check_input_features(self, input_features)
        if self._as_fitted().output == "pose":
            return np.array([*ANGLE_NAMES, "doubt"], object)
        return np.array([f"network{index}" for index in range(N_FEATURES)], object)

    def _describe(self, crops: Images, dtype: DTypeLike) -> Array:
        framing = _CENTRED if self.framing_ is None else self.framing_
        read, lenses = self._networks.reader.read_all, [None] * len(crops)
        windows = [framed_window(framing, crop) for crop in crops]
        faces = read(crops, windows, lenses, self._strictness)
        # Given more passes, the network would find a head in almost anything.
        doubts = [max(-face.logit, 0) for face in faces]
        if self._reads_again:
            faces = read(crops, [face.window for face in faces], lenses, strictness=0)
        if self.output == "convolution":
            return np.sqrt([face.features for face in faces], dtype=dtype)
        return np.column_stack([angles_of(faces), doubts]).astype(dtype)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
