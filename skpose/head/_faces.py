"""Find the largest face, with its roll, by cascades from coarse to fine."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from skpose._typing import Array
from skpose.head._cascades import PROFILE, detect, window_side
from skpose.head._frame import Frame, rotation
from skpose.head._outline import Outline

# The first octave holds the faces down to this share of the frame's shorter side.
_FIRST_OCTAVE = 0.31
_MIN_SIDE = 18  # pixels
_MAX_ASPECT = 32
_ROLL_STEP = 15
_SEARCH_ROLL = 22
# Per octave of face size: the raw detections that a face needs, and the number of views
# tried. Each octave has four times the windows, so the false alarms and the cost.
_OCTAVES = ((2, 5), (3, 5), (6, 3), (8, 1), (8, 1), (8, 1))
_SURE_MARGIN = 2
_MAX_CANDIDATES = 2
# From a profile detection to the frontal box on the same face, in its own sides.
_PROFILE_SHIFT = np.array([-0.17, 0.0])
_PROFILE_SCALE = 0.8


class Face(NamedTuple):
    """A square from brow to chin, as a frontal cascade would draw it."""

    center: Array
    side: float
    roll: float
    # 0 if the frontal cascade saw it; otherwise the sign of the profile's yaw.
    facing: int
    votes: int
    sure: bool = False

    def turned_within(self, outline: Outline | None) -> "Face":
        """Take a face at the very edge of its head for a profile, whoever saw it."""
        if outline is None or not self.belongs_to(outline):
            return self
        across = (outline.center[0] - self.center[0]) / outline.radius
        return self._replace(facing=int(np.sign(across))) if abs(across) > 0.8 else self

    def belongs_to(self, outline: Outline) -> bool:
        """Tell whether its place and size fit that head."""
        distance = np.linalg.norm(self.center - outline.center) / outline.radius
        return bool(distance < 1.35 and 0.4 < outline.radius / self.side < 0.85)


class _Region(NamedTuple):
    """A part of the frame, with the sides of the faces to look for in it."""

    center: Array
    size: tuple[float, float]
    smallest: float
    largest: float


def find_face(
    frame: Frame,
    outline: Outline | None,
    cascade: str,
    min_size: float,
    max_roll: float,
) -> Face | None:
    """Return the largest face. Cheap searches come first, and a sure face ends them."""
    roll = min(max_roll, _SEARCH_ROLL)
    upright, rolled = [0.0], [-roll, roll] if roll else []
    other_rolls = [share * turn for share in (0.5, 1.6) for turn in rolled]
    frontal, profiles = [0], [1, -1]
    views = [*product([frontal, profiles], [upright, rolled]), (frontal, other_rolls)]
    best = None
    for region, (needed, n_views) in _regions(frame, outline, min_size):
        for facings, rolls in views[:n_views]:
            scans = [
                _scan(frame, region, cascade, f, r) for f in facings for r in rolls
            ]
            for candidate in _cluster([hit for hits in scans for hit in hits]):
                face = _confirm(frame, candidate, cascade, max_roll)
                if face.votes >= needed + _SURE_MARGIN:
                    return face._replace(sure=True)
                if face.votes >= needed and (best is None or face.votes > best.votes):
                    best = face
    return best


def _regions(
    frame: Frame, outline: Outline | None, min_size: float
) -> Iterator[tuple[_Region, tuple[int, int]]]:
    shorter = min(frame.size)
    if shorter < 16 or max(frame.size) > _MAX_ASPECT * shorter:
        return
    if outline and outline.sure:
        center, radius, _ = outline
        size = 3.3 * radius, 3.7 * radius
        yield (
            _Region(
                center + np.array([0, 0.3 * radius]), size, 1.3 * radius, 2.5 * radius
            ),
            _OCTAVES[0],
        )
    # The first octave has a margin, for faces that fill the frame.
    margin, smallest, largest = 0.25 * shorter, _FIRST_OCTAVE * shorter, 1.25 * shorter
    for effort in _OCTAVES:
        size = frame.size[0] + margin, frame.size[1] + margin
        yield _Region(frame.center, size, smallest, largest), effort
        if smallest <= max(min_size * shorter, 1.35 * _MIN_SIDE):
            return
        margin, smallest, largest = 0, max(smallest / 2, _MIN_SIDE), smallest * 1.1


def _scan(
    frame: Frame, region: _Region, cascade: str, facing: int, roll: float
) -> list[Face]:
    cascade = PROFILE if facing else cascade
    window = window_side(cascade)
    step = region.smallest / window
    height, width = (round(side / step) for side in region.size)
    image = frame.search_patch(region.center, step, (height, width), roll)
    found = _detect(
        cascade, image[None], facing, 1.15, (window, round(region.largest / step))
    )
    return [
        Face(
            region.center + rotation(roll) @ (x, y) * step, side * step, roll, facing, 1
        )
        for _, x, y, side in found
    ]


def _detect(
    cascade: str, tiles: Array, facing: int, scale_factor: float, sides: tuple[int, int]
) -> Array:
    """The profile cascade knows only faces that look to the left: mirror the others."""
    flip = -1 if facing < 0 else 1
    found = detect(cascade, tiles[..., ::flip], scale_factor=scale_factor, sides=sides)
    if facing:
        found[:, 1:3] += _PROFILE_SHIFT * found[:, 3:]
        found[:, 3] *= _PROFILE_SCALE
    found[:, 1] *= flip
    return found


def _cluster(hits: list[Face]) -> list[Face]:
    """Merge overlapping detections; return the best-supported few, largest first."""
    faces: list[Face] = []
    while hits and len(faces) < _MAX_CANDIDATES + 2:
        table = np.array(
            [(*hit.center, hit.side, hit.roll, hit.facing) for hit in hits]
        )
        distances = np.linalg.norm(table[:, None, :3] - table[:, :3], axis=2)
        near = (distances < 0.4 * table[:, 2]) & (table[:, None, 4] == table[:, 4])
        members = near[near.sum(axis=1).argmax()]
        x, y, side, roll, facing = table[members].mean(axis=0)
        faces.append(
            Face(np.array([x, y]), side, roll, int(facing), int(members.sum()))
        )
        hits = [hit for hit, member in zip(hits, members, strict=True) if not member]
    if faces and faces[0].facing:
        # Either profile view may fire on one head; size cannot tell which is right.
        return faces[:_MAX_CANDIDATES]
    return sorted(faces, key=lambda face: -face.side)


def _confirm(frame: Frame, face: Face, cascade: str, max_roll: float) -> Face:
    """Search densely around a candidate, at several rolls, and average the hits."""
    cascade = PROFILE if face.facing else cascade
    window = window_side(cascade)
    center, side = face.center, face.side
    if face.facing:
        side /= _PROFILE_SCALE
        center = (
            center - rotation(face.roll) @ (_PROFILE_SHIFT * (face.facing, 1)) * side
        )
    step = side / (1.2 * window)
    turns = np.unique(np.arange(-1, 2) * min(_ROLL_STEP, max_roll))
    size = (round(1.6 * window),) * 2
    tiles = np.stack(
        [frame.search_patch(center, step, size, face.roll + t) for t in turns]
    )
    found = _detect(cascade, tiles, face.facing, 1.1, (window, round(1.5 * window)))
    if not len(found):
        return face
    rolls = face.roll + turns[found[:, 0].astype(int)]
    offsets = [
        rotation(roll) @ xy for roll, xy in zip(rolls, found[:, 1:3], strict=True)
    ]
    return Face(
        center + step * np.mean(offsets, axis=0),
        step * found[:, 3].mean(),
        float(np.clip(rolls.mean(), -max_roll, max_roll)),
        face.facing,
        face.votes + len(found),
    )
