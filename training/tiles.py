"""Small BGR pictures, each with a head or a decoy upright in its middle."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows import MAX_STEP, Window, resample
from skpose.angles import to_rotation
from training.anatomy import MIRRORED_LANDMARKS, Anatomy
from training.images import read_bgr
from training.label import DOUBTFUL_SCORE, SURE_SCORE, Photo
from training.teachers import MIRROR

TILE_PIXELS = 144
# The face in a tile.
FACE = Window(TILE_PIXELS / 2, TILE_PIXELS / 2, 54.0)
# A scene is kept at half its size, unless a face has a shorter side than this.
_SMALL_FACE = 60


class Face(NamedTuple):
    """A tile of a head. With a first axis on each field, it is many of them."""

    pixels: Array  # uint8
    cover: Array  # uint8: 255 where the pixels are the photo's or the figure's own
    rotation: Array
    landmarks: Array  # (5, 2), in sides from the centre

    def facing_left(self) -> Face:
        """Mirror a head of negative yaw. The networks learn both from either."""
        if self.rotation[0, 2] >= 0:
            return self
        return Face(
            self.pixels[:, ::-1],
            self.cover[:, ::-1],
            MIRROR @ self.rotation @ MIRROR,
            self.landmarks[MIRRORED_LANDMARKS] * (-1, 1),
        )


class Scene(NamedTuple):
    """A whole photo, with the place of everything that may be a face."""

    copies: list[Array]  # from ``halvings``
    windows: Array  # (k, 4)
    is_sure: Array  # (k,)

    def is_clear(self, window: Window) -> bool:
        """Tell whether a window is far from any face of about its size."""
        distances = np.hypot(*(self.windows[:, :2] - window[:2]).T)
        sides = self.windows[:, 2]
        is_alike = np.abs(np.log(sides / window.side)) < np.log(2.5)
        return not (is_alike & (distances < 0.7 * np.maximum(sides, window.side))).any()

    def random_window(
        self, sides: tuple[float, float], rng: np.random.Generator
    ) -> Window:
        """Draw a window that is roughly inside the photo and roughly upright."""
        height, width = self.copies[0].shape[:2]
        side = min(np.exp(rng.uniform(*np.log(sides))), height, width)
        x, y = rng.uniform(0.4 * side, np.array([width, height]) - 0.4 * side)
        return Window(x, y, side, rng.normal(0, 0.15))


def read_scenes(data: Path, photos: Iterable[Photo], anatomy: Anatomy) -> list[Scene]:
    """Load the photos that are not tight portraits."""
    scenes = []
    for photo in photos:
        if photo.is_portrait:
            continue
        faces = photo.faces[photo.faces["score"] > DOUBTFUL_SCORE]
        windows = np.reshape([anatomy.window(label) for label in faces], (-1, 4))
        copies, is_sure = halvings(read_bgr(data / photo.name)), faces["score"]
        is_sure = is_sure >= SURE_SCORE
        is_large = min(copies[0].shape[:2]) > 600
        if is_large and not (windows[is_sure, 2] < _SMALL_FACE).any():
            copies, windows = copies[1:], windows / (2, 2, 2, 1)
        scenes.append(Scene(copies, windows, is_sure))
    return scenes


def halvings(image: Array) -> list[Array]:
    """Return an image and ever smaller copies, each exactly half the last."""
    copies = [image]
    while min(copies[-1].shape[:2]) >= 48:
        copies.append(cv2.resize(copies[-1], None, fx=0.5, fy=0.5))
    return copies


def cut_from(copies: Sequence[Array], window: Window, n_pixels: int) -> Array:
    """Cut a window out of the largest of ``halvings`` that does not alias."""
    step = window.side / n_pixels
    index = min(max(math.ceil(math.log2(step / MAX_STEP)), 0), len(copies) - 1)
    x, y, step = (value / 2**index for value in (*window[:2], step))
    return resample(copies[index], (x, y), (n_pixels,) * 2, (step, step), window.tilt)


def cut_tile(copies: Sequence[Array], window: Window) -> Array:
    """Return the tile round a window."""
    side = window.side * TILE_PIXELS / FACE.side
    return cut_from(copies, window._replace(side=side), TILE_PIXELS)


def grey_tiles(tiles: Iterable[Array]) -> Array:
    """Return the mean of the colours of a stack of tiles."""
    return np.array([cv2.transform(tile, np.full((1, 3), 1 / 3)) for tile in tiles])


def stack_faces(faces: Iterable[Face]) -> Face:
    """Join tiles, all facing left."""
    return Face(*map(np.array, zip(*map(Face.facing_left, faces), strict=True)))


def photo_tiles(
    data: Path, photos: Iterable[Photo], anatomy: Anatomy
) -> Iterator[Face]:
    """Yield the tile of every face that has a pose."""
    for photo in photos:
        if not len(photo.taught):
            continue
        bgr = read_bgr(data / photo.name)
        inside = cv2.copyMakeBorder(
            np.full_like(bgr[2:, 2:, 0], 255), *[1] * 4, cv2.BORDER_CONSTANT
        )
        layers = halvings(bgr), halvings(inside)
        for label in photo.taught:
            window = anatomy.window(label)
            upright = to_rotation([0, 0, -np.degrees(window.tilt)])
            rotation = upright @ label["rotation"]
            landmarks = (label["landmarks"] - window[:2]) @ upright[:2, :2].T
            landmarks /= window.side
            if np.isnan(landmarks[0, 0]):
                landmarks = anatomy.landmarks @ rotation[:2].T
            tiles = (cut_tile(copies, window) for copies in layers)
            yield Face(*tiles, rotation, landmarks)


def backgrounds(scenes: list[Scene], n_tiles: int, rng: np.random.Generator) -> Array:
    """Return tiles from random places without a face."""
    tiles: list[Array] = []
    while len(tiles) < n_tiles:
        scene = scenes[rng.integers(len(scenes))]
        window = scene.random_window((16, 160), rng)
        if scene.is_clear(window):
            tiles.append(cut_tile(scene.copies, window))
    return np.array(tiles)
