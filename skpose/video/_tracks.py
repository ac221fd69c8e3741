"""What is remembered of each face, and which face of a new frame is which."""

__lazy_modules__ = ["scipy.optimize"]

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from skpose._finding import Face, is_inside
from skpose._labels import Circles, wrapped
from skpose._utils._typing import Array
from skpose._windows import Window
from skpose.video._looks import change_between
from skpose.video._smoothing import OneEuroFilter, PositionFilter, weight

# Below this logit a face is blurred or half hidden.
CLEAR_LOGIT = 2.0
# The next constants were chosen on composed crossings of Pointing'04 and other heads.
# Faces are crowded when their centres are closer than this many sides. Then one may
# cover part of the other, which drags its readings and spoils its look.
_CROWDED = 1.35
# In hertz: how fast a track's memory follows its readings. Its look follows slowly, so
# that a dissolve shows, and so does its motion while it is crowded.
_FAST, _SLOW = 1.0, 0.1
# A window that trembles shakes the angles. So it ignores a correction below the first
# number of sides, and takes only a part of one below the second.
_LEAST_MOVE, _FULL_MOVE = 0.035, 0.1
# The next four are what one face may do at once, and how much more for each second.
# Its miss from the expected place, in sides, and its change of the log of its size.
_MAX_MISS, _MAX_ZOOM = (0.8, 2.5), (0.45, 0.4)
# Its turn in radians: the error of a poor reading, and the speed of a fast turn.
_MAX_TURN = (0.5, 8.0)
# Its change of look, which grows for each radian turned instead. One person in real
# videos stayed below the first number, and nearly all strangers were above it.
_MAX_CHANGE = (0.115, 0.06)
# A look tells nothing under flickering light. So it counts only if it changed by under
# half of that in this share of a track's frames, or if they are so many seconds apart.
_STEADY_SHARE, _FLICKER_SECONDS = 0.25, 0.2
# A face that comes out from behind another waits until one track leads by this much.
_CLEAR_LEAD = 0.7
# A face is a newcomer rather than a match that costs this much.
_MAX_COST = 3.0


class Sighting(NamedTuple):
    """A face in one frame, and what its person looks like there."""

    face: Face
    look: Array
    is_sure: bool = False  # a search has left no doubt of it


