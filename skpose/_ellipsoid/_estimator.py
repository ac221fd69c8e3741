"""Yaw from a frontal face detector and a head on an ellipsoid."""

__lazy_modules__ = ["skpose.metrics"]

import os
from collections.abc import Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch, check_array

from skpose._ellipsoid._cascades import FRONTAL, check_cascade, window_side
from skpose._ellipsoid._criteria import CRITERIA
from skpose._ellipsoid._frame import Frame, sample_grid
from skpose._ellipsoid._placement import Placement, place_in_middle
from skpose._ellipsoid._sweep import Head, Sweep
from skpose._finding import FindsFaces, find_faces
from skpose._intake import StatelessStep
from skpose._labels import yaw_column
from skpose._utils._sklearn import HasMethods, Interval, StrOptions
from skpose._utils._typing import Array, Images
from skpose._windows import Window
from skpose.metrics import mean_angle_error, snap_angles

# Detections times degrees at which the confidence reaches 1 - 1/e.
_CONFIDENCE_SCALE = 240
# The ellipsoid's width in windows of the cascade, if the face's size is unknown.
# Chosen on Pointing'04.
_WIDTH_OF_WHOLE = 2.4
# The sine of the yaw beyond which skpose's detector reports a profile: 56 degrees.
_PROFILE = 0.83


