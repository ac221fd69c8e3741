"""Draw masks, hats, hoods and glasses on a tile, as they would sit on its head.

Shapes are in metres on the head's own axes, from the point between the eyes. Their
sizes are those of ordinary things, judged by eye on the tiles.
"""

from collections.abc import Callable

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose.angles import to_rotation
from training.anatomy import Anatomy
from training.augment import dyed
from training.tiles import FACE

# Angles round the head's upright axis, from the nose.
_AROUND = np.linspace(-np.pi, np.pi, 17)
_ACROSS = np.linspace(-1.45, 1.45, 11)
_SKULL_DEPTH = 0.075
# OpenCV draws with this many bits of a pixel's fraction.
_BITS = 3
# In degrees. An accessory that sat exactly straight would give the pose away.
_ASKEW = 5

Project = Callable[[Array], Array]


def dress(
    tile: Array,
    rotation: Array,
    anatomy: Anatomy,
    cloth: Array,
    share: float,
    rng: np.random.Generator,
) -> None:
    """Dress a share of the heads, in place, with ``cloth`` as the pattern."""
    wearers = [(_mask, 0.36), (_hat, 0.42), (_glasses, 0.22), (_hood, 0.1)]
    for draw, frequency in wearers:
        if rng.uniform() >= share * frequency:
            continue
        turn = rotation @ to_rotation(rng.normal(0, _ASKEW, 3))
        origin = FACE.x + FACE.side * (rotation[:2] @ anatomy.eyes)
        zoom = FACE.side / anatomy.side_in_metres * rng.uniform(0.95, 1.08)
        # 0 is uncovered, and other values are the shades of the thing.
        layer = np.zeros(tile.shape[:2], np.uint8)
        level = draw(layer, tile, turn, _projection(turn, origin, zoom), rng)
        pattern = rng.uniform() ** 3
        fabric = dyed(cloth, level, pattern, rng)
        shades = _like(tile, layer)
        cv2.copyTo(cv2.multiply(fabric, shades, scale=1 / 200), layer, tile)


def _like(tile: Array, layer: Array) -> Array:
    return cv2.merge([layer] * tile[0, 0].size)


def _projection(turn: Array, origin: Array, zoom: float) -> Project:
    return lambda points: np.int32(2**_BITS * (origin + zoom * points @ turn[:2].T))


def _ring(angles: Array, width: float, depth: float, down: Array | float) -> Array:
    """Return points of an ellipse round the skull."""
    back = _SKULL_DEPTH - depth * np.cos(angles)
    return np.column_stack([width * np.sin(angles), down + 0 * angles, back])


def _fill(
    layer: Array, rings: Array, turn: Array, project: Project, light: Array | None
) -> None:
    """Fill the cells between rings: those that face the camera, if they are lit."""
    cells = np.stack(
        [rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]], 2
    )
    cells = cells.reshape(-1, 4, 3)
    outward = (cells.mean(axis=1) - (0, 0, _SKULL_DEPTH)) @ turn.T
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    is_seen = outward[:, 2] < (0.45 if light is None else 0.15)
    shades = 170 + (outward @ light if light is not None else 0 * is_seen)
    for corners, shade in zip(project(cells[is_seen]), shades[is_seen], strict=True):
        cv2.fillConvexPoly(layer, corners, float(np.clip(shade, 40, 255)), shift=_BITS)


def _mask(
    layer: Array, tile: Array, turn: Array, project: Project, rng: np.random.Generator
) -> float:
    side, top = np.sin(_ACROSS) ** 2, rng.uniform(0.008, 0.03)
    rings = np.array(
        [
            _ring(_ACROSS, 0.075, 0.1, top + 0.018 * np.sqrt(side) - 0.008 * side),
            _ring(_ACROSS, 0.076, 0.118, 0.048 - 0.005 * side),
            _ring(_ACROSS, 0.071, 0.113, 0.08 - 0.02 * side),
            _ring(_ACROSS, 0.06, 0.09, 0.122 - 0.04 * side),
            _ring(_ACROSS, 0.045, 0.05, 0.13 - 0.035 * side),
        ]
    )
    rings[..., 2] += 0.025 * np.abs(np.sin(_ACROSS)) * np.cos(_ACROSS)
    rings[..., 2] -= 0.025 * side
    _fill(layer, rings, turn, project, rng.normal((0, -25, -30), 25))
    if turn[2, 2] > 0.3 and rng.uniform() < 0.5:  # pleats
        cv2.polylines(layer, project(rings[1:3, 2:-2]), False, 150, shift=_BITS)
    return rng.uniform(150, 255) if rng.uniform() < 0.65 else rng.uniform(10, 150)


