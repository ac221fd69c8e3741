"""Find faces with the shipped networks."""

import math
from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._finding._faces import N_READING_VALUES, Face
from skpose._finding._intervals import angles_of
from skpose._finding._pretrained import Pretrained
from skpose._finding._pyramid import DEFAULT_MIN_SIZE
from skpose._finding._tables import face_table, one_row_per_image
from skpose._utils._sklearn import Interval
from skpose._utils._typing import Array, Images


class FaceDetector(Pretrained):
    """Find faces in photos, from frontal to profile, with no training.

    A small network proposes places at every scale, and the pose network reads each.
    They ship with skpose; :ref:`model_card` says where they fail. Faces above an eighth
    of the shorter side are found at any roll.

    Parameters
    ----------
    min_size : float, default=0.03
        Height of the smallest face to look for, as a share of the image's shorter side.
        Ones up to a third smaller may be found too. Going below 0.12, 0.06 or 0.03
        makes the search up to four times slower. Faces less than about 14 pixels high
        are rarely found.
    threshold : float, default=0.5
        The least score of a face. Raise it for fewer false faces, and lower it to miss
        fewer real ones.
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
    HeadPoseEstimator : The same faces, with their angles.

    References
    ----------
    The networks are skpose's own, and :doc:`/training` says how they were made. The
    finder learns by the loss of:

    T.-Y. Lin, P. Goyal, R. Girshick, K. He and P. Dollár, "Focal loss for dense object
    detection", ICCV 2017.

    Examples
    --------
    >>> from skpose import FaceDetector
    >>> from skpose.datasets import make_heads
    >>> frame = make_heads(1, poses=[(40, 0)], crop=False, random_state=0).images[0]
    >>> faces = FaceDetector().detect([0 * frame, frame])
    >>> faces.image_index, faces.boxes.shape
    (array([1]), (1, 4))
    """

    _parameter_constraints = {
        **Pretrained._parameter_constraints,
        "min_size": [Interval(Real, 0, 1, closed="right")],
        "threshold": [Interval(Real, 0, 1, closed="neither")],
    }

    def __init__(
        self,
        *,
        min_size: float = DEFAULT_MIN_SIZE,
        threshold: float = 0.5,
        image_shape: Sequence[int] | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.min_size = min_size
        self.threshold = threshold
        self.image_shape = image_shape
        self.n_jobs = n_jobs
        self.verbose = verbose

    def detect(self, X: Any, *, max_faces: int | None = None) -> Bunch:
        """Find every face.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.
        max_faces : int, default=None
            Keep only so many of each image's largest faces. With 1 it is the
            :ref:`main face <main-face>`, and the search stops early.

        Returns
        -------
        faces : :class:`~sklearn.utils.Bunch`
            Columns with one row for each face, by image and then largest first:
            ``image_index``, ``boxes`` as ``(x, y, width, height)``, and ``scores``
            between 0 and 1. A box runs from forehead to chin, and may leave the frame.
            ``angles`` are yaw, pitch and roll. ``readings`` hold all that the pose
            network said, so that other estimators need not run it again.
        """
        table, faces = self._find(self._check(X), max_faces)
        table.angles = angles_of(faces)
        table.readings = np.array([f.to_row() for f in faces]).reshape(
            -1, N_READING_VALUES
        )
        return table

    def transform(self, X: Any) -> Array:
        """Return the box of each image's :ref:`main face <main-face>`.

        Parameters
        ----------
        X : array-like or list of images
            Images in any form that :ref:`conventions` lists.

        Returns
        -------
        boxes : ndarray of shape (n_images, 4)
            ``(x, y, width, height)``, or NaN where there is no face.
        """
        images = self._check(X)
        table, _ = self._find(images, 1)
        return one_row_per_image(table.boxes, table.image_index, len(images))

    def _output_names(self) -> tuple[str, ...]:
        return "x", "y", "width", "height"

    @property
    def _min_logit(self) -> float:
        return math.log(self.threshold / (1 - self.threshold))

    def _find(self, images: Images, max_faces: int | None) -> tuple[Bunch, list[Face]]:
        found = self._map_images(partial(self._search, max_faces), images)
        faces = [face for own in found for face in own]
        owners = [index for index, own in enumerate(found) for _ in own]
        return face_table(faces, owners), faces

    def _search(self, max_faces: int | None, images: Images) -> list[list[Face]]:
        search, settings = self._networks.search, (self.min_size, self._min_logit)
        return [
            search(image, *settings, max_faces == 1)[:max_faces] for image in images
        ]
