"""What cameras, light and clutter do to a picture."""

from functools import cache

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows import Window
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


def dyed(tile: Array, level: float, pattern: float, rng: np.random.Generator) -> Array:
    """Mix a share ``pattern`` of a tile with a plain colour of about a grey level."""
    n_channels = tile[0, 0].size
    tint = np.exp(rng.normal(0, 0.7 * rng.uniform(), n_channels))
    plain = (1 - pattern) * level * tint / tint.mean()
    return cv2.transform(tile, np.c_[pattern * np.eye(n_channels), plain])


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
    mask = np.zeros(tile.shape[:2], np.uint8)
    oval = FACE.x + FACE.side * center, 2 * FACE.side * axes, rng.uniform(0, 180)
    cv2.ellipse(mask, oval, 1, -1)
    cv2.copyTo(dyed(clutter, rng.uniform(0, 255), rng.uniform(), rng), mask, tile)


def recolor(pixels: Array, grey_share: float, rng: np.random.Generator) -> Array:
    """Change the white balance and saturation of BGR, or sometimes make it grey."""
    if rng.uniform() < grey_share:
        # A camera for near infrared is most like the red channel.
        return cv2.transform(pixels, rng.dirichlet((1, 1.5, 2))[None])
    saturation = np.exp(rng.normal(-0.05, 0.3))
    gains = np.exp(rng.normal(0, 0.2 if rng.uniform() < 0.15 else 0.05, (3, 1)))
    mixture = saturation * np.eye(3) + (1 - saturation) / 3
    return np.maximum(cv2.transform(pixels, gains * mixture), 0)


def glare(pixels: Array, face: Window, rng: np.random.Generator) -> Array:
    """Darken float pixels, and put something white beside a face."""
    direction = rng.uniform(0, 2 * np.pi) if rng.uniform() < 0.5 else rng.normal(1.6)
    radius = rng.uniform(0.3, 1.5)
    distance = radius + rng.uniform(0.5, 0.9)
    x, y, _, _ = face.moved(
        distance * np.cos(direction), distance * np.sin(direction), 0, 0
    )
    oval = (x, y), (2 * radius * face.side,) * 2, 0
    dark = pixels * np.float32(np.exp(rng.uniform(-3.2, -1)))
    return cv2.ellipse(dark, oval, (255, 255, 255), -1)


def relight(pixels: Array, rng: np.random.Generator) -> Array:
    """Change the tone curve of float pixels in 0..255, and light them unevenly."""
    gamma = np.exp(rng.normal(0, 0.3))
    lit = cv2.pow(pixels * np.float32(1 / 255) + np.float32(1e-4), gamma)
    strength = 0.5 if rng.uniform() < 0.25 else 0.15
    light = 255 * np.exp(rng.normal(0, strength, (3, 3)), dtype=np.float32)
    light = cv2.merge([cv2.resize(light, pixels.shape[1::-1])] * pixels[0, 0].size)
    return np.minimum(lit * light, 255)


def degrade(
    pixels: Array, max_shrink: float, blurred_share: float, rng: np.random.Generator
) -> Array:
    """Sometimes lose resolution, smear, add noise, or quantise as in the dark."""
    height, width = pixels.shape[:2]
    blur, noise, dark = rng.uniform(size=3)
    if blur < 0.6 * blurred_share:
        shrink = rng.uniform(1.1, max_shrink)
        small = cv2.resize(pixels, (round(width / shrink), round(height / shrink)))
        pixels = cv2.resize(small, (width, height))
    elif blur < blurred_share:
        sigmas = rng.uniform(0.2, max_shrink / 2, 2)
        pixels = cv2.GaussianBlur(pixels, (7, 7), sigmas[0], sigmaY=sigmas[1])
    if noise < 0.3:
        sigma = cv2.meanStdDev(pixels)[1].mean() * rng.uniform(0.1, 0.55) ** 2
        start = rng.integers(len(_grain()) - pixels.size)
        grain = _grain()[start : start + pixels.size].reshape(pixels.shape)
        pixels = cv2.scaleAdd(grain, sigma, pixels)
    if dark < 0.07:
        pixels = np.rint(pixels * rng.uniform(0.06, 0.4))
    return pixels


@cache
def _grain() -> Array:
    return np.random.default_rng(0).standard_normal(2**20, np.float32)
