"""Search an image for faces: pyramid, finder, pose network, threshold."""

import json
import math
from collections.abc import Sequence
from importlib.resources.abc import Traversable
from typing import NamedTuple, Self

from skpose._finding._faces import BOX_SHAPE, Face, distinct, is_inside, overlaps
from skpose._finding._finder import TAUGHT_SIDES, find_on_sheet
from skpose._finding._pyramid import DEFAULT_LEVEL, Pyramid, Sheet
from skpose._finding._reader import Reader, averted_share
from skpose._finding._runtime import Network
from skpose._utils._typing import Array
from skpose._windows import Window

# Sizes are rough, so a face of this share of the least size still counts.
_SIZE_SLACK = 0.65
# Above this logit, a score of 0.98, a face is sure.
SURE_LOGIT = 4.0
# A level that shows a face of this side in pixels would have shown any larger one.
_CLEAR_SIDE = 14.0
# A place does not hide one that is this many times as large. It may be only a part of
# that face.
_SAME_SIZE = 1.9
# About half of the faces then get a second pass. Fewer cost accuracy on small faces.
_STRICTNESS = 0.7


class Place(NamedTuple):
    """Where the finder sees a face."""

    logit: float
    window: Window


class Finder(NamedTuple):
    """The finder network, with the pose network and constants that judge its places."""

    network: Network
    reader: Reader
    # The least logit of a place that the pose network reads.
    bar: float
    # A face's logit is its place's and its reading's, so weighted, plus the offset.
    weights: Sequence[float]
    offset: float
    # Added to a place's logit for each level above the default one, since those have
    # fewer false places; and taken off in a turned level, since few faces lie down.
    coarse_bonus: float
    turned_handicap: float

    @classmethod
    def read(cls, folder: Traversable, reader: Reader) -> Self:
        """Read the files that ``training`` writes."""
        constants = json.loads((folder / "finder.json").read_bytes())
        return cls(Network((folder / "finder.onnx").read_bytes()), reader, **constants)

    def search(
        self,
        image: Array,
        min_size: float,
        min_logit: float,
        only_main: bool = False,
        known: Sequence[Window] = (),
    ) -> list[Face]:
        """Return an image's faces, largest first, or only its main face.

        That is the largest sure face, or else the best. The finer levels cost the most,
        so the search for it stops at the first level that shows a sure face clearly.
        Faces in the ``known`` windows are left out, unread.
        """
        if min(image.shape[:2]) < TAUGHT_SIDES[0]:
            return []
        pyramid, faces = Pyramid(image, min_size), list[Face]()
        least_side = _SIZE_SLACK * min_size * min(image.shape[:2]) / BOX_SHAPE[1]
        sure: list[Face] = []
        for sheet in pyramid.sheets():
            places = self.places(pyramid, sheet, [*known, *(f.window for f in sure)])
            faces += [
                face
                for face in self.judge(pyramid, places)
                if face.logit > min_logit
                and face.window.side >= least_side
                and is_inside(face.window, image)
                # The finder knows no backs of heads, so this is something round.
                and averted_share(face.matrix[2, 2]) < 1
            ]
            # A sure face stays as it is. Others give way to a better reading.
            faces = distinct(sure + sorted(faces, key=lambda face: -face.logit), known)
            sure = [face for face in faces if face.logit > SURE_LOGIT]
            clear_side = _CLEAR_SIDE * pyramid.step(sheet[0][0][0])
            if only_main and any(face.window.side > clear_side for face in sure):
                break
        if only_main:
            return sorted(sure, key=_by_size)[:1] or faces[:1]
        return sorted(faces, key=_by_size)

    def places(
        self, pyramid: Pyramid, sheet: Sheet, taken: Sequence[Window] = ()
    ) -> list[Place]:
        """Return a sheet's distinct places outside ``taken`` windows, best first."""
        rows = [[pyramid.level(side).turned(n) for side, n in row] for row in sheet]
        levels = [level for row in sheet for level in row]
        side, quarters = levels[0]
        prior = self.coarse_bonus * max(math.log2(DEFAULT_LEVEL / side), 0)
        prior -= self.turned_handicap * bool(quarters)
        found = find_on_sheet(self.network, rows, self.bar - prior)
        places = [
            Place(logit + prior, pyramid.window(*level, Window(*seen)))
            for level, own in zip(levels, found, strict=True)
            for logit, *seen in own.tolist()
        ]
        free = (own for own in places if not overlaps(own.window, taken))
        return distinct(sorted(free, reverse=True), max_ratio=_SAME_SIZE)

    def judge(self, pyramid: Pyramid, places: Sequence[Place]) -> list[Face]:
        """Read places in one batch, and give each face both networks' logit."""
        n, (first, second) = len(places), self.weights
        return self.reader.read_all(
            [pyramid.image] * n,
            [place.window for place in places],
            [None] * n,
            _STRICTNESS,
            pyramid.copies,
            lambda row, logit: first * places[row].logit + second * logit + self.offset,
        )


def _by_size(face: Face) -> float:
    return -face.window.side
