"""The proposal network: where in one level of a pyramid might a face be?"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product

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
# OpenCV is three times as fast on sides of this many pixels or more (Winograd's
# algorithm). So the four turns of a small level are searched as one sheet.
_FAST_SIDE, _SIDE_STEP, _BORDER = 96, 16, 3
# Sheets as rows of anticlockwise quarter turns. A mirror swaps 1 and -1, so a mirrored
# level gives the mirrored sheet.
_UPRIGHT, _TOGETHER = [[[0]]], [[[1, -1], [0], [2]]]
_APART = [[[turn]] for turn in (0, 1, 2, -1)]
_ROTATIONS = {
    1: cv2.ROTATE_90_COUNTERCLOCKWISE,
    2: cv2.ROTATE_180,
    -1: cv2.ROTATE_90_CLOCKWISE,
}

# A level on a sheet: its turn, its middle's x and y, its height and its width.
Tile = tuple[int, float, float, int, int]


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
    if not (top or left):
        return detail
    return cv2.copyMakeBorder(detail, top, top, left, left, cv2.BORDER_CONSTANT)


def propose(
    network: Network, pixels: Array, pick: Callable[[Array], Array]
) -> Iterator[tuple[float, Window]]:
    """Yield the logit and the window of each likely upright face in prepared pixels.

    ``pick`` takes the network's output, and returns the cells that are proposals.
    """
    middle = Window(pixels.shape[1] / 2, len(pixels) / 2, 1)
    for logit, x, y, log_side, tilt in pick(network(pixels[None])[0]).tolist():
        log_side += math.log(UNIT_SIDE)
        yield logit, middle.moved(x - middle.x, y - middle.y, log_side, tilt)


def propose_in_level(
    network: Network, level: Array, min_logits: Sequence[float]
) -> Iterator[tuple[float, Window]]:
    """Yield the proposals of a prepared level of even sides, from its middle.

    ``min_logits`` holds the least logit of an upright face, and then, if those are
    wanted too, that of a face that lies down or is upside down.
    """
    sheets = _UPRIGHT
    if len(min_logits) > 1:
        sheets = (
            _TOGETHER
            if min(level.shape) < _FAST_SIDE and max(level.shape) < 2 * _FAST_SIDE
            else _APART
        )
    pick = partial(distinct_cells, min_logit=min_logits[0])
    for rows in sheets:
        sheet, tiles = _lay_out(level, rows)
        for (logit, seen), (turn, x, y, height, width) in product(
            propose(network, sheet, pick), tiles
        ):
            right, down = seen.x - x, seen.y - y
            is_in_tile = abs(right) < width / 2 and abs(down) < height / 2
            if is_in_tile and logit > min_logits[turn != 0]:
                whole = Window(0, 0, 1, turn * math.pi / 2)
                yield logit, whole.moved(right, down, math.log(seen.side), seen.tilt)


def _lay_out(level: Array, rows: Sequence[Sequence[int]]) -> tuple[Array, list[Tile]]:
    """Put turned copies of a level on one sheet of zeros, each row in the middle."""
    sizes = [level.shape[:: -1 if row[0] % 2 else 1] for row in rows]
    sizes = [(height + 2 * _BORDER, width + 2 * _BORDER) for height, width in sizes]
    widths = [len(row) * size[1] for row, size in zip(rows, sizes, strict=True)]
    used = sum(height for height, _ in sizes), max(widths)
    sheet = np.zeros([_padded(side) for side in used], np.float32)
    top, tiles = (len(sheet) - used[0]) // 2, []
    for row, (height, width) in zip(rows, sizes, strict=True):
        for place, turn in enumerate(row):
            left = (sheet.shape[1] - len(row) * width) // 2 + place * width
            tile = sheet[top : top + height, left : left + width]
            tile[_BORDER:-_BORDER, _BORDER:-_BORDER] = (
                cv2.rotate(level, _ROTATIONS[turn]) if turn else level
            )
            tiles.append((turn, left + width / 2, top + height / 2, height, width))
        top += height
    return sheet, tiles


def _padded(side: int) -> int:
    """Round up, so that photos of like proportions share a shape."""
    return max(_SIDE_STEP * math.ceil(side / _SIDE_STEP), _FAST_SIDE)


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
