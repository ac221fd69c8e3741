"""What cameras, light and clutter do to a picture."""

from functools import cache

import cv2
import numpy as np

from skpose._utils._typing import Array
from training.tiles import FACE, TILE_PIXELS

_BANK_SIZE = 256


def random_blob(radii: tuple[float, float], rng: np.random.Generator) -> Array:
    """Return a soft, irregular blob in 0..1 over a tile's face. Radii are in sides."""
    return _blobs(radii)[rng.integers(_BANK_SIZE)]


@cache
def _blobs(radii: tuple[float, float]) -> Array:
    # Shifted and bent, so that the outline tells little of the face's place or tilt.
    rng = np.random.default_rng(0)
    y, x = (np.mgrid[:TILE_PIXELS, :TILE_PIXELS] + 0.5 - FACE.x) / FACE.side
    blobs = []
    for _ in range(_BANK_SIZE):
        right, down = rng.normal(0, 0.03, 2)
        angle = np.arctan2(y - down, x - right)
        radius = rng.uniform(*radii) + sum(
            rng.uniform(0, 0.05) * np.cos(k * angle + rng.uniform(0, 7))
            for k in (2, 3, 5)
        )
        inside = radius - np.hypot(1.1 * (x - right), 0.9 * (y - down))
        blobs.append((0.5 + inside / rng.uniform(0.06, 0.25)).clip(0, 1))
    return np.array(blobs, np.float32)


def blend(front: Array, behind: Array, share: Array) -> Array:
    """Lay one picture over another of its dtype. ``share`` is float32 in 0..1."""
    return cv2.blendLinear(front, behind, share, 1 - share)


def cover(tile: Array, clutter: Array, rng: np.random.Generator) -> None:
    """Hide part of a tile's face, in place, as a hand or a neighbour would."""
    center, axes = rng.uniform(-0.55, 0.55, 2), rng.uniform((0.1, 0.05), (0.5, 0.2))
    if rng.uniform() < 0.4:  # something large, from the side or from below
        direction = rng.uniform(-0.3, np.pi + 0.3)
        axes = np.full(2, rng.uniform(0.4, 0.8))
        center = (axes + rng.uniform(0.05, 0.4)) * (
            np.cos(direction),
            np.sin(direction),
        )
    mask = np.zeros(tile.shape, np.uint8)
    oval = FACE.x + FACE.side * center, 2 * FACE.side * axes, rng.uniform(0, 180)
    cv2.ellipse(mask, oval, 1, -1)
    flatness = rng.uniform()
    filling = cv2.convertScaleAbs(
        clutter, None, 1 - flatness, flatness * rng.uniform(0, 255)
    )
    cv2.copyTo(filling, mask, tile)


def relight(pixels: Array, rng: np.random.Generator) -> Array:
    """Change the tone curve of float pixels in 0..255, and light them unevenly."""
    gamma = np.exp(rng.normal(0, 0.3))
    lit = cv2.pow(pixels * np.float32(1 / 255) + np.float32(1e-4), gamma)
    strength = 0.5 if rng.uniform() < 0.25 else 0.15
    light = 255 * np.exp(rng.normal(0, strength, (3, 3)), dtype=np.float32)
    return np.minimum(lit * cv2.resize(light, pixels.shape[::-1]), 255)


def degrade(
    pixels: Array, max_shrink: float, blurred_share: float, rng: np.random.Generator
) -> Array:
    """Sometimes lose resolution, smear, add noise, or quantise as in the dark."""
    height, width = pixels.shape
    blur, noise, dark = rng.uniform(size=3)
    if blur < 0.6 * blurred_share:
        shrink = rng.uniform(1.1, max_shrink)
        small = cv2.resize(pixels, (round(width / shrink), round(height / shrink)))
        pixels = cv2.resize(small, (width, height))
    elif blur < blurred_share:
        sigmas = rng.uniform(0.2, max_shrink / 2, 2)
        pixels = cv2.GaussianBlur(pixels, (7, 7), sigmas[0], sigmaY=sigmas[1])
    if noise < 0.3:
        sigma = cv2.meanStdDev(pixels)[1].item() * rng.uniform(0.1, 0.5) ** 2
        pixels = pixels + np.float32(sigma) * rng.standard_normal(pixels.shape, "f4")
    if dark < 0.07:
        pixels = np.rint(pixels * rng.uniform(0.06, 0.4))
    return pixels
