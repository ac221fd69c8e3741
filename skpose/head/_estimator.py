"""Yaw, pitch and roll of every face, from the shipped networks."""

__lazy_modules__ = ["skpose.metrics"]

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from skpose._finding import (
    Face,
    FindsFaces,
    Pretrained,
    angles_and_bounds,
    angles_of,
    face_table,
    find_faces,
    landmarks_of,
    one_row_per_image,
    per_image,
    read_boxes,
    read_found,
)
from skpose._intake import check_boxes_per_image
from skpose._labels import ANGLE_NAMES, matched, with_names
from skpose._utils._sklearn import HasMethods
from skpose._utils._typing import Array, Images
from skpose._windows import Lens
from skpose.camera import Camera
from skpose.metrics import mean_angle_error


class HeadPoseEstimator(FindsFaces, Pretrained):
    """Yaw, pitch and roll of the faces in any photo, with no labels and no training.

    The angles come from a small network that ships with skpose, and follow
    :ref:`conventions`. :ref:`model_card` gives its accuracy and says where it fails.

    Parameters
    ----------
    detector : object, default=None
        What finds the faces: any object with a ``detect`` like that of
        :class:`FaceDetector`. None is ``FaceDetector()``.
    camera : :class:`~skpose.camera.Camera`, default=None
        With one, angles are about the camera's axes, and :meth:`predict_faces` adds
        positions. With None, they are about the line from the camera to each head.
    image_shape : tuple of int, default=None
        Shape of one image, needed only when ``X`` holds flattened rows.
    n_jobs : int, default=None
        Number of joblib workers.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    n_features_in_ : int
        Width of the rows seen in ``fit``, if it was given rows.

    See Also
    --------
    skpose.video.PoseTracker : The same angles through a video, smoothed.
    skpose.pipelines.make_pose_pipeline : A model trained on your own labels.

    References
    ----------
    The network is skpose's own, and :doc:`/training` says how it was made. It gives a
    rotation as a matrix, following:

    J. Levinson, C. Esteves, K. Chen, N. Snavely, A. Kanazawa, A. Rostamizadeh and A.
    Makadia, "An analysis of SVD for deep rotation estimation", NeurIPS 2020.

    Examples
    --------
    >>> from skpose import HeadPoseEstimator
    >>> from skpose.datasets import make_heads
    >>> heads = make_heads(1, poses=[(40, -20, 10)], crop=False, random_state=0)
    >>> abs(HeadPoseEstimator().predict(heads.images) - heads.angles) < 6
    array([[ True,  True,  True]])
    """

    _parameter_constraints = {
        **Pretrained._parameter_constraints,
        "detector": [HasMethods("detect"), None],
        "camera": [Camera, None],
    }
    _angle_names = ANGLE_NAMES

    def __init__(
        self,
        *,
        detector: Any = None,
        camera: Camera | None = None,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.detector = detector
        self.camera = camera
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def predict(self, X: Any, return_interval: bool = False) -> Any:
        """Return the angles of each image's :ref:`main face <main-face>`.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        return_interval : bool, default=False
            Also return a 90 % interval for each angle.

        Returns
        -------
        angles : ndarray of shape (n_images, 3)
            Yaw, pitch and roll in degrees, or NaN where there is no face.
        bounds : ndarray of shape (n_images, 3, 2)
            Low and high ends, or NaN. Only with ``return_interval``.
        """
        images = self._check(X)
        table, faces = self._find(images, max_faces=1)
        spread = partial(
            one_row_per_image, image_index=table.image_index, n_images=len(images)
        )
        if return_interval:
            return tuple(map(spread, angles_and_bounds(self._networks, faces)))
        return spread(angles_of(faces))

    def transform(self, X: Any) -> Array:
        """Return the same angles as ``predict``, as features for a later step.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        angles : ndarray of shape (n_images, 3)
            Yaw, pitch and roll in degrees, or NaN where there is no face.
        """
        return self.predict(X)

    def predict_faces(
        self, X: Any, boxes: Any = None, *, box_format: str = "xywh"
    ) -> Bunch:
        """Return the angles of every face.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        boxes : sequence of array-likes of shape (n_boxes, 4), default=None
            For each image, any number of boxes ``(x, y, width, height)`` to use instead
            of a search. They may be loose or tight, and the head may face away. Each
            gives one row, in the order given. One that shows no head gets a low score
            and the widest intervals. A row of NaN, as from ``FaceDetector.transform``,
            is no box.
        box_format : {"xywh", "xyxy"}, default="xywh"
            "xyxy" takes ``boxes`` as corners, ``(left, top, right, bottom)``. Those
            that come back are always ``(x, y, width, height)``.

        Returns
        -------
        faces : :class:`~sklearn.utils.Bunch`
            Columns with one row for each face, by image and then largest first:
            ``image_index``, ``boxes``, ``scores``, ``angles`` of shape (n_faces, 3)
            and their 90 % ``bounds`` of shape (n_faces, 3, 2). ``landmarks``, of shape
            (n_faces, 5, 2), are the (x, y) of the person's right and left eye, the
            nose's tip, and the mouth's right and left corner, whether seen or hidden.
            With a ``camera``, ``positions`` of shape (n_faces, 3) are the metres from
            it to the point between the eyes: right, down and away.
        """
        images = self._check(X)
        if boxes is None:
            table, faces = self._find(images)
        else:
            boxes = check_boxes_per_image(boxes, images, box_format)
            table, faces = read_boxes(
                self._networks, self.camera, images, boxes, self._map_images
            )
        table.angles, table.bounds = angles_and_bounds(self._networks, faces)
        table.landmarks = landmarks_of(faces)
        if self.camera is not None:
            table.positions = self._networks.positions(faces)
        return table

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the negated mean absolute error, in which NaN costs 90 degrees.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        y : array-like of shape (n_images,), (n_images, 2) or (n_images, 3)
            True yaw, pitch and roll, or the first of them. Columns with those names may
            come in any order.
        sample_weight : array-like of shape (n_images,), default=None
            Weight of each image.

        Returns
        -------
        score : float
            Higher is better; 0 is perfect.
        """
        y, angles = matched(y, with_names(self.predict(X), ANGLE_NAMES))
        return -float(np.mean(mean_angle_error(y, angles, sample_weight=sample_weight)))

    def _output_names(self) -> tuple[str, ...]:
        return ANGLE_NAMES

    def _find(
        self, images: Images, max_faces: int | None = None
    ) -> tuple[Bunch, list[Face]]:
        """Return the detector's columns, and the pose network's reading of each row."""
        table, faces = find_faces(self._detector(), images, max_faces)
        if self.camera is not None or not all(face.is_read for face in faces):
            pairs = zip(faces, table.boxes.tolist(), strict=True)
            found = per_image(pairs, table.image_index, len(images))
            read = self._map_images(self._read, images, found)
            were_read = [face.is_read for face in faces]
            faces = [face for own in read for face in own]
            # Seen through the lens, a face may have moved a little.
            table.boxes[were_read] = face_table(faces, []).boxes[were_read]
        return table, faces

    def _read(self, images: Images, found: list[Any]) -> list[list[Face]]:
        readings: list[list[Face]] = []
        for image, pairs in zip(images, found, strict=True):
            lens = Lens.of(self.camera, image)
            readings.append(
                [
                    read_found(self._networks, image, face, box, lens)
                    for face, box in pairs
                ]
            )
        return readings
