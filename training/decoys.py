"""Collect what the finder mistakes for faces."""

import heapq
import math
from operator import itemgetter

import cv2
import numpy as np
import torch

from skpose._finding._finder import as_cells, places_in, prepare_level
from skpose._utils._typing import Array
from skpose._windows import Window
from training.augment import recolor
from training.models import MirrorNetwork, fast_precision
from training.teachers import YuNet
from training.tiles import FACE, Scene, cut_from, cut_tile, grey_tiles
from training.windows import tensor

_VIEW_PIXELS, _BEST_OF_A_VIEW = 192, 4
_GREY_SHARE, _TURNED_SHARE = 0.2, 0.2
# The best decoys are shown to the teacher, without this many pixels of each edge.
_DOUBTED_SHARE, _TRIM = 0.25, 8


@torch.no_grad()
def false_faces(
    finder: MirrorNetwork,
    scenes: list[Scene],
    n_views: int,
    n_kept: int,
    rng: np.random.Generator,
) -> list[tuple[int, Window]]:
    """Return the scene's number and the window of the best false faces, best first."""
    found = []
    for index in rng.integers(len(scenes), size=n_views).tolist():
        scene = scenes[index]
        view = scene.random_window((0.8 * _VIEW_PIXELS, 1000), rng)
        if rng.uniform() < _TURNED_SHARE:
            view = view.moved(0, 0, 0, rng.integers(1, 4) * math.pi / 2)
        pixels = np.float32(cut_from(scene.copies, view, _VIEW_PIXELS))
        level = prepare_level(recolor(pixels, _GREY_SHARE, rng))
        with fast_precision():
            output = finder(*(tensor(part[None]) for part in level))
        cells = as_cells(output.float().numpy())[0]
        cells[0, cells[0] < cv2.dilate(cells[0], None)] = -np.inf
        places = heapq.nlargest(_BEST_OF_A_VIEW, places_in(cells, -np.inf).tolist())
        for logit, x, y, side, tilt in places:
            right, down, zoom = (value / _VIEW_PIXELS for value in (x, y, side))
            window = view.moved(right - 0.5, down - 0.5, math.log(zoom), tilt)
            if scene.is_clear(window):
                found.append((logit, index, window))
    return [own[1:] for own in heapq.nlargest(n_kept, found, key=itemgetter(0))]


def find_decoys(
    finder: MirrorNetwork,
    teacher: YuNet,
    scenes: list[Scene],
    n_decoys: int,
    rng: np.random.Generator,
) -> Array:
    """Return grey tiles of the best false faces, from as many views."""
    best = false_faces(finder, scenes, n_decoys, n_decoys, rng)
    tiles = (cut_tile(scenes[index].copies, window) for index, window in best)
    return grey_tiles(
        tile
        for rank, tile in enumerate(tiles)
        if rank > _DOUBTED_SHARE * len(best) or not shows_face(teacher, tile)
    )


def shows_face(teacher: YuNet, tile: Array) -> bool:
    """Ask the teacher again: upright and at this size, it sees faces that it missed."""
    middle = tile[_TRIM:-_TRIM, _TRIM:-_TRIM]
    windows = (
        Window(_TRIM + x + width / 2, _TRIM + y + height / 2, math.sqrt(width * height))
        for x, y, width, height in teacher(middle, zoom=0.75)[:, :4]
    )
    return any(
        w.distance(FACE) < 0.3 and 0.6 < w.side / FACE.side < 1.6 for w in windows
    )
