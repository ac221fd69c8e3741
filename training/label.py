"""Let the teachers label the faces in the public images."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from skpose._finding._pose import nearest_rotations
from skpose._utils._typing import Array
from skpose._windows import Window, to_grey
from training.images import list_images, read_bgr
from training.teachers import FaceMesh, Head, Opentrack, YuNet

# YuNet's score above which a box gets a closer look. Then the mean score above which it
# may hold a face, and above which it is taught as one. Both were judged on pictures.
_LOOKED_AT_SCORE, DOUBTFUL_SCORE, SURE_SCORE = 0.3, 0.15, 0.6
# The pose teacher is not asked about faces narrower than this many pixels.
_MIN_TAUGHT_WIDTH = 16
# Where its answers for one face are this many degrees from their mean, none is kept.
_MAX_SPREAD = 10
# Face Mesh is trusted while the nose points within this many degrees of the camera.
_MAX_MESH_TURN = 50
# Where the pose teacher puts its window on a FairFace portrait, on average.
PORTRAIT_WINDOW = Window(112, 101, 265)
_PADDING = 128

# One face. What no teacher gave is NaN.
LABEL = np.dtype(
    [
        ("box", float, 4),
        ("score", float),
        ("rotation", float, (3, 3)),
        ("eyes", float, 2),
        ("size", float),
        ("spread", float),
        ("landmarks", float, (5, 2)),
        ("mesh_rotation", float, (3, 3)),
    ]
)


class Photo(NamedTuple):
    """An image file with the teachers' labels."""

    name: str  # relative to the data folder
    split: str  # "train", "val" or "test"
    faces: Array  # of LABEL

    @property
    def is_portrait(self) -> bool:
        """Tell whether this is a tight crop of one face, as opposed to a scene."""
        return self.name.startswith("fairface/")

    @property
    def taught(self) -> Array:
        """Return the labels that have a pose."""
        return self.faces[np.isfinite(self.faces["size"])]


class Teachers:
    """The three teachers, asked together."""

    def __init__(self, models: Path) -> None:
        self.detector = YuNet(models, _LOOKED_AT_SCORE)
        self.pose, self.mesh = Opentrack(models), FaceMesh(models)

    def label_scene(self, bgr: Array) -> Array:
        """Return the label of everything that may be a face."""
        found = np.vstack([self.detector(bgr, zoom) for zoom in (1, 0.3)])
        kept = cv2.dnn.NMSBoxes(found[:, :4].tolist(), found[:, 14].tolist(), 0, 0.3)
        labels = []
        for x, y, width, height, *_, first_score in found[np.array(kept, int)]:
            place = Window(x + width / 2, y + height / 2, (width * height) ** 0.5)
            score = np.mean([first_score, *self.detector.closer_looks(bgr, place)])
            label = np.full((), np.nan, LABEL)
            if width >= _MIN_TAUGHT_WIDTH and score >= SURE_SCORE:
                window = Window(x + width / 2, y + height / 2, 1.2 * height)
                label = self.label_face(bgr, window)
            label["box"], label["score"] = (x, y, width, height), score
            labels.append(label)
        return np.array(labels, LABEL)

    def label_face(self, bgr: Array, window: Window) -> Array:
        """Return the mean of four readings: two windows, each also mirrored."""
        grey = to_grey(bgr)
        window = self.pose(grey, window).window
        heads = [
            self.pose(grey, window.moved(0, 0, -0.04, 0), mirror)
            for mirror in (False, True)
        ]
        # Each way to fill in what lies beyond the image misleads the teacher otherwise.
        padded = cv2.copyMakeBorder(
            grey, *[_PADDING] * 4, cv2.BORDER_CONSTANT, value=float(grey.mean())
        )
        x, y, side, _ = np.mean([head.window for head in heads], axis=0).tolist()
        for mirror in (False, True):
            head = self.pose(padded, Window(x + _PADDING, y + _PADDING, side), mirror)
            heads.append(head._replace(eyes=head.eyes - _PADDING))
        rotations, eyes, sizes, _ = map(np.array, zip(*heads, strict=True))
        rotation = nearest_rotations(rotations.sum(axis=0))
        head = Head(rotation, eyes.mean(axis=0), sizes.mean(), Window(x, y, side))
        chords = np.linalg.norm(rotations - rotation, axis=(1, 2)) / np.sqrt(2)
        label = np.full((), np.nan, LABEL)
        label["spread"] = np.degrees(chords.mean())
        if label["spread"] < _MAX_SPREAD:
            label["rotation"], label["eyes"], label["size"], _ = head
            if rotation[2, 2] > np.cos(np.radians(_MAX_MESH_TURN)):
                label["landmarks"], label["mesh_rotation"] = self.mesh(bgr, head)
        return label


def label_images(data: Path, teachers: Teachers) -> list[Photo]:
    """Label every image below ``data``."""
    photos = []
    for name, split in tqdm(list_images(data).items(), mininterval=60):
        photo, bgr = Photo(name, split, np.empty(0)), read_bgr(data / name)
        if photo.is_portrait:
            faces = teachers.label_face(bgr, PORTRAIT_WINDOW)[None]
        else:
            faces = teachers.label_scene(bgr)
        photos.append(photo._replace(faces=faces))
    return photos
