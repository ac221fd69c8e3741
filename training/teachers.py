"""The public models that label the training images. None of them is shipped.

Places are (x, y) from an image's top-left corner, and rotations are skpose's.
"""

import os
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from skpose._finding._pose import nearest_rotations, tilt_of
from skpose._utils._typing import Array
from skpose._windows import Window, crop_box, cut, resample

MIRROR = np.diag([-1.0, 1.0, 1.0])
# The side of a face in pixels, and that of the crop round it.
_CLOSER_LOOKS = [(28, 96), (44, 96)]


class YuNet:
    """The face detector of Wu, Peng and Yu (2023)."""

    def __init__(self, models: Path, threshold: float) -> None:
        path = models / "face_detection_yunet_2023mar.onnx"
        self._model = cv2.FaceDetectorYN.create(str(path), "", (32, 32), threshold)

    def __call__(self, bgr: Array, zoom: float = 1.0) -> Array:
        """Return rows of a box, five landmarks (x, y) and a score, best first."""
        if zoom != 1:
            method = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
            bgr = cv2.resize(bgr, None, fx=zoom, fy=zoom, interpolation=method)
        self._model.setInputSize(bgr.shape[1::-1])
        faces = self._model.detect(bgr)[1]
        if faces is None:
            return np.empty((0, 15))
        return faces / np.append(np.full(14, zoom), 1)

    def closer_looks(self, bgr: Array, place: Window) -> list[float]:
        """Return a place's scores at two sizes that suit YuNet, each also mirrored.

        A real face keeps its score, and one that was found by luck does not.
        """
        scores = []
        for side, n_pixels in _CLOSER_LOOKS:
            reach = place.side * n_pixels / side
            box = place.x - reach / 2, place.y - reach / 2, reach, reach
            crop = crop_box(bgr, box, (n_pixels, n_pixels))
            for faces in (self(crop), self(cv2.flip(crop, 1))):
                offsets = faces[:, :2] + faces[:, 2:4] / 2 - n_pixels / 2
                zooms = np.log(faces[:, 2] * faces[:, 3] / side**2) / 2
                is_same = (np.hypot(*offsets.T) < side / 3) & (np.abs(zooms) < 0.5)
                scores.append(faces[is_same, 14].max(initial=0))
        return scores


class Head(NamedTuple):
    """What opentrack's network says of a window."""

    rotation: Array
    eyes: Array  # the point between them
    size: float  # half the head's height
    window: Window  # the one that the network would rather have seen


class Opentrack:
    """Michael Welter's small pose network, from opentrack."""

    PIXELS = 129
    # Its window, in multiples of the longer side of its own box.
    MARGIN = 1.1

    def __init__(self, models: Path) -> None:
        # It sends telemetry unless this is set before it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        path = models / "opentrack-head-pose-0.4-small-int8.onnx"
        self._model = onnxruntime.InferenceSession(path, options)

    def run(self, pixels: Array) -> list[Array]:
        """Return the quaternion, the box, and the place and size, for grey 0..255."""
        scaled = pixels[None, None] * np.float32(1 / 255) - np.float32(0.5)
        outputs = self._model.run(["quat", "box", "pos_size"], {"x": scaled})
        return [output[0].astype(np.float64) for output in outputs]

    def __call__(self, grey: Array, window: Window, mirror: bool = False) -> Head:
        """Read an upright window, or its mirror image."""
        pixels, flip = cut(grey, window, self.PIXELS), -1 if mirror else 1
        quaternion, box, (x, y, size) = self.run(pixels[:, ::flip])
        rotation = Rotation.from_quat(quaternion).as_matrix()
        center, half = np.array(window[:2]), window.side / 2
        box_center = center + half * (box[:2] + box[2:]) / 2 * (flip, 1)
        return Head(
            MIRROR @ rotation @ MIRROR if mirror else rotation,
            center + half * np.array([flip * x, y]),
            half * size,
            Window(*box_center, self.MARGIN * half * max(*(box[2:] - box[:2]), 0.1)),
        )


class FaceMesh:
    """MediaPipe's Face Mesh (Kartynnik et al., 2019), for landmarks."""

    _PIXELS, _MARGIN = 192, 1.35
    # The mesh's points whose means are skpose's five landmarks.
    _LANDMARKS = np.array([[33, 133], [362, 263], [1, 4], [61, 61], [291, 291]])
    # Its points at the two cheeks, and at the chin and the forehead.
    _AXES = np.array([[454, 234], [152, 10]])

    def __init__(self, models: Path) -> None:
        self._model = cv2.dnn.readNetFromTFLite(str(models / "face_landmark.tflite"))
        self._outputs = self._model.getUnconnectedOutLayersNames()

    def __call__(self, bgr: Array, head: Head) -> tuple[Array, Array]:
        """Return five landmarks and a rotation, or NaN if it sees no face."""
        x, y, side, _ = head.window
        step, tilt = self._MARGIN * side / self._PIXELS, tilt_of(head.rotation.ravel())
        pixels = resample(bgr, (x, y), (self._PIXELS,) * 2, (step, step), tilt)
        self._model.setInput(cv2.dnn.blobFromImage(pixels, 1 / 255, swapRB=True))
        logit, points = sorted(self._model.forward(self._outputs), key=np.size)
        if logit.item() < 0:
            return np.full((5, 2), np.nan), np.full((3, 3), np.nan)
        turn = Rotation.from_rotvec([0, 0, tilt])
        points = step * turn.apply(points.reshape(-1, 3) - self._PIXELS / 2)
        axes = points[self._AXES[:, 0]] - points[self._AXES[:, 1]]
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        rotation = nearest_rotations(np.vstack([axes, np.cross(*axes)]).T)
        return points[self._LANDMARKS, :2].mean(axis=1) + np.array([x, y]), rotation
