"""The faces of a photo, in the columns of a tracker's."""

from copy import copy

import numpy as np
from sklearn.utils import Bunch

from skpose._intake import are_in_frames
from skpose._io._pictures import decode
from skpose._labels._faces import in_pose_columns
from skpose._utils._typing import Array
from skpose.files._inputs import Source
from skpose.head import FaceDetector, HeadPoseEstimator, predict_faces
from skpose.video import PoseTracker

# A face of this height in pixels has all the detail that the pose network takes in.
_FULL_DETAIL = 45
_SHAPES = {
    "boxes": (4,),
    "scores": (),
    "angles": (3,),
    "bounds": (3, 2),
    "landmarks": (5, 2),
    "positions": (3,),
}


class PhotoReader:
    """Reads photos with the model, the detector and the camera that a tracker holds."""

    def __init__(self, tracker: PoseTracker) -> None:
        model, detector, camera = tracker.model, tracker.detector, tracker.camera
        is_shipped = model is None or isinstance(model, HeadPoseEstimator)
        self._tracker, self._model = tracker, None if is_shipped else model
        estimator = copy(model) if model and is_shipped else HeadPoseEstimator()
        self._estimator = estimator.set_params(
            detector=detector, camera=camera, image_shape=None, n_jobs=None, verbose=0
        )
        # Other models and detectors may need every pixel, and a matrix counts them.
        may_shrink = is_shipped and type(detector) is FaceDetector
        may_shrink &= camera is None or camera.matrix is None or bool(camera.size)
        self._min_side = _FULL_DETAIL / detector.min_size if may_shrink else None

    def search(self, source: Source, largest: bool) -> Bunch:
        """Return the faces that are found, largest first, or only that one."""
        photo, factor = decode(source.path, self._min_side)
        faces = self._read(photo, None)
        faces.boxes *= factor
        faces.landmarks *= factor
        faces.track = np.arange(len(faces.boxes))
        n_kept = 1 if largest else None
        return Bunch(**{name: rows[:n_kept] for name, rows in faces.items()})

    def read_boxes(self, source: Source) -> Bunch:
        """Return a row for each given box. It is NaN unless the box is in the photo."""
        photo, boxes = decode(source.path)[0], np.array(source.boxes)
        is_valid = are_in_frames(boxes, np.zeros(len(boxes), int), [photo])
        faces = self.no_answers(source)
        for name, column in self._read(photo, [boxes[is_valid]]).items():
            faces[name][is_valid] = column
        return faces

    def no_answers(self, source: Source) -> Bunch:
        """Return a row of NaN for each given box."""
        n_rows = len(source.boxes)
        return Bunch(
            image_index=np.zeros(n_rows, np.intp),
            **{
                name: np.full((n_rows, *shape), np.nan)
                for name, shape in _SHAPES.items()
                if name != "positions" or self._tracker.camera
            },
            track=source.first_track + np.arange(n_rows),
        )

    def _read(self, photo: Array, boxes: list[Array] | None) -> Bunch:
        if self._model is None:
            return self._estimator.predict_faces([photo], boxes)
        tracker = self._tracker
        faces = predict_faces(
            self._model,
            [photo],
            boxes,
            crop_scale=tracker.crop_scale,
            detector=tracker.detector,
        )
        faces.angles, faces.bounds = in_pose_columns(faces, tracker.columns)
        del faces["angle_names"]
        if tracker.camera:
            placed = self._estimator.predict_faces([photo], [faces.boxes])
            faces.positions = placed.positions
        return faces