class Track:
    """One face through time. Its number is -1 until it is confirmed."""

    def __init__(self, sighting: Sighting, time: float) -> None:
        face, look, _ = sighting
        self.face, self.look = face, look
        self.number, self.n_sightings, self.time, self.is_seen = -1, 0, time, True
        self.is_crowded = False  # by another track, which may be hidden behind it
        self.filter = OneEuroFilter(face.rotation)
        self.position_filter = PositionFilter()
        # The last reading's weight in the smoothed pose.
        self._filter_gain = 1.0
        self._answer: Array | None = None
        self._window, self._velocity = face.window, 0j
        # The recent mean of its clear looks, the rotation in them, and the last's time.
        self._usual_look, self._usual_matrix = self.look, face.matrix
        self._clear_time = time if _is_clear(face) else -math.inf
        self._spare_steady_frames = 0.0  # beyond their least share

    @property
    def is_waiting(self) -> bool:
        """Tell whether it is neither confirmed nor given up."""
        return self.number < 0 and self.is_seen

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
        radians = _turn(face.rotation, self.face.rotation)
        return radians < _limit(_MAX_TURN, time - self.time)

    def expected(self, time: float) -> Window:
        """Return where the face is if it has kept its velocity."""
        x, y, side, tilt = self._window
        shift = self._velocity * (time - self.time)
        return Window(x + shift.real, y + shift.imag, side, tilt)

    def rescale(self, across: float, down: float) -> None:
        """Keep its place in frames whose width and height have grown so many times."""
        x, y, side, tilt = self._window
        self._window = Window(across * x, down * y, down * side, tilt)
        self._velocity *= down

    def cost(
        self, sighting: Sighting, is_crowded: bool, image: Array, time: float
    ) -> float:
        """Return a face's cost as this track, less the most that a match may cost.

        So a match is below 0, and leaving a face unmatched costs 0 in the assignment.
        """
        (face, look, _), gap, expected = sighting, time - self.time, self.expected(time)
        max_miss = _limit(_MAX_MISS, gap)
        miss = face.window.distance(expected) / max_miss
        zoom = math.log(face.window.side / expected.side) / _limit(_MAX_ZOOM, gap)
        earlier = [(self._usual_look, self._usual_matrix)]
        # The mean is blurred by motion, so a cut shows best against the last frame.
        if self.is_seen and self._clear_time == self.time:
            earlier.append((self.look, self.face.matrix))
        # Be strict after an absence: two tracks can be joined later, but not parted.
        change = max(
            change_between(look, old_look)
            / _limit(_MAX_CHANGE, self.is_seen * _turn(face.matrix, old_matrix))
            for old_look, old_matrix in earlier
        )
        # A face must look as it did, unless it went on or stopped and cannot be judged.
        detour = min(map(face.window.distance, (expected, self._window)))
        is_on_course = is_inside(expected, image) and detour < (
            max_miss if is_crowded else _MAX_MISS[0]
        )
        is_remembered = weight(_SLOW, self.time - self._clear_time) < 0.5
        is_alone = not (is_crowded or self.is_crowded)
        is_steady = gap > _FLICKER_SECONDS or self._spare_steady_frames > 1
        is_judged = is_remembered and is_alone and is_steady and _is_clear(face)
        if change > 1 and (is_judged or not is_on_course):
            return 0.0
        if is_crowded:  # its look and size are spoilt, so motion counts more
            return 2 * miss + (zoom**2 + math.sqrt(max(change, 0))) / 2 - 2 * _MAX_COST
        return min(miss, 1) + zoom**2 + min(change, 1) - _MAX_COST

    def update(self, sighting: Sighting, time: float) -> None:
        """Take in a reading."""
        face, look, _ = sighting
        is_crowded, elapsed = self.is_crowded, time - self.time
        share = weight(_SLOW if is_crowded else _FAST, elapsed)
        before, now = self._window, face.window
        zoom = math.log(now.side / before.side)
        turn = math.remainder(now.tilt - before.tilt, math.tau)
        move = max(now.distance(before), abs(zoom), abs(turn) / 2)
        gain = min(max(move - _LEAST_MOVE, 0) / (_FULL_MOVE - _LEAST_MOVE), 1)
        step = gain * complex(now.x - before.x, now.y - before.y)
        self._window = Window(
            before.x + step.real,
            before.y + step.imag,
            before.side * math.exp(zoom * (min(gain, share) if is_crowded else gain)),
            before.tilt + gain * turn,
        )
        self._velocity += share * (step / elapsed - self._velocity)
        if _is_clear(face) and not is_crowded:
            share, self._clear_time = weight(_SLOW, time - self._clear_time), time
            self._usual_look = self._usual_look + share * (look - self._usual_look)
            self._usual_matrix = (1 - share) * self._usual_matrix + share * face.matrix
        is_steady = change_between(look, self.look) < _MAX_CHANGE[0] / 2
        self._spare_steady_frames += is_steady - _STEADY_SHARE
        self._filter_gain = self.filter.update(face.rotation, elapsed)
        self.face, self.look, self.time = face, look, time


def match(
    tracks: Sequence[Track], sightings: Sequence[Sighting], image: Array, time: float
) -> dict[int, Track | None]:
    """Map each face's index to its track, or to None for a newcomer.

    A half-hidden face that could be either of two people is left out.
    """
    windows = [own.face.window for own in sightings]
    crowded = [is_beside(own, windows) for own in windows]
    costs = np.empty((len(sightings), len(tracks)))
    for row, own, is_crowded in zip(costs, sightings, crowded, strict=True):
        row[:] = [min(track.cost(own, is_crowded, image, time), 0) for track in tracks]
    rows, columns = (own.tolist() for own in linear_sum_assignment(costs))
    pairs = {r: c for r, c in zip(rows, columns, strict=True) if costs[r, c] < 0}
    matches: dict[int, Track | None] = dict.fromkeys(range(len(sightings)))
    for row, column in pairs.items():
        matches[row] = track = tracks[column]
        if crowded[row] and not track.is_seen:
            rival = np.delete(costs[row], [*pairs.values()]).min(initial=0)
            if rival < min(costs[row, column] + _CLEAR_LEAD, 0):
                del matches[row]
    return matches


def _limit(limits: tuple[float, float], amount: float) -> float:
    return limits[0] + limits[1] * amount


def _turn(first: Array, second: Array) -> float:
    """Return the chord between two rotations: their angle, while that is small."""
    difference = first - second
    return math.sqrt(np.vdot(difference, difference) / 2)


def _is_clear(face: Face) -> bool:
    """Tell whether a face is whole, and not turned away so that its hair shows."""
    return face.logit > CLEAR_LOGIT and face.matrix[2, 2] > 0 and not face.is_unseen


def is_beside(window: Window, windows: Iterable[Window]) -> bool:
    """Tell whether another of the windows is near enough to crowd this one."""
    return any(
        math.dist(own[:2], window[:2]) < _CROWDED * math.sqrt(own.side * window.side)
        for own in windows
        if own is not window
    )
