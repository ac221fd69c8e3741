"""The proposal network: where in one level of a pyramid might a face be?"""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from skpose._networks._runtime import Network
from skpose._utils._typing import Array, Size
from skpose._windows import Window

# The network answers once for each cell of this many pixels.
STRIDE = 8
# It is taught faces of these sides, in pixels, and gives a side relative to the unit.
TAUGHT_SIDES = (11.0, 34.0)
UNIT_SIDE = 20.0
# The neighbourhood, in level pixels, over which contrast is measured.
_CONTRAST_WINDOW = (13, 13)
# Contrast is faint below this share of the level's mean contrast, and is none below
# this share of its largest value.
_FAINT, _ROUNDING = 0.1, 1e-6


def local_contrast(grey: Array) -> tuple[Array, Array]:
    """Return each pixel less its neighbourhood's mean, and their mean size there."""
    detail = grey - cv2.blur(grey, _CONTRAST_WINDOW)
    return detail, cv2.blur(np.abs(detail), _CONTRAST_WINDOW)


def prepare_level(grey: Array, size: Size) -> Array:
    """Return local contrast, centred in zeros of ``size``.

    Each pixel less its neighbourhood's mean is divided by the neighbourhood's mean
    deviation, so exposure does not matter, and a lamp does not dim a face far from it.
    """
    detail, deviation = local_contrast(grey)
    largest = cv2.norm(grey, cv2.NORM_INF)
    deviation += _FAINT * cv2.mean(deviation)[0] + _ROUNDING * largest or 1
    detail /= deviation
    top, left = (size[0] - grey.shape[0]) // 2, (size[1] - grey.shape[1]) // 2
    return cv2.copyMakeBorder(detail, top, top, left, left, cv2.BORDER_CONSTANT)


def propose(
    network: Network, level: Array, min_logit: float, turns: Sequence[int] = (0,)
) -> Iterator[tuple[float, Window]]:
    """Yield the logit and the window of each likely face in a level of even sides.

    The faces sought lean clockwise by about ``turns``, in quarters of a whole turn.
    """
    rows, columns = level.shape
    upright = prepare_level(level, (_padded(rows), _padded(columns)))
    for turn in turns:
        pixels = np.ascontiguousarray(np.rot90(upright, turn))
        whole = Window(columns / 2, rows / 2, 1, turn * math.pi / 2)
        for logit, x, y, log_side, tilt in peaks(network(pixels[None])[0], min_logit):
            x, y = x - pixels.shape[1] / 2, y - pixels.shape[0] / 2
            yield logit, whole.moved(x, y, math.log(UNIT_SIDE) + log_side, tilt)


def peaks(output: Array, min_logit: float) -> Iterator[tuple[float, ...]]:
    """Yield the logit, x, y, log side and tilt of each local maximum."""
    logits = output[0]
    rows, columns = np.nonzero(
        (logits > min_logit) & (logits == cv2.dilate(logits, None))
    )
    for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
        logit, right, down, log_side, tilt = output[:, row, column].tolist()
        x, y = STRIDE * (column + 0.5 + right), STRIDE * (row + 0.5 + down)
        yield logit, x, y, log_side, tilt


def _padded(side: int) -> int:
    """Round up to whole cells, and to room for the largest face with its surround."""
    return STRIDE * max(math.ceil(side / STRIDE), 5)
