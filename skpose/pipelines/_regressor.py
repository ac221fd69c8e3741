"""The meta-estimator that owns the way from frames to crops to angles."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_consistent_length

from skpose._finding import (
    N_FRAMING_CROPS,
    Face,
    KeepsNetworks,
    check_detector,
    learn_framing,
)
from skpose._intake import check_size, clip_crops, is_blank
from skpose._labels import (
    PERIOD,
    Circles,
    balanced_sample,
    check_angles,
    check_columns,
    meant_columns,
)
from skpose._utils._meta import unwrapped
from skpose._utils._sklearn import Interval, chunk_slices
from skpose._utils._typing import Array, Images
from skpose.augment._base import Params, RegressorWithCopies, rows_of
from skpose.augment._relabel import mirror_rule
from skpose.head import HeadCropper
from skpose.head._face_model import CROP_SIZE, FaceModel

# The estimator predicts this many images at a time, which bounds its memory.
_PREDICT_BLOCK = 2048


class PoseRegressor(KeepsNetworks, RegressorWithCopies):
    """Train any regressor of crops on faces, and record what it needs to be used.

    ``fit`` notes how the crops frame their faces, and the names and the period of the
    labels. With that, :func:`~skpose.head.predict_faces`, the tracker and the command
    can use the model on any frame. Images without a face are left out of ``fit`` with
    a warning. See :ref:`pose-pipeline`.

    Parameters
    ----------
    estimator : regressor, default=None
        Usually a ``Pipeline``. It gets a stack or a list of crops, and labels that do
        not jump where they wrap round. None is pixels and a label distribution
        regressor.
    cropper : :class:`~skpose.head.HeadCropper`, default=None
        With one, ``X`` holds whole frames, and a frame without a face gets NaN. With
        None, ``X`` holds crops.
    columns : sequence of str, default=None
        What each column of ``y`` is: "yaw", "pitch", "roll", or any other word. None
        takes a table's own names, and an array as yaw, pitch and roll in that order.
    period : float or "auto", default="auto"
        A whole turn in the labels' unit. "auto" is 2 pi if they are fractions that all
        lie within that, and otherwise 360.
    n_copies : int, default=None
        Copies per image. None is 1 if ``mirror`` or ``roll`` is set, and otherwise 0.
    max_copies, shift, scale, roll, mirror, random_state
        As in :class:`~skpose.augment.AugmentedRegressor`.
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
    cropper_ : HeadCropper or None
        The fitted clone of ``cropper``.
    columns_ : tuple of str
        The name of each column that it predicts, in lower case.
    period_ : float
        A whole turn.
    framing_ : ndarray of shape (4, 4), or None
        How the crops lie round the faces that skpose's networks see in them. None if
        they see too few, or if the cropper already goes by those faces.

    References
    ----------
    It follows no paper. Its copies are those of:

    P. Y. Simard, D. Steinkraus and J. C. Platt, "Best practices for convolutional
    neural networks applied to visual document analysis", ICDAR 2003.

    Examples
    --------
    >>> from skpose import HeadCropper, PoseRegressor, make_lde_pipeline
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(3, poses=[(-40, 0), (40, 0)], crop=False, random_state=0)
    >>> model = PoseRegressor(make_lde_pipeline(), cropper=HeadCropper())
    >>> model.fit(heads.images, heads.angles).columns_
    ('yaw', 'pitch')
    >>> model.predict([heads.images[0], 0 * heads.images[0]])
    array([[-40.,   0.],
           [ nan,  nan]])
    """

    _parameter_constraints = {
        **RegressorWithCopies._parameter_constraints,
        "cropper": [HeadCropper, None],
        "columns": ["array-like", None],
        "period": PERIOD,
        "n_copies": [Interval(Integral, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        estimator: Any = None,
        *,
        cropper: HeadCropper | None = None,
        columns: Sequence[str] | None = None,
        period: float | str = "auto",
        n_copies: int | None = None,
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
        self.cropper = cropper
        self.columns = columns
        self.period = period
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
        self.columns_ = meant_columns(y)
        if self.columns is not None and y is not None:
            self.columns_ = check_columns(self.columns, len(self.columns_))
        labels = check_angles(y, self, self.period, self.columns_)
        check_consistent_length(images, labels)
        self._keep_networks()
        self.cropper_ = self.cropper and clone(self.cropper).fit([images[0]])
        crops, faces = images, list[Face]()
        if self.cropper_:
            crops, has_face, faces = self.cropper_._crop_largest(images)
        else:
            has_face = np.array([not is_blank(crop) for crop in crops])
        if len(kept := _rows_to_fit(has_face)) < len(crops):
            crops, labels = _take(crops, kept), labels[kept]
            params = rows_of(params, len(images), kept)
        self._circles = Circles.of(labels, self.period, self.columns_)
        self.period_ = float(self._circles.turns[0])
        labels = self._circles.unwrap(labels)
        self._record_framing(crops, labels, faces)
        if (n_each := self.n_copies) is None:
            n_each = int(bool(mirror_rule(self.mirror, self.columns_) or self.roll))
        return self._with_copies(crops, labels, self.columns_, n_each, params)

    def _record_framing(self, crops: Images, labels: Array, faces: list[Face]) -> None:
        sizes = {crop.shape[:2] for crop in crops}
        self._crop_size = check_size(sizes.pop()) if len(sizes) == 1 else CROP_SIZE
        self._told, self.framing_ = "readings", None
        if not all(face.is_read for face in faces):
            self._told = "angles" if any(f.has_pose for f in faces) else "boxes"
        if not faces or self._told != "readings":
            sample = _take(crops, balanced_sample(labels, len(crops), N_FRAMING_CROPS))
            self.framing_ = learn_framing(self._networks, clip_crops(sample))

    def _crops_of(self, images: Images) -> tuple[Images, Array | None]:
        """Return the crops, and which of them show a face, if some may not."""
        if self.cropper_ is None:
            return images, None
        return self.cropper_._crop_largest(images)[:2]

    def _predict(self, images: Images, params: Params) -> Any:
        blocks = []
        for rows in chunk_slices(len(images), _PREDICT_BLOCK):
            crops, has_face = self._crops_of(images[rows])
            results = self._predict_crops(crops, **params)
            results = results if isinstance(results, tuple) else (results,)
            if has_face is not None:
                results = [np.where(has_face, own.T, np.nan).T for own in results]
            blocks.append(results)
        joined = tuple(map(np.concatenate, zip(*blocks, strict=True)))
        return joined if len(joined) > 1 else joined[0]

    def _predict_crops(self, crops: Images, **params: Any) -> Any:
        results = super()._predict(crops, params)
        continuous, *others = results if isinstance(results, tuple) else (results,)
        angles = self._circles.wrap(continuous)
        if params.get("return_interval"):
            others[0] = others[0] + (angles - continuous)[..., None]
        return (angles, *others) if others else angles

    def _face_model(self, model: Any) -> FaceModel | None:
        """Say how to use ``model``, which ends in this, unless it has other steps."""
        is_whole = unwrapped(model) is self
        return self._face_model_with(self.cropper_) if is_whole else None

    def _face_model_with(self, cropper: HeadCropper | None) -> FaceModel:
        if cropper and cropper.locate == "grabcut":  # that finds no faces
            cropper = None
        return FaceModel(
            self._predict_crops,
            self._gives_bounds(),
            self._networks,
            cropper._detector() if cropper else check_detector(None, self._networks),
            self._crop_size,
            framing=self.framing_,
            cropper=cropper,
            told=self._told,
            columns=self.columns_,
            circles=self._circles,
        )


def _take(images: Images, rows: Array) -> Images:
    return [images[row] for row in rows] if isinstance(images, list) else images[rows]


def _rows_to_fit(has_face: Array) -> Array:
    count = (
        f"{(~has_face).sum()} of {len(has_face)} images are blank or show no face, "
        f"such as row {has_face.argmin()}"
    )
    if len(has_face) < 2:
        raise ValueError("X holds 1 sample, but at least 2 images are needed.")
    if has_face.sum() < 2:
        raise ValueError(
            f"{count}, which leaves too few to fit on. If they do show faces, pass "
            "crops, or a detector that finds them."
        )
    if not has_face.all():
        warnings.warn(f"{count}. They are left out of fit.", UserWarning, stacklevel=6)
    return np.flatnonzero(has_face)
