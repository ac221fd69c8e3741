"""Search an image for faces, from the largest to the smallest.

The levels of the pyramid depend on the image alone, and what one of them finds does not
depend on where the search stops. So a smaller ``min_size`` only adds smaller faces.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import cv2

from skpose._networks._checker import check
from skpose._networks._faces import BOX_SHAPE, Face, is_inside, overlaps
from skpose._networks._proposals import TAUGHT_SIDES, prepare_level, propose_in_level
from skpose._networks._reader import Reader
from skpose._networks._runtime import Network
from skpose._utils._typing import Array, Size
from skpose._windows import Window, smooth_grey

DEFAULT_MIN_SIZE = 0.03
# A default search has this many levels, each twice as fine as the last. In the finest,
# a face of the default least size has this side in pixels.
N_LEVELS, _SMALLEST_SIDE = 5, 15.5
# The first levels, of faces above an eighth of the shorter side, are also searched for
# faces that lie down or are upside down.
_N_TURNED_LEVELS = 3
# A proposal of such a face needs a logit this much higher, since few are real.
_TURNED_PROPOSAL = 1.3
# A level gives no face of more of its own pixels than this; a coarser level does.
_LARGEST_SIDE = 44.0
# An image is not enlarged by more than this: the faces would be too few pixels.
_MAX_ZOOM = 1.35
# Sizes are rough, so a face of this share of the least size still counts.
_SIZE_SLACK = 0.65
# A reading whose nose points further from the camera than this cosine is not a face.
_AVERTED = -0.5
# Resampling leaves a ripple of this share on a constant float32 image.
_BLANK = 1e-6
# Only between these logits of the checker is a second look worth its time.
_UNSURE_CHECK = (-2.5, 3.0)
# A place this far above the least logit, before the pose network, is read at once.
_SURE_MARGIN = 2.0
# Large faces have lower bars. Those hold only until the image has shown a face, and
# only for so many of a level's best places, at the checker and at the pose network.
_N_FAVOURED_CHECKS, _N_FAVOURED_READS = 12, 3
# The checker's windows are good, so most faces need only one pass.
_STRICTNESS = 0.6
# A face is doubtful within this much above the least logit.
_DOUBT_MARGIN = 6.0
# A copy serves a level if it has more than this share of its rows, as in ``cut``.
_LEAST_DETAIL = 0.8
# A face that leans by more than this many radians is not upright.
_UPRIGHT = 1.0
# A search beside known faces asks this much more of a proposal's logit. That halves the
# checks, and passes over 2 % of the sure faces in crowds, until a later frame.
_HASTY_PROPOSAL = 0.5


class Thresholds(NamedTuple):
    """Which places go on to the next network, and which are faces in the end."""

    # The least logit of a proposal.
    proposal: float
    # The weights of the three networks' logits in a face's, and what is added to it.
    weights: Sequence[float]
    offset: float
    # What is added too for a face that is not upright, since few are.
    turned: float
    # The pose network sees a place only if this logit of its own would make it a face.
    hoped_pose_logit: float


class Level(NamedTuple):
    """One scale of a search."""

    number: int  # from 0, the coarsest
    step: float  # image pixels for each of its own
    largest: float  # the side of the largest face that it may give, in image pixels

    def may_give(self, least_height: float) -> bool:
        """Tell whether any of its faces can be as high as this."""
        return BOX_SHAPE[1] * self.largest > least_height * (1 + 1e-9)


class Cascade(NamedTuple):
    """Three networks, each dearer than the last and run on fewer places."""

    proposals: Network
    checker: Network
    reader: Reader
    # For the levels of large faces until one is found, and for the rest.
    large: Thresholds
    small: Thresholds
    n_turned_levels: int = _N_TURNED_LEVELS

    def search(self, image: Array, min_size: float, min_logit: float) -> Iterator[Face]:
        """Yield each face as soon as no finer level could give a larger one.

        The finer levels cost the most, and a caller that stops early never pays.
        """
        return self._search(image, shrunk_copies(image), min_size, min_logit, ())

    def search_beside(
        self, image: Array, min_size: float, min_logit: float, known: Sequence[Window]
    ) -> Iterator[Face]:
        """Search a video's frame in haste, and spend little on ``known`` faces."""
        size = image.shape[0], image.shape[1]
        least = min_size * min(size)
        n_levels = max(sum(own.may_give(least) for own in levels(size, N_LEVELS)), 1)
        copies = shrunk_copies(image, n_levels, is_sparse=True)
        hasty = self._replace(
            small=self.small._replace(proposal=self.small.proposal + _HASTY_PROPOSAL),
            # The last level is most of the work, and the one before sees its sizes too.
            n_turned_levels=min(max(n_levels - 1, 1), self.n_turned_levels),
        )
        return hasty._search(image, copies, min_size, min_logit, known)

    def _search(
        self,
        image: Array,
        copies: Sequence[Array],
        min_size: float,
        min_logit: float,
        known: Sequence[Window],
    ) -> Iterator[Face]:
        size = image.shape[0], image.shape[1]
        least = min_size * min(size)
        found: list[Window] = []
        waiting: list[Face] = []
        doubtful: list[Face] = []
        for level in levels(size):
            is_wanted = level.may_give(least)
            if not (is_wanted or doubtful):
                break
            largest = max([level.largest, *(face.window.side for face in doubtful)])
            while waiting and waiting[-1].window.side > largest:
                yield waiting.pop()
            # A known face counts from the level that would have found it.
            met = [own for own in known if own.side > TAUGHT_SIDES[0] * level.step]
            faces = self.faces(image, copies, level, found + met, min_logit)
            # A doubtful face gives way to a better one that the next level finds in it.
            settled = [
                old for old in doubtful if not any(_beats(f, old) for f in faces)
            ]
            faces = [
                f for f in faces if not overlaps(f.window, [s.window for s in settled])
            ]
            doubtful = []
            for face in faces if is_wanted else ():
                is_sure = face.logit > min_logit + _DOUBT_MARGIN
                is_final = is_sure or level.number >= N_LEVELS - 1
                (settled if is_final else doubtful).append(face)
            found += [face.window for face in settled]
            waiting += _large_enough(settled, least)
            waiting.sort(key=_side)
        yield from sorted(
            waiting + _large_enough(doubtful, least), key=_side, reverse=True
        )

    def faces(
        self,
        image: Array,
        copies: Sequence[Array],
        level: Level,
        known: Sequence[Window],
        min_logit: float,
    ) -> list[Face]:
        """Return the faces of one level outside ``known`` windows."""
        bars = (
            self.large if level.number < _N_TURNED_LEVELS and not known else self.small
        )
        faces, taken = [], list(known)
        proposals = self.proposed(image, copies, level, bars.proposal)
        places = self.checked(image, copies, bars, proposals, taken, min_logit)
        for rank, (logit, window) in enumerate(places):
            is_favoured = rank < _N_FAVOURED_READS and not taken
            hope = (bars if is_favoured else self.small).hoped_pose_logit
            if logit + bars.weights[2] * hope < min(min_logit, 0) or overlaps(
                window, taken
            ):
                continue
            face = self.reader.read(image, window, copies, _STRICTNESS)
            face = face._replace(logit=logit + bars.weights[2] * face.logit)
            if (
                face.logit > min_logit
                and face.matrix[2, 2] > _AVERTED
                and face.window.side <= level.largest
                and is_inside(face.window, image)
                and not overlaps(face.window, taken)
            ):
                faces.append(face)
                taken.append(face.window)
        return faces

    def checked(
        self,
        image: Array,
        copies: Sequence[Array],
        bars: Thresholds,
        proposals: Iterable[tuple[float, Window]],
        taken: Sequence[Window],
        min_logit: float,
    ) -> Iterator[tuple[float, Window]]:
        """Yield places outside ``taken``, with the logit less the pose network's part.

        Sure ones come at once, so that the caller can take their windows before their
        rivals are checked. The others follow, best first.
        """
        unsure = []
        for rank, (first, proposal) in enumerate(sorted(proposals, reverse=True)):
            is_favoured = rank < _N_FAVOURED_CHECKS and not taken
            if first < self.small.proposal and not is_favoured:
                break
            if overlaps(proposal, taken):
                continue
            second, window = check(self.checker, image, proposal, copies)
            logit = bars.weights[0] * first + bars.offset
            logit += bars.turned * (abs(window.tilt) > _UPRIGHT)
            # A second look, at the corrected window, rarely convinces of a false face.
            if _UNSURE_CHECK[0] < second < _UNSURE_CHECK[1]:
                again, window = check(self.checker, image, window, copies)
                second = (second + again) / 2
            if (logit := logit + bars.weights[1] * second) > min_logit + _SURE_MARGIN:
                yield logit, window
            else:
                unsure.append((logit, window))
        yield from sorted(unsure, reverse=True)

    def proposed(
        self, image: Array, copies: Sequence[Array], level: Level, min_logit: float
    ) -> Iterator[tuple[float, Window]]:
        """Yield the logit and the window of each proposal of a level."""
        height, width = image.shape[:2]
        source = [
            image,
            *(c for c in copies if len(c) * level.step > _LEAST_DETAIL * height),
        ][-1]
        # Even sides can be padded equally on both ends, which keeps mirror symmetry.
        rows, columns = (2 * max(round(n / level.step / 2), 1) for n in (height, width))
        pixels = cv2.resize(smooth_grey(source, len(source) / rows), (columns, rows))
        low, high, _, _ = cv2.minMaxLoc(pixels)
        if high - low <= _BLANK * abs(low):
            return
        pixels -= low  # so that a thermal image's offset changes nothing
        pixels = prepare_level(pixels, (rows, columns), has_lamps=True)
        least = [min_logit]
        if level.number < self.n_turned_levels:
            least.append(self.large.proposal + _TURNED_PROPOSAL)
        for logit, seen in propose_in_level(self.proposals, pixels, least):
            x, y = width * (0.5 + seen.x / columns), height * (0.5 + seen.y / rows)
            yield logit, Window(x, y, seen.side * level.step, seen.tilt)


