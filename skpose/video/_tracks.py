"""What is remembered of each face, and which face of a new frame is which."""

__lazy_modules__ = ["scipy.optimize"]

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from skpose._finding import Face, is_inside
from skpose._labels import Circles, wrapped
from skpose._utils._typing import Array
from skpose._windows import Window, cut, standardize
from skpose.video._cuts import CutWatch
from skpose.video._smoothing import OneEuroFilter, PositionFilter, weight

# The constants were chosen on composed crossings of FairFace and Pointing'04 heads.
# Faces are crowded when their centres are closer than this many sides. Then one may
# cover part of the other, which drags its readings and spoils its look.
_CROWDED = 1.35
# In hertz, when alone and when crowded: how fast a track's memory follows its readings.
_MEMORY_CUTOFF, _CROWDED_CUTOFF = 1.0, 0.15
# A window that trembles shakes the angles. So it ignores a correction below the first
# number of sides, and takes only a part of one below the second.
_LEAST_MOVE, _FULL_MOVE = 0.035, 0.1
_THUMBNAIL_PIXELS, _THUMBNAIL_MARGIN = 16, 1.0
# How far a face may be from where it was expected, in sides, and how much further for
# each second since it was seen. Then the same for the log of its size.
_MAX_MISS, _MAX_MISS_PER_SECOND = 0.8, 2.5
_ZOOM, _ZOOM_PER_SECOND = 0.45, 0.4
# A change of look, 1 less the thumbnails' correlation, counts this much against the
# largest miss. For a face that was just seen, it counts up to the second number.
_LOOK_WEIGHT, _MAX_FOLLOWED_CHANGE = 2.0, 0.7
# Two people's thumbnails rarely differ by less than this.
_SAME_LOOK = 0.25
# A face that comes out from behind another waits until one track leads by this much.
_CLEAR_LEAD = 0.7
# A face is a newcomer rather than a match that costs this much.
_MAX_COST = 2.2
# In radians: the error of a poor reading, and the speed of a fast turn of the head.
_MAX_TURN, _MAX_TURN_PER_SECOND = 0.5, 8.0
# A face that was unseen for more seconds may look quite different, and be the same.
_MAX_CUT_GAP = 0.25
# Below this logit a face is blurred or half hidden, and its look tells little.
_CLEAR_LOGIT = 2.0