class EllipsoidYawEstimator(FindsFaces, StatelessStep):
    """Yaw from a single photo, by the ellipsoid paper's method, without training.

    The head is mapped onto an ellipsoid and turned from -90 to 90 degrees. Its yaw is
    the turn at which a frontal face detector fires. It works within about 45 degrees,
    and gives NaN for a profile and where that detector never fires. For accuracy, use
    :class:`HeadPoseEstimator`. See :ref:`ellipsoid`.

    Parameters
    ----------
    criterion : {"weighted", "hye1", "hye2", "hybrid"}, default="weighted"
        The paper's two rules follow an opening of size 3: "hye1" is the middle of the
        longest run of views with a face, and "hye2" the mean of all such views. The
        others are skpose's: "weighted" is the mean angle of all raw detections, and
        "hybrid" is HYE1 for a run of 24 degrees or more, and HYE2 otherwise.
    step : float, default=9
        Degrees between views.
    angles : array-like, default=None
        Answer with the nearest of these angles. None gives continuous yaw.
    fill_value : float, default=nan
        What ``predict`` and ``transform`` answer where the method has no answer. Set it
        to 0 for scikit-learn's own scorers, or for a later step that refuses NaN.
    locate : {"face", "grabcut", None}, default="face"
        How to find the head: from the face that ``detector`` finds and GrabCut round
        it; by GrabCut near the middle of the frame, as the paper does; or not at all,
        if each image is an upright head cut from ear to ear.
    detector : object, default=None
        For ``locate="face"``: any object with a ``detect`` like that of
        :class:`FaceDetector`. None is ``FaceDetector()``. If it gives poses, as that
        does, they tell the face's tilt, and whether it is a profile.
    head_width : int, default=None
        Width of the ellipsoid in pixels. None is 1.6 windows of the cascade for
        ``locate="face"``, and otherwise 2.4, since the face's size is then unknown.
    min_neighbors : int, default=0
        Passed to the cascade in the sweep. 0 counts raw detections.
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
    The defaults are skpose's variant. :func:`skpose.papers.ellipsoid_estimator` has the
    paper's settings.

    References
    ----------
    J. Mennesson, A. Dahmane, T. Danisman and I. M. Bilasco, "Head yaw estimation using
    frontal face detector", VISAPP 2016.

    Examples
    --------
    >>> from skpose import EllipsoidYawEstimator
    >>> from skpose.datasets import make_heads
    >>> poses = [(-30, 0), (0, 0), (30, 0)]
    >>> frames = make_heads(1, poses=poses, crop=False, random_state=0).images
    >>> EllipsoidYawEstimator(angles=[-30, 0, 30]).predict(frames)
    array([-30.,   0.,  30.])
    """

    _parameter_constraints = {
        **StatelessStep._parameter_constraints,
        "criterion": [StrOptions(set(CRITERIA))],
        "step": [Interval(Real, 0.25, 90, closed="both")],
        "angles": ["array-like", None],
        "locate": [StrOptions({"face", "grabcut"}), None],
        "head_width": [Interval(Integral, 1, 512, closed="both"), None],
        "min_neighbors": [Interval(Integral, 0, None, closed="left")],
        "fill_value": [Real],
        "detector": [HasMethods("detect"), None],
        "cascade": [str, os.PathLike],
        "grabcut_size": [Interval(Integral, 16, None, closed="left"), None],
    }
    _takes_frames = True
    _fitted_attribute = "view_angles_"
    _helpers = {"_placement": Placement, "_sweep": Sweep}

    def __init__(
        self,
        *,
        criterion: str = "weighted",
        step: float = 9,
        angles: ArrayLike | None = None,
        fill_value: float = np.nan,
        locate: str | None = "face",
        detector: Any = None,
        head_width: int | None = None,
        min_neighbors: int = 0,
        cascade: str | os.PathLike[str] = FRONTAL,
        grabcut_size: int | None = 48,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.criterion = criterion
        self.step = step
        self.angles = angles
        self.fill_value = fill_value
        self.locate = locate
        self.detector = detector
        self.head_width = head_width
        self.min_neighbors = min_neighbors
        self.cascade = cascade
        self.grabcut_size = grabcut_size
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _set_up(self, images: Images) -> None:
        self._keep_networks()
        self.cascade_ = check_cascade(self.cascade)
        if self.angles is not None:
            check_array(self.angles, ensure_2d=False, input_name="angles")
        self._placement = Placement()
        window, whole = window_side(self.cascade_), self.locate != "face"
        n_windows = _WIDTH_OF_WHOLE if whole else self._placement.n_windows
        head_width = self.head_width or round(n_windows * window)
        if head_width < window:
            raise ValueError(
                f"head_width={head_width} is narrower than the cascade's window. Use "
                f"at least {window}."
            )
        self._sweep = Sweep(
            self.cascade_, self.step, head_width, whole, self.min_neighbors
        )
        self.view_angles_ = self._sweep.angles

    def sweep(self, X: Any, *, views: bool = False) -> Bunch:
        """Turn each head, and report what the detector saw.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        views : bool, default=False
            Also return the pictures that were searched. Those of a frame that was
            searched mirrored are mirrored back.

        Returns
        -------
        result : :class:`~sklearn.utils.Bunch`
            ``yaw``, the ``roll`` that was undone (positive clockwise) and
            ``confidence``, each of shape (n,). The confidence grows from 0 to 1 with
            the detections; where it is 0, the yaw is NaN. ``detections``, of shape
            (n, n_views), at ``view_angles``. If asked for, ``views``, of shape
            (n, n_views, height, width).
        """
        estimator, images = self._copy_and_images(X)
        return estimator._sweep_table(images, views)

    def predict(self, X: Any) -> Array:
        """Estimate the yaw of each image.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        yaw : ndarray of shape (n_images,)
            Degrees, positive to the image's left, or ``fill_value``.
        """
        estimator, images = self._copy_and_images(X)
        return estimator._fill(estimator._sweep_table(images).yaw)

    def predict_pitch(self, X: Any) -> Array:
        """Estimate pitch by the same sweep up and down, which is not in the paper.

        The ellipsoid lies on the detector's face, whatever ``locate`` says. The answers
        are too small, and only a little better than always answering 0.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        pitch : ndarray of shape (n_images,)
            Degrees, positive upwards, or ``fill_value``.
        """
        estimator, images = self._copy_and_images(X)
        pitch = estimator._map_faces(estimator._nod_all, images, needs_faces=True)
        return estimator._fill(pitch)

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
        y : array-like of shape (n_images,) or (n_images, n_angles)
            True yaw. Of several columns, it is the first, or the one of that name.
        sample_weight : array-like of shape (n_images,), default=None
            Weight of each image.

        Returns
        -------
        score : float
            Higher is better; 0 is perfect.
        """
        yaw = yaw_column(y)
        return -mean_angle_error(yaw, self.predict(X), sample_weight=sample_weight)

    def _output_names(self) -> list[str]:
        return ["yaw"]

    def _fill(self, angles: Array) -> Array:
        return np.where(np.isnan(angles), self.fill_value, angles)

    def _sweep_table(self, images: Images, keep_views: bool = False) -> Bunch:
        sweep_all = partial(self._sweep_all, keep_views=keep_views)
        results = self._map_faces(sweep_all, images)
        roll, counts, views = map(np.array, zip(*results, strict=True))
        criterion = CRITERIA[self.criterion]
        yaw = np.array([criterion(own, self.view_angles_) for own in counts])
        evidence = np.isfinite(yaw) * counts.sum(axis=1) * self._sweep.step
        table = Bunch(
            yaw=yaw if self.angles is None else snap_angles(yaw, np.ravel(self.angles)),
            roll=roll,
            confidence=1 - np.exp(-evidence / _CONFIDENCE_SCALE),
            detections=counts,
            view_angles=self.view_angles_.copy(),
        )
        if keep_views:
            table.views = views
        return table

    def _map_faces(
        self, function: Any, images: Images, needs_faces: bool = False
    ) -> Any:
        """Call ``function(images, faces)``, with None for a profile or for no face."""
        windows: list[Window | None] = [None] * len(images)
        if needs_faces or self.locate == "face":
            table, faces = find_faces(self._detector(), images, max_faces=1)
            for index, face in zip(table.image_index, faces, strict=True):
                if abs(face.matrix[0, 2]) < _PROFILE:
                    windows[index] = face.window.rounded()
        return self._map_images(function, images, windows, max_chunk=8)

    def _sweep_all(
        self, images: Images, faces: list[Window | None], keep_views: bool
    ) -> list[Any]:
        results = []
        for image, face in zip(images, faces, strict=True):
            # GrabCut and the cascade are not quite symmetric. Always showing them the
            # same one of an image and its mirror image makes the yaws opposites.
            left, right = np.split(sample_grid(image).astype(float), 2, axis=1)
            sign = 1 if (left - right[:, ::-1]).sum() >= 0 else -1
            frame = Frame(image, mirror=sign < 0, face=face)
            if face and sign < 0:
                face = face._replace(x=image.shape[1] - face.x, tilt=-face.tilt)
            n_views = len(self.view_angles_)
            views = np.zeros((n_views, *self._sweep.view_size), np.uint8)
            roll, counts = np.nan, np.zeros(n_views, np.intp)
            if head := self._place(frame, face):
                views = self._sweep.render(frame, head)
                roll, counts = sign * head.roll, self._sweep.count_faces(views)
            pictures = views[::sign, :, ::sign] if keep_views else None
            results.append((roll, counts[::sign], pictures))
        return results

    def _nod_all(self, images: Images, faces: list[Window | None]) -> Array:
        sweep, pitch = self._sweep._replace(nod=True), np.full(len(images), np.nan)
        if sweep.whole:
            width = round(self._placement.n_windows * window_side(sweep.cascade))
            sweep = sweep._replace(whole=False, head_width=width, min_neighbors=0)
        for index, (image, face) in enumerate(zip(images, faces, strict=True)):
            if face:
                views = sweep.render(
                    Frame(image, face=face), self._placement.for_pitch(face)
                )
                counts = sweep.count_faces(views)
                pitch[index] = CRITERIA[self.criterion](counts, sweep.angles)
        return pitch

    def _place(self, frame: Frame, face: Window | None) -> Head | None:
        locate, n_pixels = self.locate, self.grabcut_size
        if locate is None:
            return Head(frame.center, frame.size[1])
        if locate == "grabcut":
            return place_in_middle(frame, n_pixels)
        return self._placement.for_yaw(frame, face, n_pixels) if face else None