def _hat(
    layer: Array, tile: Array, turn: Array, project: Project, rng: np.random.Generator
) -> float:
    rim = rng.uniform(-0.06, -0.028) + 0.018 * (1 - np.cos(_AROUND))
    size, height = rng.uniform(1, 1.2), rng.uniform(0.11, 0.16)
    rings = np.array(
        [
            _ring(_AROUND, 0.085 * r, 0.1 * r, (1 - up) * rim - up * height)
            for r, up in [(size, 0), (0.95 * size, 0.5), (0.62 * size, 0.88), (0, 1)]
        ]
    )
    _fill(layer, rings, turn, project, rng.normal((0, -30, -20), 30))
    kind = rng.uniform()
    if kind < 0.7:  # a cap's peak, or a brim
        reach = np.maximum(np.cos(_AROUND), 0) if kind < 0.45 else rng.uniform(0.3, 1)
        edge = rings[0] + 0.07 * np.reshape(reach, (-1, 1)) * np.column_stack(
            [np.sin(_AROUND), rng.uniform(-0.2, 0.3) + 0 * rim, -np.cos(_AROUND)]
        )
        _fill(layer, np.array([rings[0], edge]), turn, project, None)
        shadow = cv2.blur(np.roll(layer, rng.integers(3, 14), axis=0), (7, 7))
        tile -= cv2.multiply(tile, _like(tile, shadow), scale=rng.uniform(0, 0.7) / 255)
    return 255 * rng.uniform() ** 1.5


def _glasses(
    layer: Array, tile: Array, turn: Array, project: Project, rng: np.random.Generator
) -> float:
    width, height = rng.uniform((0.024, 0.015), (0.031, 0.026))
    lens = np.column_stack(
        [0.034 + width * np.cos(_AROUND), 0.004 + height * np.sin(_AROUND), 0 * _AROUND]
    )
    lens[:, 2] = 0.2 * lens[:, 0] - 0.022
    is_dark = rng.uniform() < 0.7
    for side in (-1, 1):
        facing = turn[2] @ (0.6 * side, 0, -0.8)
        if facing < 0.3:
            outline = project(lens * (side, 1, 1))
            cv2.polylines(layer, [outline], True, 160, shift=_BITS)
            if is_dark:
                cv2.fillConvexPoly(layer, outline, 200, shift=_BITS)
        if side * turn[2, 0] < 0.1:
            arm = np.array([[0.066 * side, -0.005, -0.008], [0.077 * side, 0, 0.08]])
            cv2.polylines(layer, [project(arm)], False, 160, shift=_BITS)
    return 110 * rng.uniform() ** 2


def _hood(
    layer: Array, tile: Array, turn: Array, project: Project, rng: np.random.Generator
) -> float:
    """Draw a hood, a headscarf or a helmet: a ball with an opening for the face."""
    circle = np.column_stack([np.sin(_AROUND), np.cos(_AROUND), 0 * _AROUND])
    size = rng.uniform(1, 1.25)
    rings = np.array(
        [
            circle * (0.066, rng.uniform(0.075, 0.095), 0) + (0, 0.03, 0.015),
            circle * (0.085 * size, 0.135 * size, 0) + (0, 0.02, 0.06),
            circle * (0.08 * size, 0.13 * size, 0) + (0, 0.02, 0.14),
            circle * 0 + (0, 0, 0.2),
        ]
    )
    _fill(layer, rings, turn, project, rng.normal((0, -30, -20), 30))
    return 255 * rng.uniform()
