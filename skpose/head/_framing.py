"""Learn how a set of crops frames its faces, to frame other faces alike.

Every data set crops in its own way, often further back or forward as the head turns,
and a model trained on one framing is lost on another.
"""

from collections.abc import Sequence

import numpy as np

from skpose._networks import Face, search, shipped_networks
from skpose._parallel import one_opencv_thread
from skpose._subspace import spread_indices
from skpose._typing import Array, Images

# More crops than this did not lower the error of a model on the new framing.
_N_CROPS, _MIN_FOUND = 32, 8
_MIN_SIZE = 0.25
# Keeps the slopes near 0 where the crops hardly vary in pose.
_RIDGE = np.diag([0, 0.1, 0.1, 0.1])
# A crop whose miss is this many medians shows something else than the others.
_OUTLIER = 3


def learn_framing(crops: Images) -> Array | None:
    """Return a linear map from a face's direction to its crop, or None without faces.

    A crop is its centre's offset and the log of its width and height, in face sides.
    """
    faces, targets = [], []
    with one_opencv_thread:
        for index in spread_indices(len(crops), _N_CROPS):
            if face := next(search(shipped_networks(), crops[index], _MIN_SIZE), None):
                size = np.array(crops[index].shape[1::-1]) / face.window.side
                place = np.array(face.window[:2]) / face.window.side
                faces.append(face)
                targets.append(np.r_[size / 2 - place, np.log(size)])
    if len(faces) < _MIN_FOUND:
        return None
    misses = np.linalg.norm(targets - np.median(targets, axis=0), axis=1)
    kept = misses <= _OUTLIER * np.median(misses)
    terms = _terms(faces)[kept]
    return np.linalg.solve(terms.T @ terms + _RIDGE, terms.T @ np.array(targets)[kept])


def framed_boxes(framing: Array, faces: Sequence[Face]) -> Array:
    """Return the box that frames each face as the crops framed theirs."""
    windows, crops = np.array([face.window for face in faces]), _terms(faces) @ framing
    centers = windows[:, :2] + windows[:, 2:3] * crops[:, :2]
    sizes = windows[:, 2:3] * np.exp(crops[:, 2:])
    return np.hstack([centers - sizes / 2, sizes])


def _terms(faces: Sequence[Face]) -> Array:
    """Return 1, the direction of the nose in the picture, and how far it is turned."""
    x, y = np.array([face.matrix[:2, 2] for face in faces]).T
    return np.column_stack([np.ones(len(faces)), x, y, np.abs(x)])
