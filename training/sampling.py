"""Which heads the networks are shown, how often, and in what surroundings."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from skpose._utils._typing import Array
from skpose.angles import from_rotation
from training.accessories import dress
from training.anatomy import Anatomy
from training.augment import blend, cover, random_blob
from training.tiles import FACE, TILE_PIXELS, Face, grey_tiles

# A portrait shows little more than a face. It borrows hair and shoulders from a host:
# one of this many heads with the nearest poses, from scenes or from avatars.
_N_HOSTS = 24
PORTRAIT_RADII = (0.44, 0.6)
_MIDDLE = (slice(round(FACE.x - FACE.side / 3), round(FACE.x + FACE.side / 3)),) * 2
# An avatar shows its face within this yaw.
_FACE_YAW = 100


class Material(NamedTuple):
    """The tiles that pictures are made from."""

    anatomy: Anatomy
    portraits: Face
    in_scenes: Face
    avatars: Face
    bodies: Array  # their last channel is the cover
    backgrounds: Array

    def grey(self) -> Material:
        """Return the same tiles without colour."""
        faces = (own._replace(pixels=grey_tiles(own.pixels)) for own in self[1:4])
        bodies = np.stack([grey_tiles(self.bodies[..., :3]), self.bodies[..., 3]], 3)
        return Material(self.anatomy, *faces, bodies, grey_tiles(self.backgrounds))


class Mix(NamedTuple):
    """How often each kind of picture is drawn."""

    in_scenes: float
    avatars: float
    hosted: float  # of the portraits, which are all the rest
    dressed: float
    covered: float
    backs: int  # how many times as often as another view of an avatar
    crowded: float = 0.0


class Sampler:
    """Composes tiles of heads, and of what is not a head."""

    def __init__(self, material: Material, mix: Mix) -> None:
        self.material, self._mix = material, mix
        poses = material.portraits.rotation.reshape(-1, 9)
        self._hosts = [
            KDTree(faces.rotation.reshape(-1, 9)).query(
                poses, range(1, min(_N_HOSTS, len(faces.rotation)) + 1)
            )[1]
            for faces in (material.in_scenes, material.avatars)
        ]
        self._portraits = _cumulative_weights(material.portraits)
        self._in_scenes = _cumulative_weights(material.in_scenes)
        yaw = from_rotation(material.avatars.rotation)[:, 0]
        self._avatars = np.arange(len(yaw)).repeat(
            np.where(yaw < _FACE_YAW, 1, mix.backs)
        )

    def head(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Return a new uint8 tile of a head, its rotation and its landmarks."""
        material, mix, kind = self.material, self._mix, rng.uniform()
        if kind < mix.in_scenes:
            faces, index = (
                material.in_scenes,
                self._in_scenes.searchsorted(rng.uniform()),
            )
            tile = faces.pixels[index].copy()
        elif kind < mix.in_scenes + mix.avatars:
            faces, index = material.avatars, _one_of(self._avatars, rng)
            tile = self._avatar(index, rng)
        else:
            faces, index = (
                material.portraits,
                self._portraits.searchsorted(rng.uniform()),
            )
            is_hosted = rng.uniform() < mix.hosted
            tile = self._hosted(index, rng) if is_hosted else faces.pixels[index].copy()
        rotation, cloth = faces.rotation[index], _one_of(material.backgrounds, rng)
        dress(tile, rotation, material.anatomy, cloth, mix.dressed, rng)
        if rng.uniform() < mix.covered:
            cover(tile, self.background(rng), rng)
        if mix.crowded and rng.uniform() < mix.crowded:
            tile = self._with_neighbour(tile, rng)
        return tile, rotation, faces.landmarks[index]

    def background(self, rng: np.random.Generator) -> Array:
        """Return a tile of a place, sometimes plain, or of an avatar's clothes."""
        tile, kind = _one_of(self.material.backgrounds, rng), rng.uniform()
        if kind < 0.15:
            return cv2.convertScaleAbs(tile, None, 0.1, rng.uniform(0, 230))
        if kind < 0.3:
            body = _one_of(self.material.bodies, rng)
            return _over(body[..., :-1], body[..., -1], tile)
        return tile

    def _avatar(self, index: int, rng: np.random.Generator) -> Array:
        behind, avatars = self.background(rng), self.material.avatars
        if rng.uniform() < 0.15:  # a neighbour in a crowd
            other = _one_of(self.material.in_scenes.pixels, rng)
            shift = rng.integers(0.35 * TILE_PIXELS, 0.65 * TILE_PIXELS)
            behind = np.roll(other, (rng.integers(-30, 10), shift), (0, 1))
        return _over(avatars.pixels[index], avatars.cover[index], behind)

    def _with_neighbour(self, tile: Array, rng: np.random.Generator) -> Array:
        """Put another head close by, mostly behind this one."""
        shift = (
            FACE.side * rng.uniform((0.7, -0.5), (1.1, 0.8)) * (rng.choice([-1, 1]), 1)
        )
        other = _one_of(self.material.in_scenes.pixels, rng)
        other, share = (
            cv2.warpAffine(layer, np.c_[np.eye(2), shift], tile.shape[:2])
            for layer in (other, random_blob(PORTRAIT_RADII, rng))
        )
        if rng.uniform() < 0.6:
            share *= 1 - random_blob(PORTRAIT_RADII, rng)
        return blend(other, tile, share)

    def _hosted(self, index: int, rng: np.random.Generator) -> Array:
        if rng.uniform() < 0.6:
            host = self.material.in_scenes.pixels[_one_of(self._hosts[0][index], rng)]
        else:
            host = self._avatar(_one_of(self._hosts[1][index], rng), rng)
        portraits = self.material.portraits
        face = portraits.pixels[index]
        # The host's skin gets the face's colour, as far as a light could do that.
        own, other = (np.add(cv2.mean(tile[_MIDDLE]), 5) for tile in (face, host))
        gains = (own / other).clip(0.4, 1.6)[: host[0, 0].size]
        host = cv2.transform(host, np.diag(gains))
        inside = cv2.boxFilter(portraits.cover[index], cv2.CV_32F, (7, 7))
        inside = np.maximum(inside * np.float32(2 / 255) - 1, 0)
        return blend(face, host, inside * random_blob(PORTRAIT_RADII, rng))


def _one_of(items: Array, rng: np.random.Generator) -> Array:
    return items[rng.integers(len(items))]


def _over(pixels: Array, covered: Array, behind: Array) -> Array:
    return blend(pixels, behind, covered * np.float32(1 / 255))


def _cumulative_weights(faces: Face) -> Array:
    """Weigh turned heads more, since photos have few. The last sum, 1, is left out."""
    yaw, pitch, _ = np.abs(from_rotation(faces.rotation)).T
    weights = np.interp(yaw, (15, 70), (1, 3)) * np.interp(pitch, (10, 35), (1, 4))
    return np.cumsum(weights)[:-1] / weights.sum()