def levels(size: Size, n_levels: int | None = None) -> Iterator[Level]:
    """Yield the first levels, or all that an image has the pixels for."""
    for number in islice(count(), n_levels) if min(size) >= TAUGHT_SIDES[0] else ():
        step = _finest_step(size) * 2.0 ** (N_LEVELS - 1 - number)
        if number and step * _MAX_ZOOM < 1:
            return
        largest = _LARGEST_SIDE * step if number else math.inf
        if number >= N_LEVELS:  # it adds nothing to what a default search looks for
            largest = min(largest, DEFAULT_MIN_SIZE * min(size) / BOX_SHAPE[1])
        yield Level(number, step, largest)


def _beats(new: Face, old: Face) -> bool:
    return new.logit > old.logit and overlaps(new.window, [old.window])


def _large_enough(faces: list[Face], least: float) -> list[Face]:
    return [
        face for face in faces if face.window.side * BOX_SHAPE[1] >= _SIZE_SLACK * least
    ]


def _side(face: Face) -> float:
    return face.window.side


def shrunk_copies(
    image: Array, n_levels: int = N_LEVELS, is_sparse: bool = False
) -> list[Array]:
    """Return ever smaller grey copies, for the first levels and their windows."""
    step = _finest_step((image.shape[0], image.shape[1])) * 2 ** (N_LEVELS - n_levels)
    copies = [smooth_grey(image, step, is_sparse)]
    for index in range(1, n_levels):
        copies.append(
            smooth_grey(copies[-1], step * 2**index * len(copies[-1]) / len(image))
        )
    return copies


def _finest_step(size: Size) -> float:
    return DEFAULT_MIN_SIZE * min(size) / _SMALLEST_SIDE
