"""Small grey pictures, each with a head or a decoy upright in its middle."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows import Window, cut, to_grey
from skpose.angles import to_rotation
from training.anatomy import MIRRORED_LANDMARKS, Anatomy
from training.images import read_bgr
from training.label import Photo
from training.teachers import MIRROR

TILE_PIXELS = 144
# The face in a tile.
FACE = Window(TILE_PIXELS / 2, TILE_PIXELS / 2, 54.0)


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

    grey: Array  # uint8
    windows: Array  # (k, 4)
    photo: Photo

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
        height, width = self.grey.shape
        side = min(np.exp(rng.uniform(*np.log(sides))), height, width)
        x, y = rng.uniform(0.4 * side, np.array([width, height]) - 0.4 * side)
        return Window(x, y, side, rng.normal(0, 0.15))


def read_scenes(data: Path, photos: Iterable[Photo], anatomy: Anatomy) -> list[Scene]:
    """Load the photos that are not tight portraits."""
    return [
        Scene(
            to_uint8(to_grey(read_bgr(data / photo.name))),
            np.reshape([anatomy.window(label) for label in photo.faces], (-1, 4)),
            photo,
        )
        for photo in photos
        if not photo.is_portrait
    ]


def cut_tile(image: Array, window: Window) -> Array:
    """Return the tile round a window."""
    return to_uint8(cut(image, window, TILE_PIXELS, TILE_PIXELS / FACE.side))


def to_uint8(pixels: Array) -> Array:
    """Round and clip."""
    return np.rint(pixels.clip(0, 255)).astype(np.uint8)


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
        grey = to_grey(read_bgr(data / photo.name))
        inside = cv2.copyMakeBorder(
            np.full(grey[2:, 2:].shape, 255, np.uint8), *[1] * 4, cv2.BORDER_CONSTANT
        )
        for label in photo.taught:
            window = anatomy.window(label)
            upright = to_rotation([0, 0, -np.degrees(window.tilt)])
            rotation = upright @ label["rotation"]
            landmarks = (label["landmarks"] - window[:2]) @ upright[:2, :2].T
            landmarks /= window.side
            if np.isnan(landmarks[0, 0]):
                landmarks = anatomy.landmarks @ rotation[:2].T
            tiles = (cut_tile(image, window) for image in (grey, inside))
            yield Face(*tiles, rotation, landmarks)


def backgrounds(scenes: list[Scene], n_tiles: int, rng: np.random.Generator) -> Array:
    """Return tiles from random places without a face."""
    tiles: list[Array] = []
    while len(tiles) < n_tiles:
        scene = scenes[rng.integers(len(scenes))]
        window = scene.random_window((24, 250), rng)
        if scene.is_clear(window):
            tiles.append(cut_tile(scene.grey, window))
    return np.array(tiles)
