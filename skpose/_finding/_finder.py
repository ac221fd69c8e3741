"""The finder: where in the levels of a pyramid is there a face?"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from skpose._finding._pose import ROUNDING
from skpose._finding._runtime import Network
from skpose._utils._typing import Array
from skpose._windows import to_grey

# The network answers for cells of this many pixels, two by two, and sees colour at a
# lower resolution. Its input's sides are multiples of two cells.
CELL, COLOR_STEP, N_COLORS = 8, 4, 4
# It is taught faces of these sides, in pixels, and gives a side relative to the unit.
TAUGHT_SIDES, UNIT_SIDE = (10.5, 42.0), 20.0
# The next three define the network's input, so only training can change them. They are
# the neighbourhood over which contrast is measured, the share of the usual brightness
# below which all counts as dark, and the share of the usual contrast that is faint.
_NEIGHBOURHOOD, _DARK, _FAINT = (9, 9), 0.08, 0.15
# Rows that give green against magenta, red against blue, and grey.
_OPPONENTS = np.array([[-1.5, 3, -1.5], [2, 0, -2], [1 / 3, 1 / 3, 1 / 3]])


class Level(NamedTuple):
    """One scale of an image, as the network sees it."""

    detail: Array  # (height, width), both multiples of CELL
    colors: Array  # (N_COLORS, height / COLOR_STEP, width / COLOR_STEP)

    @classmethod
    def blank(cls, height: int, width: int) -> Level:
        """Return a sheet on which to paste levels."""
        small = N_COLORS, height // COLOR_STEP, width // COLOR_STEP
        return cls(np.zeros((height, width), np.float32), np.zeros(small, np.float32))

    def turned(self, quarters: int) -> Level:
        """Turn anticlockwise."""
        return Level(*(np.rot90(own, quarters, (-2, -1)) for own in self))


def prepare_level(pixels: Array) -> Level:
    """Describe whole cells of float32 pixels, grey or in colour, by local ratios.

    Differences of logarithms do not depend on the exposure, and a glaring thing hardly
    dims a dark face beside it. The result is the same for RGB and BGR.
    """
    grey, size = to_grey(pixels), [side // COLOR_STEP for side in pixels.shape[1::-1]]
    colors = np.zeros((N_COLORS, *size[::-1]), np.float32)
    low, high, _, _ = cv2.minMaxLoc(grey)
    if high - low <= (ripple := ROUNDING * abs(low)):
        return Level(np.zeros_like(grey), colors)
    # Black is the darkest pixel, so that a thermal image's offset changes nothing.
    sample = np.sort(cv2.resize(grey, (12, 12)), axis=None) - low
    sample = sample[sample > ripple]
    usual = float(sample[len(sample) // 2]) if len(sample) else high - low
    logs = grey - low
    logs *= 1 / usual
    logs += _DARK
    cv2.log(logs, logs)
    detail = logs - cv2.blur(logs, _NEIGHBOURHOOD)
    contrast = cv2.blur(np.abs(detail), _NEIGHBOURHOOD)
    contrast += _FAINT * cv2.mean(contrast)[0] + ROUNDING
    detail /= contrast
    shades = cv2.resize(logs, size)
    colors[0] = np.tanh(shades - cv2.blur(shades, _NEIGHBOURHOOD)) * 2
    colors[1] = np.sqrt(cv2.resize(contrast, size)) * 4 - 1
    if pixels.ndim == 3:
        green, red, light = cv2.split(
            cv2.transform(cv2.resize(pixels, size), _OPPONENTS)
        )
        light += _DARK * usual - low
        colors[2], colors[3] = np.tanh(green / light) * 2, np.tanh(abs(red) / light) * 2
    return Level(detail, colors)


def as_cells(output: Array) -> Array:
    """Spread the answers for 2 x 2 cells out: ``(n, 5, rows, columns)``.

    The five are a logit, the way to the face's centre (right, down) in cells, the log
    of its side, and its tilt. Tensors of PyTorch are taken too.
    """
    n, _, rows, columns = output.shape
    cells = output.reshape(n, 2, 2, -1, rows, columns).swapaxes(1, 3)
    return cells.swapaxes(2, 4).swapaxes(4, 5).reshape(n, -1, 2 * rows, 2 * columns)


def places_in(cells: Array, min_logit: float) -> Array:
    """Return rows of a logit, x, y, side and tilt, for the cells that pass a logit."""
    rows, columns = np.nonzero(cells[0] > min_logit)
    places = cells[:, rows, columns].T.astype(np.float64)
    places[:, 1:3] = CELL * (np.column_stack([columns, rows]) + 0.5 + places[:, 1:3])
    places[:, 3] = UNIT_SIDE * np.exp(places[:, 3])
    return places


def find_on_sheet(
    network: Network, rows: Sequence[Sequence[Level]], min_logit: float
) -> list[Array]:
    """Search rows of levels in one run, and return each one's places from its middle.

    One sheet is faster than many small ones. Each row is centred on it, so that the
    mirror images of the levels give the mirrored sheet.
    """
    heights = [max(len(level.detail) for level in row) + CELL for row in rows]
    widths = [sum(level.detail.shape[1] + CELL for level in row) for row in rows]
    height, width = (
        2 * CELL * math.ceil((side - CELL) / (2 * CELL))
        for side in (sum(heights), max(widths))
    )
    sheet, top, boxes = Level.blank(height, width), 0, []
    for row, row_height, row_width in zip(rows, heights, widths, strict=True):
        left = (width - row_width + CELL) // 2
        for level in row:
            paste(level, sheet, top, left)
            size = np.array(level.detail.shape[::-1])
            boxes.append(((left, top) + size / 2, size / 2))
            left += level.detail.shape[1] + CELL
        top += row_height
    output = network(sheet.detail[None], sheet.colors[None])
    places, found = places_in(as_cells(output)[0], min_logit), []
    for middle, half_size in boxes:
        own = places - (0, *middle, 0, 0)
        found.append(own[(np.abs(own[:, 1:3]) < half_size).all(axis=1)])
    return found


def paste(level: Level, sheet: Level, top: int, left: int) -> None:
    """Copy a level onto a sheet, at a multiple of ``COLOR_STEP``."""
    for part, whole, step in zip(level, sheet, (1, COLOR_STEP), strict=True):
        y, x, (height, width) = top // step, left // step, part.shape[-2:]
        whole[..., y : y + height, x : x + width] = part
