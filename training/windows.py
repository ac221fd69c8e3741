"""What a pose network is shown: windows on tiles, and hard decoys."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from skpose._finding._pose import prepare_face
from skpose._utils._typing import Array
from skpose._windows import Window, cut
from training.accessories import dress
from training.augment import blend, degrade, glare, random_blob, relight
from training.models import MirrorNetwork, fast_precision
from training.sampling import PORTRAIT_RADII, Sampler
from training.tiles import FACE, TILE_PIXELS

# The network sees this many pixels across this multiple of the face's side.
WINDOW_PIXELS, WINDOW_MARGIN = 64, 1.35
# What is this many of a face's deviations brighter would leave the face no contrast.
GLARE = 5.0
# A decoy is drawn in proportion to this plus the score that the network gives it.
_DECOY_FLOOR = 0.01
_N_SCORED, _SCORED_AT_ONCE = 6000, 50
_GLARE_SHARE = 0.03
# A window on a bare wall is all noise, once its contrast is stretched.
_NOISE_SHARE = 0.025
_FACE_IN_WINDOW = Window(*[WINDOW_PIXELS / 2] * 2, WINDOW_PIXELS / WINDOW_MARGIN)


def photograph(tile: Array, window: Window, rng: np.random.Generator) -> Array:
    """Return a window as the network gets it from some camera."""
    if rng.uniform() < 0.1:
        # The photo ends close to the face, or cuts into it.
        left, top, right, bottom = rng.integers(10, 56, 4)
        tile = tile[top : TILE_PIXELS - bottom, left : TILE_PIXELS - right]
        window = window._replace(x=window.x - left, y=window.y - top)
    pixels = relight(_cut(tile, window), rng)
    if rng.uniform() < _GLARE_SHARE:
        pixels = glare(pixels, _FACE_IN_WINDOW, rng)
    return prepare_face(degrade(pixels, 4.0, 0.38, rng), GLARE)


def _cut(tile: Array, window: Window) -> Array:
    return cut(tile, window, WINDOW_PIXELS, WINDOW_MARGIN)


class Decoys:
    """Windows without a face, drawn more often where the network sees one."""

    def __init__(self, tiles: Array, sampler: Sampler) -> None:
        self._tiles, self._sampler = tiles, sampler

    def mine(
        self,
        network: MirrorNetwork,
        score: Callable[[Tensor], Tensor],
        rng: np.random.Generator,
    ) -> None:
        """Score a new sample of decoys."""
        self._places = [self._place(rng) for _ in range(_N_SCORED)]
        scores = []
        for start in range(0, len(self._places), _SCORED_AT_ONCE):
            places = self._places[start : start + _SCORED_AT_ONCE]
            pixels = [prepare_face(_cut(*place), GLARE) for place in places]
            with fast_precision():
                output = network(tensor(pixels)).flatten(1)
            scores.append(score(output.float()).numpy())
        weights = np.concatenate(scores).astype(np.float64) + _DECOY_FLOOR
        self._cumulative = np.cumsum(weights)[:-1] / weights.sum()

    def draw(self, rng: np.random.Generator) -> Array:
        """Return a decoy, treated just as faces are."""
        if rng.uniform() < _NOISE_SHARE:
            size = rng.integers(24, 200, 2)
            window = Window(*size / 2, size.mean() * rng.uniform(0.4, 1.3))
            window = window.moved(*offsets((0.1, 0.1, 0.3), rng))
            return prepare_face(_cut(rng.random(size[::-1]), window), GLARE)
        tile, window = self._places[self._cumulative.searchsorted(rng.uniform())]
        if rng.uniform() < 0.25:
            behind = self._sampler.background(rng)
            tile = blend(tile, behind, random_blob(PORTRAIT_RADII, rng))
        if rng.uniform() < 0.08:
            tile, cloth = tile.copy(), self._sampler.background(rng)
            dress(tile, np.eye(3), self._sampler.material.anatomy, cloth, 1, rng)
        return photograph(tile, window.moved(*offsets((0.04, 0.06, 0.1), rng)), rng)

    def _place(self, rng: np.random.Generator) -> tuple[Array, Window]:
        kind = rng.uniform()
        if kind < 0.8:
            tile = self._tiles[rng.integers(len(self._tiles))]
            return tile, FACE.moved(*offsets((0.05, 0.08, 0.15), rng))
        if kind < 0.94:
            tile = self._sampler.background(rng)
            return tile, FACE.moved(*offsets((0.15, 0.15, 0.4), rng))
        # A small part of a head, or what is next to it.
        direction, distance = rng.uniform(0, 2 * np.pi), rng.uniform(0, 1)
        shift = distance * np.array([np.cos(direction), np.sin(direction)])
        log_zoom = rng.uniform(-1.5, -1 if distance < 0.75 else -0.3)
        return self._sampler.head(rng)[0], FACE.moved(
            *shift, log_zoom, rng.normal(0, 0.5)
        )


def offsets(deviations: Sequence[float], rng: np.random.Generator) -> list[float]:
    """Draw a window's shift (right, down), log zoom and turn."""
    shift, log_zoom, turn = deviations
    normal = rng.standard_normal(4).clip(-2.3, 2.3)
    return (normal * (shift, shift, log_zoom, turn)).tolist()


def in_window(window: Window, points: Array) -> Array:
    """Give points ``(k, 2)``, in sides from a tile's centre, on a window's own axes."""
    cos, sin = math.cos(window.tilt), math.sin(window.tilt)
    from_center = FACE.side * points + (FACE.x - window.x, FACE.y - window.y)
    return from_center @ np.array([[cos, -sin], [sin, cos]]) / window.side


def way_to_face(window: Window) -> list[float]:
    """Return the shift (right, down) and log zoom from a window to a tile's face."""
    return [*in_window(window, np.zeros(2)), math.log(FACE.side / window.side)]


def tensor(values: object) -> Tensor:
    """Stack values as float32."""
    return torch.from_numpy(np.array(values, np.float32))
