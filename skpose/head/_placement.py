"""Where the head is, given its face.

The ellipsoid measures how far the face lies from the middle of the head, so the
middle decides the answer. Lengths here are in sides of the face's box.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from skpose._typing import Array
from skpose.head._faces import Face
from skpose.head._frame import Frame, rotation
from skpose.head._outline import Outline
from skpose.head._skin import color_likeness, opponent_colors

_SKIN_PIXELS = 24
_SYMMETRY_PIXELS = 32
# Rows: the turn of the face, and the shift and tilt by which its box may be off.
_HYPOTHESES = np.reshape(
    np.meshgrid(
        np.radians(np.arange(-60, 61, 10)),
        np.linspace(-0.05, 0.05, 5),
        np.radians([-7, 0, 7]),
    ),
    (3, -1),
)
_HEAD_WIDTH = 1.05
# How far the face lies in front of the axis about which the head turns.
_LEVER = 0.45
_MAX_SINE = 0.92


class Head(NamedTuple):
    """The ellipsoid in the image."""

    center: Array
    width: float
    roll: float = 0.0


def place_head(frame: Frame, face: Face, outline: Outline | None) -> tuple[Head, float]:
    """Put the head behind a face; also return the yaw that this implies.

    Symmetry, skin and outline each tell the sine of the yaw, and fail in different
    ways. The constants were chosen on Pointing'04 at pitches other than 0, on
    cluttered composites of it, and on rendered heads.
    """
    to_image = rotation(face.roll) * face.side
    outline_sine = outline_share = 0.0
    if outline and face.belongs_to(outline):
        outline_sine = 2.1 * np.linalg.solve(to_image, outline.center - face.center)[0]
        outline_share = 0.4 if outline.sure else 0.2
    sines, shifts = np.sin(_HYPOTHESES[0]), _HYPOTHESES[1]

    def expected_sine(belief: Array, gain: float, profile_gain: float) -> float:
        sine = gain * np.average(sines, weights=belief) + profile_gain * face.facing
        sine += outline_share * (outline_sine - sine)
        return np.clip(sine, -_MAX_SINE, _MAX_SINE)

    belief = np.exp(_symmetry(frame, face) / 0.05)
    # On a turned head the middle of the box is near the backdrop: sample the cheek.
    cheek = 0.1 * expected_sine(belief, 0.8, 0.4)
    skin_offset, colorfulness = _skin_offset(frame, face, cheek)
    # Heavy tails, since hair or shadow can hide skin. Grey skin is the less sure.
    surprise = (skin_offset - sines / 3.5 - shifts / 2) * (1 + colorfulness) / 0.06
    sine = expected_sine(belief / (1 + surprise**2) ** 2, 0.76, 0.12)
    center = face.center + to_image @ (_LEVER * sine, 0)
    return Head(center, _HEAD_WIDTH * face.side, face.roll), np.degrees(np.arcsin(sine))


def place_head_for_pitch(face: Face, outline: Outline) -> Head | None:
    """Put the head at the height where a level face would be in this outline."""
    if not face.belongs_to(outline):
        return None
    center = np.array([face.center[0], outline.center[1] + 0.4 * outline.radius])
    return Head(center, _HEAD_WIDTH * face.side, face.roll)


def _skin_offset(frame: Frame, face: Face, seed: float) -> tuple[float, float]:
    """Return the mean x of the skin that joins x = ``seed``, and its colourfulness."""
    height, width, drop = _SKIN_PIXELS, 2 * _SKIN_PIXELS - 4, 0.1
    x = (np.arange(width) - (width - 1) / 2) / _SKIN_PIXELS
    y = (np.arange(height) - (height - 1) / 2)[:, None] / _SKIN_PIXELS + drop
    center = face.center + rotation(face.roll) @ (0, drop * face.side)
    pixels = frame.patch(center, face.side / _SKIN_PIXELS, (height, width), face.roll)
    colors = opponent_colors(pixels)
    skin = color_likeness(colors, np.hypot(x - seed, y / 1.3) < 0.18)

    # Outwards from the seed, weight fades at each edge and over all that is not skin,
    # so that a wall or a hand of the same colour counts for little.
    steps = np.diff(colors, axis=1)
    contrast = np.sqrt(steps**2 @ np.array([1, 9, 9], np.float32))
    cost = 3.5 * np.maximum(cv2.blur(contrast, (1, 3)) - 0.1, 0)
    cost += 0.4 * (1 - (skin[:, 1:] + skin[:, :-1]) / 2)
    cost *= np.clip((np.abs((x[1:] + x[:-1]) / 2 - seed) - 0.1) / 0.15, 0, 1)
    fading = np.cumsum(np.column_stack([0 * y, cost]), axis=1)
    weights = skin * np.exp(-np.abs(fading - fading[:, x.searchsorted(seed), None]))

    eyes_to_chin = np.clip(np.minimum(y + 0.11, 0.48 - y) * 12 + 0.5, 0, 1)
    columns = (weights * eyes_to_chin).sum(axis=0) / (1 + (x / 0.7) ** 12)
    colorfulness = min(float(np.abs(steps[..., 1]).mean()) / 0.015, 1)
    return float(columns @ x / columns.sum()), colorfulness


def _symmetry(frame: Frame, face: Face) -> Array:
    """Return, per hypothesis, how alike the two halves of the face are, up to 1."""
    size = (40, 40)
    grey = frame.grey_patch(face.center, face.side / _SYMMETRY_PIXELS, size, face.roll)
    detail = np.log(grey + np.float32(10))
    detail -= (
        cv2.GaussianBlur(detail, (1, 15), 2.5) + cv2.GaussianBlur(detail, (15, 15), 2.5)
    ) / 2
    detail /= np.sqrt(cv2.GaussianBlur(detail**2, (15, 15), 2.5) + 0.018)
    left, right = (
        cv2.remap(detail, half, None, cv2.INTER_LINEAR) for half in _half_faces()
    )
    energy = np.einsum("ij,ij->i", left, left) + np.einsum("ij,ij->i", right, right)
    return 2 * np.einsum("ij,ij->i", left, right) / (energy + 1e-6)


@cache
def _half_faces() -> list[Array]:
    """Return where a face's left and right points fall, one row per hypothesis.

    The face is taken for a cylinder with a nose.
    """
    turn, shift, tilt = _HYPOTHESES[:, :, None]
    y, x = np.mgrid[-0.18:0.3:0.033, 0.0165:0.33:0.033].reshape(2, -1)
    bridge, lips = (
        np.exp(-(((y - 0.1) / 0.17) ** 2)),
        np.exp(-(((y - 0.1) / 0.05) ** 2)),
    )
    nose = (
        0.1 * np.exp(-((x / 0.07) ** 2)) * np.where(y < 0.1, bridge, 0.4 + 0.6 * lips)
    )
    z = np.sqrt(0.45**2 - x**2) - 0.425 + nose
    halves = []
    for side in (-1, 1):
        seen = shift + side * x * np.cos(turn) - z * np.sin(turn)
        points = 19.5 + _SYMMETRY_PIXELS * np.stack([seen, y + tilt * seen], axis=-1)
        halves.append(points.astype(np.float32))
    return halves