class Track:
    """One face through time."""

    def __init__(self, number: int, face: Face, image: Array, time: float) -> None:
        self.number, self.face, self.time, self.is_seen = number, face, time, True
        self.filter = OneEuroFilter(face.rotation)
        self.position_filter = PositionFilter()
        # The last reading's weight in the smoothed pose.
        self._filter_gain = 1.0
        self._answer: Array | None = None
        self._window, self._velocity = face.window, 0j
        self._thumbnail, self._thumbnail_time = thumbnail_of(image, face), time
        self._watch = CutWatch(image, face, time)

    def smoothed_face(self) -> Face:
        """Return the last reading, with the smoothed rotation."""
        view, rotation = self.face.view, self.filter.value
        return self.face._replace(matrix=view.turn.T @ rotation if view else rotation)

    def smooth_answer(self, answer: Array, circles: Circles | None) -> None:
        """Smooth a model's angles and bounds, in place, as much as the rotation."""
        if self._answer is not None:
            change = answer - self._answer
            if circles is None:  # in any unit, a wrap is a jump of more than pi
                change[~(np.abs(change) < math.pi)] = 0
            else:
                change = np.nan_to_num(wrapped(change, circles.turns[:, None]))
            answer -= (1 - self._filter_gain) * change
            if circles is not None:
                answer += (circles.wrap(answer[:, 0]) - answer[:, 0])[:, None]
        self._answer = answer.copy()

    def could_turn_to(self, face: Face, time: float) -> bool:
        """Tell whether a head can have turned as far as a reading says."""
        radians = np.linalg.norm(face.rotation - self.face.rotation) / math.sqrt(2)
        return bool(radians < _MAX_TURN + _MAX_TURN_PER_SECOND * (time - self.time))

    def is_taken_over(
        self, face: Face, image: Array, time: float, others: Sequence[Window]
    ) -> bool:
        """Tell whether the face in this track's place is suddenly someone else's."""
        is_recent = self.is_seen or time - self.time <= _MAX_CUT_GAP
        is_clear = min(face.logit, self.face.logit) > _CLEAR_LOGIT
        is_clear &= face.matrix[2, 2] > 0  # hair changes fast, and tells nobody apart
        if is_recent and is_clear and not _is_crowded(face.window, others):
            return self._watch.is_stranger(image, face, time)
        self._watch = CutWatch(image, face, time)
        return False

    def expected(self, time: float) -> Window:
        """Return where the face is if it has kept its velocity."""
        x, y, side, tilt = self._window
        shift = self._velocity * (time - self.time)
        return Window(x + shift.real, y + shift.imag, side, tilt)

    def cost(
        self, face: Face, thumbnail: Array, is_crowded: bool, image: Array, time: float
    ) -> float:
        """Return a face's cost as this track, less the most that a match may cost.

        So a match is below 0, and leaving a face unmatched costs 0 in the assignment.
        """
        gap, expected = time - self.time, self.expected(time)
        max_miss = _MAX_MISS + _MAX_MISS_PER_SECOND * gap
        miss = face.window.distance(expected) / max_miss
        zoom = math.log(face.window.side / expected.side)
        zoom /= _ZOOM + _ZOOM_PER_SECOND * gap
        change = 1 - float(np.vdot(thumbnail, self._thumbnail)) / thumbnail.size
        # A face that went on or stopped may have turned, or be half covered. One that
        # is anywhere else, or came back in from outside, must look as it did.
        detour = min(map(face.window.distance, (expected, self._window)))
        is_on_course = is_inside(expected, image) and detour < (
            max_miss if is_crowded else _MAX_MISS
        )
        if not is_on_course and change > _SAME_LOOK:
            return 0.0
        if is_crowded:
            # Its look and size are spoilt, so motion counts more, and the bar is lower.
            return 2 * miss + (zoom**2 + _LOOK_WEIGHT * change) / 2 - 2 * _MAX_COST
        if self.is_seen:  # however it has turned; a cut is noticed otherwise
            change = min(change, _MAX_FOLLOWED_CHANGE)
        return min(miss, 1) + zoom**2 + _LOOK_WEIGHT * change - _MAX_COST

    def update(
        self, face: Face, thumbnail: Array | None, time: float, others: Sequence[Window]
    ) -> None:
        """Take in a reading. ``others`` are the places of the other tracks."""
        is_crowded, elapsed = _is_crowded(face.window, others), time - self.time
        cutoff = _CROWDED_CUTOFF if is_crowded else _MEMORY_CUTOFF
        before, now = self._window, face.window
        zoom = math.log(now.side / before.side)
        turn = math.remainder(now.tilt - before.tilt, math.tau)
        move = max(now.distance(before), abs(zoom), abs(turn) / 2)
        gain = min(max(move - _LEAST_MOVE, 0) / (_FULL_MOVE - _LEAST_MOVE), 1)
        shape_gain = min(gain, weight(cutoff, elapsed)) if is_crowded else gain
        self._window = Window(
            before.x + gain * (now.x - before.x),
            before.y + gain * (now.y - before.y),
            before.side * math.exp(shape_gain * zoom),
            before.tilt + gain * turn,
        )
        if elapsed:
            step = complex(self._window.x - before.x, self._window.y - before.y)
            self._velocity += weight(cutoff, elapsed) * (
                step / elapsed - self._velocity
            )
        if thumbnail is not None:
            share = weight(cutoff, time - self._thumbnail_time)
            mean = self._thumbnail + share * (thumbnail - self._thumbnail)
            self._thumbnail, self._thumbnail_time = standardize(mean[None])[0], time
        self._filter_gain = self.filter.update(face.rotation, elapsed)
        self.face, self.time, self.is_seen = face, time, True


def thumbnail_of(image: Array, face: Face) -> Array:
    """Return a small standardised picture of a face, to tell it from its neighbours."""
    size = _THUMBNAIL_PIXELS, _THUMBNAIL_MARGIN
    return standardize(cut(image, face.window, *size, is_sparse=True)[None])[0]


def match(
    tracks: Sequence[Track],
    faces: Sequence[Face],
    thumbnails: Sequence[Array],
    image: Array,
    time: float,
) -> dict[int, Track | None]:
    """Map each face's index to its track, or to None for a newcomer.

    A half-hidden face that could be either of two people is left out.
    """
    costs, crowded = np.empty((len(faces), len(tracks))), []
    for row, (face, thumbnail) in enumerate(zip(faces, thumbnails, strict=True)):
        others = [other.window for other in faces if other is not face]
        crowded.append(_is_crowded(face.window, others))
        costs[row] = [
            t.cost(face, thumbnail, crowded[row], image, time) for t in tracks
        ]
    rows, columns = linear_sum_assignment(costs.clip(max=0))
    is_match = costs[rows, columns] < 0
    rivals = np.delete(costs, columns[is_match], axis=1).min(axis=1, initial=math.inf)
    matches: dict[int, Track | None] = dict.fromkeys(range(len(faces)))
    for row, column in zip(rows[is_match].tolist(), columns[is_match], strict=True):
        matches[row] = track = tracks[column]
        is_close = rivals[row] < min(costs[row, column] + _CLEAR_LEAD, 0)
        if is_close and crowded[row] and not track.is_seen:
            del matches[row]
    return matches


def _is_crowded(window: Window, others: Sequence[Window]) -> bool:
    return any(window.distance(other) < _CROWDED for other in others)
