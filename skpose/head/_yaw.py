"""Yaw from a frontal face detector and a head on an ellipsoid."""

import os
from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch, check_array
from sklearn.utils.validation import check_is_fitted

from skpose._sklearn import Interval, StrOptions, check_feature_names_in, fit_context
from skpose._typing import Array, Images
from skpose.head._base import HeadSearch
from skpose.head._cascades import FRONTAL, window_side
from skpose.head._criteria import CRITERIA
from skpose.head._ellipsoid import ASPECT, Sweep
from skpose.head._frame import Frame, sample_grid
from skpose.head._grabcut import segment_central
from skpose.head._outline import find_outline
from skpose.head._placement import Head, place_head, place_head_for_pitch
from skpose.metrics import mean_angle_error, snap_angles

# Detections times degrees at which the confidence reaches 1 - 1/e.
_CONFIDENCE_SCALE = 120
# A smaller yaw contradicts a profile detection, and then neither is believed.
_MIN_PROFILE_YAW = 23
# The mean of fewer detections is noisier than the yaw that the placement implies.
_MIN_DETECTIONS = 6


class EllipsoidYawEstimator(HeadSearch):
    """Yaw from a single photo, without training.

    The head is mapped onto an ellipsoid and turned from -90 to 90 degrees. Its yaw is
    the turn at which a frontal face detector fires (Mennesson, Dahmane, Danisman and
    Bilasco, 2016). It is accurate within about 45 degrees, and gives NaN where there
    is no face. See :ref:`ellipsoid`.

    Parameters
    ----------
    criterion : {"weighted", "hye1", "hye2", "hybrid"}, default="weighted"
        The mean angle of all raw detections; or, after an opening of size 3, the
        middle of the longest run of views with a face (HYE1), the mean of all such
        views (HYE2), or HYE1 for a long run and HYE2 otherwise.
    step : float, default=9
        Degrees between views.
    angles : array-like, default=None
        Answer with the nearest of these angles. None gives continuous yaw.
    locate : {"face", "grabcut", None}, default="face"
        How to find the head: from its face, in frames and crops alike; by the paper's
        GrabCut, near the middle; or not at all, if each image is an upright head cut
        from ear to ear.
    head_width : int, default=None
        Width of the ellipsoid in pixels. None is 1.2 windows of the cascade for
        ``locate="face"``, and otherwise 2, since the face's size is then unknown.
    min_neighbors : int, default=0
        Passed to the cascade in the sweep. 0 counts raw detections.
    min_size : float, default=0.08
        Smallest face to look for, as a share of the shorter side of the frame. Each
        halving makes a frame without a face about three times slower.
    max_roll : float, default=30
        Largest roll to look for, in degrees.
    cascade : str or path, default="haarcascade_frontalface_alt.xml"
        A frontal face cascade: one that ships with OpenCV, or a file.
    grabcut_size : int or None, default=48
        Shorter side of the image that GrabCut sees. None keeps the full size.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers. None means 1, outside a joblib context.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    view_angles_ : ndarray of shape (n_views,)
        The yaw that each view undoes.
    cascade_ : str
        The cascade's name, or its absolute path.

    Notes
    -----
    The paper's settings are ``criterion="hye1"`` or ``"hye2"``, ``step=1,
    locate="grabcut", grabcut_size=None, head_width=160, min_neighbors=1``.

    With ``locate="face"``, roll is undone first, and a face with hardly any detections
    gets the yaw implied by its place on the head, with a low confidence.

    Examples
    --------
    >>> from skpose import EllipsoidYawEstimator
    >>> from skpose.datasets import make_heads
    >>> poses = [(-30, 0), (0, 0), (30, 0)]
    >>> frames = make_heads(1, poses=poses, crop=False, random_state=0).images
    >>> EllipsoidYawEstimator(angles=[-30, 0, 30]).fit(frames).predict(frames)
    array([-30.,   0.,  30.])
    """

    _parameter_constraints = {
        **HeadSearch._parameter_constraints,
        "criterion": [StrOptions(set(CRITERIA))],
        "step": [Interval(Real, 0.25, 90, closed="both")],
        "angles": ["array-like", None],
        "locate": [StrOptions({"face", "grabcut"}), None],
        "head_width": [Interval(Integral, 1, 512, closed="both"), None],
        "min_neighbors": [Interval(Integral, 0, None, closed="left")],
    }

    def __init__(
        self,
        *,
        criterion: str = "weighted",
        step: float = 9,
        angles: ArrayLike | None = None,
        locate: str | None = "face",
        head_width: int | None = None,
        min_neighbors: int = 0,
        min_size: float = 0.08,
        max_roll: float = 30,
        cascade: str | os.PathLike[str] = FRONTAL,
        grabcut_size: int | None = 48,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.criterion = criterion
        self.step = step
        self.angles = angles
        self.locate = locate
        self.head_width = head_width
        self.min_neighbors = min_neighbors
        self.min_size = min_size
        self.max_roll = max_roll
        self.cascade = cascade
        self.grabcut_size = grabcut_size
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    @fit_context(prefer_skip_nested_validation=True)
    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Check the images, the parameters and the cascade.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X)
        if self.angles is not None:
            check_array(self.angles, ensure_2d=False, input_name="angles")
        window, whole = window_side(self.cascade_), self.locate != "face"
        head_width = self.head_width or round(window * (2 if whole else 1.2))
        if head_width < window:
            raise ValueError(
                f"head_width={head_width} is narrower than the cascade's window. Use "
                f"at least {window}."
            )
        self._sweep = Sweep(
            self.cascade_, self.step, head_width, whole, self.min_neighbors
        )
        self.view_angles_ = self._sweep.angles
        return self

    def sweep(self, X: Any, *, views: bool = False) -> Bunch:
        """Turn each head, and report what the detector saw.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        views : bool, default=False
            Also return the pictures that were searched.

        Returns
        -------
        result : :class:`~sklearn.utils.Bunch`
            ``yaw``, ``roll`` (positive clockwise) and ``confidence`` (0 to 1, growing
            with the detections), each of shape (n,). ``detections``, of shape
            (n, n_views), at ``view_angles``. If asked for, ``views``, of shape
            (n, n_views, height, width).
        """
        results = self._search(partial(self._sweep_all, keep_views=views), X)
        yaw, roll, counts, pictures = map(np.array, zip(*results, strict=True))
        result = Bunch(
            yaw=yaw if self.angles is None else snap_angles(yaw, np.ravel(self.angles)),
            roll=roll,
            confidence=1 - np.exp(-counts.sum(axis=1) * self.step / _CONFIDENCE_SCALE),
            detections=counts,
            view_angles=self.view_angles_.copy(),
        )
        if views:
            result.views = pictures
        return result

    def predict(self, X: Any) -> Array:
        """Estimate the yaw of each image.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        yaw : ndarray of shape (n_images,)
            Degrees, positive to the image's left. NaN where no face was found.
        """
        return self.sweep(X).yaw

    def predict_pitch(self, X: Any) -> Array:
        """Estimate pitch by the same sweep up and down, as the paper proposes.

        This is much rougher than yaw, and needs the top of the head: a plain backdrop,
        or ``locate`` other than "face".

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        pitch : ndarray of shape (n_images,)
            Degrees, positive upwards. NaN where the head or its face was not found.
        """
        return self._search(self._nod_all, X)

    def transform(self, X: Any) -> Array:
        """Estimate the yaw of each image, as a column.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        yaw : ndarray of shape (n_images, 1)
            As in :meth:`predict`.
        """
        return self.predict(X)[:, None]

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the negated mean absolute error, in which NaN costs 90 degrees.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : array-like of shape (n_images,) or (n_images, 2)
            True yaw, or yaw and pitch.
        sample_weight : array-like of shape (n_images,), default=None
            Weight of each image.

        Returns
        -------
        score : float
            Higher is better; 0 is perfect.
        """
        yaw = np.asarray(y)[:, 0] if np.ndim(y) == 2 else y
        return -mean_angle_error(yaw, self.predict(X), sample_weight=sample_weight)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the output column.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Only checked against the names seen in ``fit``.

        Returns
        -------
        names : ndarray of str objects
            ``["yaw"]``.
        """
        check_is_fitted(self, "cascade_")
        check_feature_names_in(self, input_features, generate_names=False)
        return np.array(["yaw"], dtype=object)

    def _sweep_all(self, images: Images, keep_views: bool) -> list[Any]:
        results = []
        for image in images:
            # A cascade is not quite symmetric. Always showing it the same one of an
            # image and its mirror image makes their yaws exact opposites.
            left, right = np.split(sample_grid(image).astype(float), 2, axis=1)
            sign = 1 if (left - right[:, ::-1]).sum() >= 0 else -1
            yaw, roll, counts, views = self._sweep_one(Frame(image, mirror=sign < 0))
            views = views[::sign, :, ::sign] if keep_views else None
            results.append((sign * yaw, sign * roll, counts[::sign], views))
        return results

    def _sweep_one(self, frame: Frame) -> tuple[float, float, Array, Any]:
        face = head = None
        if self.locate == "face":
            outline = find_outline(frame)
            if face := self._find_face(frame, outline):
                face = face.turned_within(outline)
                head, implied_yaw = place_head(frame, face, outline)
        else:
            head = self._place(frame)
        if head is None:
            blank = np.zeros((len(self.view_angles_), *self._sweep.view_size), np.uint8)
            return np.nan, np.nan, np.zeros(len(blank), np.intp), blank
        views = self._sweep.render(frame, head)
        counts = self._sweep.count_faces(views)
        yaw = CRITERIA[self.criterion](counts, self.view_angles_)
        too_few = self.criterion == "weighted" and counts.sum() < _MIN_DETECTIONS
        if face and (too_few or np.isnan(yaw)):
            # A doubtful frontal face that the sweep does not confirm is no face.
            yaw = implied_yaw if face.sure or face.facing else np.nan
        if face and face.facing and yaw * face.facing < _MIN_PROFILE_YAW:
            yaw = np.nan
        return yaw, head.roll, counts, views

    def _nod_all(self, images: Images) -> Array:
        sweep = self._sweep._replace(nod=True)
        pitch = np.full(len(images), np.nan)
        for index, frame in enumerate(map(Frame, images)):
            head = None
            if self.locate != "face":
                head = self._place(frame)
            elif (outline := find_outline(frame)) and (
                face := self._find_face(frame, outline)
            ):
                head = place_head_for_pitch(face, outline)
            if head is not None:
                counts = sweep.count_faces(sweep.render(frame, head))
                pitch[index] = CRITERIA[self.criterion](counts, self.view_angles_)
        return pitch

    def _place(self, frame: Frame) -> Head | None:
        """Place the ellipsoid without the help of a face."""
        if self.locate is None:
            return Head(frame.center, frame.size[1])
        if (hull := segment_central(frame, self.grabcut_size)) is None:
            return None
        (left, top), (width, height) = hull.min(axis=0), np.ptp(hull, axis=0)
        center = left + width / 2, top + min(height, ASPECT * width) / 2
        return Head(np.array(center), max(width, 1))
