"""How a set of crops frames its faces, so that other faces can be framed alike.

Every data set crops in its own way, often further back or forward as the head turns,
and a model trained on one framing is lost on another.

A framing is the 4 x 4 matrix in

    [right, down, log(width), log(height)] = [1, x, y, abs(x)] @ framing

where (x, y) is the direction of the nose in the image. On the left are the crop's
offset from the face and its size, in sides of the face.
"""

__lazy_modules__ = ["sklearn.linear_model"]

import math
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import Ridge

from skpose._finding._faces import Face
from skpose._finding._networks import Networks
from skpose._utils._typing import Array, Images
from skpose._windows import Window

# Each costs a search. More gain nothing on Pointing'04, and about 0.1 degrees on QMUL.
N_FRAMING_CROPS = 20
# In a crop, the face takes at least this share of the shorter side.
_MIN_SIZE = 0.25
# Twice the rows of a framing.
_MIN_FACES = 8
# Keeps the slopes near 0 where the crops hardly vary in pose.
_RIDGE = 0.1
# A crop whose miss is this many medians shows something else than the others.
_OUTLIER = 3
# The terms of a face that is as likely to look one way as the other.
_UNKNOWN_POSE = np.array([1, 0, 0, 0.5])


def learn_framing(networks: Networks, sample: Images) -> Array | None:
    """Return the framing of some crops, or None if too few of them show a face."""
    found = [networks.search(crop, _MIN_SIZE, only_main=True) for crop in sample]
    faces = [face for own in found for face in own]
    crops = [crop for crop, own in zip(sample, found, strict=True) if own]
    if len(faces) < _MIN_FACES:
        return None
    windows = np.array([face.window for face in faces])
    sizes = np.array([crop.shape[1::-1] for crop in crops]) / windows[:, 2:3]
    targets = np.hstack([sizes / 2 - windows[:, :2] / windows[:, 2:3], np.log(sizes)])
    misses = np.linalg.norm(targets - np.median(targets, axis=0), axis=1)
    kept = misses <= _OUTLIER * np.median(misses)
    ridge = Ridge(_RIDGE).fit(_terms(faces)[kept, 1:], targets[kept])
    return np.vstack([ridge.intercept_, ridge.coef_.T])


def framed_boxes(framing: Array, faces: Sequence[Face]) -> Array:
    """Return the box ``(x, y, width, height)`` that frames each face."""
    windows = np.reshape([face.window for face in faces], (-1, 4))
    crops = _terms(faces) @ framing
    centers = windows[:, :2] + windows[:, 2:3] * crops[:, :2]
    sizes = windows[:, 2:3] * np.exp(crops[:, 2:])
    return np.hstack([centers - sizes / 2, sizes])


def framed_window(framing: Array, crop: Array) -> Window:
    """Return where the face of a crop is expected."""
    right, down, log_width, log_height = (_UNKNOWN_POSE @ framing).tolist()
    height, width = crop.shape[:2]
    side = math.sqrt(width * height / math.exp(log_width + log_height))
    return Window(width / 2 - side * right, height / 2 - side * down, side)


def _terms(faces: Sequence[Face]) -> Array:
    x, y = np.reshape([face.matrix[:2, 2] for face in faces], (-1, 2)).T
    return np.column_stack([np.ones(len(faces)), x, y, np.abs(x)])
