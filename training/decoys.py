"""Collect what the proposal network mistakes for faces."""

import heapq
import math
from functools import partial

import cv2
import numpy as np

from skpose._networks._proposals import peaks, prepare_level, propose
from skpose._networks._runtime import Network
from skpose._utils._typing import Array
from skpose._windows import Window, cut
from training.teachers import YuNet
from training.tiles import FACE, Scene, cut_tile

_VIEW_PIXELS = 192
_VIEWS_PER_SCENE = 36
_MIN_LOGIT = -2.5
# The best of them are shown to the teacher, without this many pixels of each edge.
_DOUBTED_SHARE, _TRIM = 0.2, 8


def find_decoys(
    proposals: Network,
    teacher: YuNet,
    scenes: list[Scene],
    n_decoys: int,
    rng: np.random.Generator,
) -> Array:
    """Return tiles of the best false faces, in views of any size and tilt."""
    found = []
    for index, scene in enumerate(scenes):
        for _ in range(_VIEWS_PER_SCENE):
            view = scene.random_window((0.8 * _VIEW_PIXELS, 1000), rng)
            if rng.uniform() < 0.3:
                view = view._replace(tilt=rng.uniform(-np.pi, np.pi))
            pixels = cut(scene.grey, view, _VIEW_PIXELS)
            level, pick = (
                prepare_level(pixels, pixels.shape),
                partial(peaks, min_logit=_MIN_LOGIT),
            )
            for logit, seen in propose(proposals, level, pick):
                right, down, zoom = (value / _VIEW_PIXELS for value in seen[:3])
                window = view.moved(right - 0.5, down - 0.5, math.log(zoom), seen.tilt)
                if scene.is_clear(window):
                    found.append((logit, index, window))
    best: list[tuple[float, int, Window]] = heapq.nlargest(n_decoys, found)
    tiles = (cut_tile(scenes[index].grey, window) for _, index, window in best)
    return np.array(
        [
            tile
            for rank, tile in enumerate(tiles)
            if rank > _DOUBTED_SHARE * len(best) or not shows_face(teacher, tile)
        ]
    )


def shows_face(teacher: YuNet, tile: Array) -> bool:
    """Ask the teacher again: upright and at this size, it sees faces that it missed."""
    middle = cv2.cvtColor(tile[_TRIM:-_TRIM, _TRIM:-_TRIM], cv2.COLOR_GRAY2BGR)
    windows = (
        Window(_TRIM + x + width / 2, _TRIM + y + height / 2, math.sqrt(width * height))
        for x, y, width, height in teacher(middle, zoom=0.75)[:, :4]
    )
    return any(
        w.distance(FACE) < 0.3 and 0.6 < w.side / FACE.side < 1.6 for w in windows
    )
