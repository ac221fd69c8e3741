"""The proposal network: where in one level of a pyramid might a face be?"""

import math
from collections.abc import Callable, Iterator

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
# In ordinary photos, the mean contrast is less than this multiple of the median.
_MAX_SKEW = 8
# Two windows are one if their intersection is this share of their union.
_SAME_WINDOW = 0.5


def local_contrast(grey: Array) -> tuple[Array, Array]:
    """Return each pixel less its neighbourhood's mean, and their mean size there."""
    detail = grey - cv2.blur(grey, _CONTRAST_WINDOW)
    return detail, cv2.blur(np.abs(detail), _CONTRAST_WINDOW)


def prepare_level(grey: Array, size: Size, has_lamps: bool = False) -> Array:
    """Return local contrast, centred in zeros of ``size``.

    Each pixel less its neighbourhood's mean is divided by the neighbourhood's mean
    deviation, so exposure does not matter, and a lamp does not dim a face far from it.
    Faint contrast is damped. ``has_lamps`` allows for values far brighter than 8 bits
    hold, beside which all else would be faint.
    """
    detail, deviation = local_contrast(grey)
    largest = cv2.norm(grey, cv2.NORM_INF)
    usual = cv2.mean(deviation)[0]
    if has_lamps:
        sample = deviation[:: len(grey) // 12 + 1, :: grey.shape[1] // 12 + 1].ravel()
        usual = min(usual, _MAX_SKEW * float(np.sort(sample)[len(sample) // 2]))
    deviation += _FAINT * usual + _ROUNDING * largest or 1
    detail /= deviation
    top, left = (size[0] - grey.shape[0]) // 2, (size[1] - grey.shape[1]) // 2
    return cv2.copyMakeBorder(detail, top, top, left, left, cv2.BORDER_CONSTANT)


def propose(
    network: Network, pixels: Array, pick: Callable[[Array], Array], turn: int = 0
) -> Iterator[tuple[float, Window]]:
    """Yield the logit and the window of each likely face in a prepared level.

    The faces sought lean clockwise by about ``turn`` quarters of a whole turn. ``pick``
    takes the network's output, and returns the cells that are proposals.
    """
    whole = Window(pixels.shape[1] / 2, len(pixels) / 2, 1, turn * math.pi / 2)
    pixels = np.ascontiguousarray(np.rot90(pixels, turn))
    for logit, x, y, log_side, tilt in pick(network(pixels[None])[0]).tolist():
        x, y = x - pixels.shape[1] / 2, y - pixels.shape[0] / 2
        yield logit, whole.moved(x, y, math.log(UNIT_SIDE) + log_side, tilt)


def peaks(output: Array, min_logit: float) -> Array:
    """Return the cells that beat their neighbours."""
    logits = output[0]
    return _cells(output, (logits > min_logit) & (logits == cv2.dilate(logits, None)))


def distinct_cells(output: Array, min_logit: float) -> Array:
    """Return the cells whose windows are not a better cell's, best first.

    Unlike ``peaks``, this keeps a face next to a better one, or next to its own hat.
    """
    cells = _cells(output, output[0] > min_logit)
    sides = UNIT_SIDE * np.exp(cells[:, 3:4])
    boxes = np.hstack([cells[:, 1:3] - sides / 2, sides, sides])
    kept = cv2.dnn.NMSBoxes(boxes, cells[:, 0] - min_logit, 0, _SAME_WINDOW)
    return cells[np.array(kept, np.intp)]


def _cells(output: Array, is_chosen: Array) -> Array:
    """Return rows of a logit, x, y, the log of a side, and a tilt."""
    rows, columns = np.nonzero(is_chosen)
    cells = output[:, rows, columns].T.astype(np.float64)
    cells[:, 1:3] = STRIDE * (np.column_stack([columns, rows]) + 0.5 + cells[:, 1:3])
    return cells


def padded(side: int) -> int:
    """Round up to whole cells, and to room for the largest face with its surround."""
    return STRIDE * max(math.ceil(side / STRIDE), 5)
