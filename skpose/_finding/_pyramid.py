"""An image at the scales and turns at which it is searched."""

import math
from collections.abc import Iterator, Sequence
from itertools import count

import cv2

from skpose._finding._finder import CELL, Level, prepare_level
from skpose._utils._typing import Array
from skpose._windows import MAX_STEP, Window, smooth, to_floats

DEFAULT_MIN_SIZE = 0.03
# A level is named by its shorter side. This one shows faces of the default least size.
DEFAULT_LEVEL = 384
# An image is not enlarged by more than this: the faces would be too few pixels.
_MAX_ZOOM = 1.35

# What the finder sees in one run: rows of levels, each with its quarter turns.
type Sheet = Sequence[Sequence[tuple[int, int]]]
_FIRST_SHEETS: list[Sheet] = [
    [[(48, 0)], [(24, 0)]],
    [[(96, 0)]],
    [[(side, 2)] for side in (96, 48, 24)],
    [[(side, 1), (side, -1)] for side in (96, 48, 24)],
]


class Pyramid:
    """An image at ever smaller scales, each made when it is first asked for."""

    def __init__(self, image: Array, min_size: float) -> None:
        self.image, shorter = image, min(image.shape[:2])
        self._levels: dict[int, Level] = {}
        self.finest = _FIRST_SHEETS[0][0][0][0]
        while (
            min_size * self.finest < DEFAULT_MIN_SIZE * DEFAULT_LEVEL
            and 2 * self.finest <= _MAX_ZOOM * shorter
        ):
            self.finest *= 2
        # The same copies whatever ``min_size`` is, so that it changes no face's angles.
        self.copies = [smooth(image, shorter / DEFAULT_LEVEL, convert=to_floats)]
        while min(self.copies[-1].shape[:2]) > MAX_STEP * _FIRST_SHEETS[0][1][0][0]:
            self.copies.append(smooth(self.copies[-1], 2, convert=to_floats))

    def sheets(self) -> Iterator[Sheet]:
        """Yield what is to be searched, from large faces to small ones."""
        for sheet in _FIRST_SHEETS:
            if rows := [row for row in sheet if row[0][0] <= self.finest]:
                yield rows
        for side in (192 * 2**n for n in count()):
            if side > self.finest:
                return
            yield [[(side, 0)]]

    def step(self, side: int) -> float:
        """Return the image's pixels for each of a level's."""
        return min(self.image.shape[:2]) / side

    def level(self, side: int) -> Level:
        """Return the image with this shorter side, as the finder sees it."""
        if side not in self._levels:
            rows, columns = self._size(side)
            fine = [own for own in self.copies if len(own) > MAX_STEP / 2 * rows]
            source = fine[-1] if fine else self.image
            source = smooth(source, len(source) / rows, convert=to_floats)
            self._levels[side] = prepare_level(cv2.resize(source, (columns, rows)))
        return self._levels[side]

    def window(self, side: int, quarters: int, seen: Window) -> Window:
        """Return a window in the image, given from the middle of a turned level."""
        (height, width), (rows, columns) = self.image.shape[:2], self._size(side)
        place = complex(seen.x, seen.y) * 1j**quarters
        return Window(
            width * (0.5 + place.real / columns),
            height * (0.5 + place.imag / rows),
            seen.side * self.step(side),
            seen.tilt + quarters * math.pi / 2,
        )

    def _size(self, side: int) -> list[int]:
        step = CELL * self.step(side)
        return [CELL * round(n / step) for n in self.image.shape[:2]]
