"""YuNet followed by opentrack's pose network, answering as skpose does."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np
from scipy.spatial.transform import Rotation
from sklearn.utils import Bunch
from threadpoolctl import threadpool_limits

from skpose._utils._typing import Array
from skpose.angles import from_rotation
from skpose.datasets._layout import data_folder
from training.teachers import Opentrack, YuNet

# The score that OpenCV's model zoo uses when it evaluates YuNet on photos.
_YUNET_THRESHOLD = 0.6
# YuNet is fastest, and finds a face that fills a photo best, on a small copy.
_YUNET_SIDE = 160


@contextmanager
def one_core() -> Iterator[None]:
    """Keep every library to one thread."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    n_threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            yield
    finally:
        cv2.setNumThreads(n_threads)
        os.sched_setaffinity(0, cores)


class Peer:
    """YuNet's faces, each read once by opentrack's network."""

    name = "YuNet + opentrack"

    def __init__(self, threshold: float = _YUNET_THRESHOLD) -> None:
        models = data_folder("models", None)
        self._yunet, self._opentrack = YuNet(models, threshold), Opentrack(models)

    def find(self, rgb: Array, zoom: float | None = None) -> Array:
        """Return rows of a box, five landmarks and a score, largest first."""
        zoom = zoom or _YUNET_SIDE / min(rgb.shape[:2])
        small = cv2.resize(rgb, None, fx=zoom, fy=zoom)
        faces = self._yunet(cv2.cvtColor(small, cv2.COLOR_RGB2BGR))
        faces[:, :14] /= zoom
        return faces[np.argsort(-faces[:, 2] * faces[:, 3])]

    def read(self, rgb: Array, box: Array, scale: float = Opentrack.MARGIN) -> Array:
        """Return the quaternion in a box, followed by the head's size in pixels."""
        side = scale * max(box[2:4])
        step = side / Opentrack.PIXELS
        x, y = box[:2] + box[2:4] / 2 - side / 2 + (step - 1) / 2
        crop = cv2.warpAffine(
            rgb,
            np.array([[step, 0, x], [0, step, y]]),
            (Opentrack.PIXELS,) * 2,
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        quaternion, _, place = self._opentrack.run(
            cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        )
        return np.append(quaternion, place[2] * side / 2)

    def predict_faces(
        self,
        images: Sequence[Array],
        zoom: float | None = None,
        limit: int | None = None,
    ) -> Bunch:
        """Return the columns of skpose's ``predict_faces``, and the heads' sizes."""
        found = [self.find(rgb, zoom)[:limit] for rgb in images]
        index = np.repeat(np.arange(len(found)), [len(own) for own in found])
        rows = np.vstack(found)
        read = [self.read(images[i], row) for i, row in zip(index, rows, strict=True)]
        read = np.reshape(read, (-1, 5))
        return Bunch(
            image_index=index,
            boxes=rows[:, :4],
            scores=rows[:, 14],
            landmarks=rows[:, 4:14].reshape(-1, 5, 2),
            angles=angles_of(read),
            sizes=read[:, 4],
        )

    def predict(self, images: Sequence[Array]) -> Array:
        """Return the angles of each image's largest face, or NaN."""
        faces = self.predict_faces(images, limit=1)
        angles = np.full((len(images), 3), np.nan)
        angles[faces.image_index] = faces.angles
        return angles


def angles_of(readings: Sequence[Array]) -> Array:
    """Return the angles of what ``Peer.read`` returned."""
    if not len(readings):
        return np.empty((0, 3))
    return from_rotation(Rotation.from_quat(np.array(readings)[:, :4]).as_matrix())
