"""The data sets of the report, and the matching of found faces to labelled ones."""

import json
from functools import cache

import cv2
import numpy as np
from sklearn.utils import Bunch

from skpose._utils._typing import Array
from skpose.angles import convert
from skpose.datasets import load_aflw2000, load_images
from skpose.datasets._layout import data_folder
from training.images import list_images, read_bgr
from training.teachers import YuNet

# A scene counts as faceless if YuNet, at two sizes, scores nothing in it this high.
_DOUBTFUL_SCORE = 0.4


@cache
def aflw2000() -> Bunch:
    data = load_aflw2000(crop=False, convention="300w-lp")
    data.published = np.c_[data.angles, data.roll]
    data.truth = convert(data.published, "300w-lp", "skpose")
    return data


@cache
def faceless_scenes() -> list[Array]:
    folder = data_folder("scenes", None).parent
    yunet = YuNet(folder / "models", _DOUBTFUL_SCORE)
    names = [name for name, split in list_images(folder).items() if split == "test"]
    return [
        cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        for bgr in (read_bgr(folder / name) for name in names)
        if not any(len(yunet(bgr, zoom)) for zoom in (1, 0.3))
    ]


@cache
def wider100() -> tuple[list[Array], list[Array]]:
    """Return the photos, stretched back to their own sizes, and the boxes of each."""
    folder = data_folder("wider100", None)
    labels = json.loads((folder / "boxes.json").read_text())
    squashed = load_images([folder / name for name in labels]).images
    photos = [
        cv2.resize(photo, label["size"][::-1], interpolation=cv2.INTER_CUBIC)
        for photo, label in zip(squashed, labels.values(), strict=True)
    ]
    return photos, [np.array(label["boxes"], float) for label in labels.values()]


def labelled_faces(faces: Bunch, boxes: Array, column: str = "angles") -> Array:
    """Return a column for the face found in each image's labelled box, or NaN."""
    values = np.full((len(boxes), *faces[column].shape[1:]), np.nan)
    labelled = boxes[faces.image_index]
    offsets = faces.boxes[:, :2] + faces.boxes[:, 2:] / 2 - labelled[:, :2]
    is_inside = ((offsets > 0) & (offsets < labelled[:, 2:])).all(axis=1)
    is_alike = np.abs(np.log2(faces.boxes[:, 3] / labelled[:, 3])) < 1
    for index in np.flatnonzero(is_inside & is_alike)[::-1]:
        values[faces.image_index[index]] = faces[column][index]
    return values


def overlap(first: Array, second: Array) -> Array:
    """Return the intersection over the union of every pair of boxes."""
    first, second = first[:, None], second[None]
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(
        first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:]
    )
    common = (high - low).clip(0).prod(axis=2)
    return common / (
        first[..., 2:].prod(axis=2) + second[..., 2:].prod(axis=2) - common
    )
