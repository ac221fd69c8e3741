"""Simulate hard conditions on a photo whose face is in a known box."""

from functools import partial

import cv2
import numpy as np

from skpose._utils._typing import Array

Labelled = tuple[Array, Array]


def _shrink(rgb: Array, box: Array, rng: np.random.Generator, height: int) -> Labelled:
    zoom = height / box[3]
    return cv2.resize(rgb, None, None, zoom, zoom, cv2.INTER_AREA), zoom * box


def _darken(rgb: Array, box: Array, rng: np.random.Generator, white: int) -> Labelled:
    dark = rgb * (white / 255) + rng.normal(0, 2, rgb.shape)
    return np.rint(dark.clip(0)).astype(np.uint8), box


def _mask(rgb: Array, box: Array, rng: np.random.Generator) -> Labelled:
    x, y, width, height = box.tolist()
    oval = (x + width / 2, y + 0.7 * height), (0.95 * width, 0.65 * height), 0
    return cv2.ellipse(rgb.copy(), oval, (170, 205, 230), -1), box


def _blur(rgb: Array, box: Array, rng: np.random.Generator) -> Labelled:
    return cv2.blur(rgb, (round(box[3] / 6), 1)), box


CHANGES = {
    "none": lambda rgb, box, rng: (rgb, box),
    **{f"face {h} pixels high": partial(_shrink, height=h) for h in (32, 20, 14, 10)},
    "white at 30 of 255, noise of 2": partial(_darken, white=30),
    "white at 8 of 255, noise of 2": partial(_darken, white=8),
    "a mask over nose and mouth": _mask,
    "smeared by a sixth of the face": _blur,
    "red channel, for near infrared": lambda rgb, box, rng: (rgb[..., 0], box),
    "negative, for thermal": lambda rgb, box, rng: (255 - rgb, box),
}
