"""The way from a rough window to a face, by a pose network."""

import math
from collections.abc import Callable, Sequence
from operator import truediv
from typing import NamedTuple

import numpy as np

from skpose._finding._faces import NO_LANDMARKS, Face
from skpose._finding._pose import (
    CORRECTION,
    LANDMARKS,
    LOG_ERRORS,
    LOGIT,
    MATRIX,
    N_FEATURES,
    prepare_face,
    tilt_of,
    twist_of,
)
from skpose._finding._runtime import Network
from skpose._utils._typing import Array
from skpose._windows import Lens, View, Window, cut

_MAX_PASSES = 4
# Below this logit, another pass almost never finds a face.
_HOPELESS_LOGIT = -3.5
# A head faces fully away once the cosine of its nose to the camera is this low.
_FULLY_AVERTED = -0.4


def averted_share(cosine: float) -> float:
    """Return 0 up to a profile, rising to 1 for the back of a head."""
    return min(max(cosine / _FULLY_AVERTED, 0), 1)


class Reader(NamedTuple):
    """A pose network, with what it needs to be run."""

    network: Network
    # It sees this many pixels across this multiple of the face's side.
    pixels: int
    margin: float
    # What is this many deviations brighter than a face is dimmed, if not None.
    glare: float | None
    # The passes stop once the correction is below this shift (in sides), log zoom and
    # turn (in radians).
    tolerances: tuple[float, float, float]
    # The zooms and tilts at which a given box is tried, until one shows a face, and
    # what each takes off the logit: among many tries, one may look like a head by luck.
    guesses: Sequence[tuple[float, float, float]]
    # Added to the network's logit, so that 0 is the default threshold.
    logit_offset: float = 0.0
    # Added too for a head that faces away, which many round things resemble.
    averted_offset: float = 0.0
    # Whether the network was taught to undo a head's twist, and not its tilt.
    turns_by_twist: bool = False
    # Whether to read only some of a large window's pixels.
    is_sparse: bool = False

    def read(
        self,
        image: Array,
        window: Window,
        copies: Sequence[Array] = (),
        strictness: float = 1.0,
        lens: Lens | None = None,
    ) -> Face:
        """Run the network on a window, and again wherever it says the face is.

        ``strictness`` divides the corrections at which the passes stop.
        """
        return self.read_all([image], [window], [lens], strictness, copies)[0]

    def read_all(
        self,
        images: Sequence[Array] | Array,
        windows: Sequence[Window],
        lenses: Sequence[Lens | None],
        strictness: float = 1.0,
        copies: Sequence[Array] = (),
        weigh: Callable[[int, float], float] = lambda index, logit: logit,
    ) -> list[Face]:
        """Read a window in each image, with the passes of all of them in batches.

        ``weigh`` gives a window's logit, from the network's and what else is known.
        """
        faces: dict[int, Face] = {}
        waiting = dict(enumerate(windows))
        for _ in range(_MAX_PASSES):
            if not waiting:
                break
            sights = []
            stack = np.empty((len(waiting), self.pixels, self.pixels), np.float32)
            for pixels, (index, window) in zip(stack, waiting.items(), strict=True):
                seen, lens = window.rounded(), lenses[index]
                view = lens.view(seen) if lens else None
                pixels[:] = self._cut(images[index], seen, view, copies)
                sights.append((index, seen, view))
            for (index, seen, view), output in zip(
                sights, self.network(stack), strict=True
            ):
                face, move = self._reading(output, seen, view, lenses[index])
                faces[index] = face._replace(logit=weigh(index, face.logit))
                waiting[index] = face.window
                if strictness * move < 1 or faces[index].logit < _HOPELESS_LOGIT:
                    del waiting[index]
        return list(faces.values())

    def read_boxes(
        self,
        images: Sequence[Array],
        boxes: Sequence[Sequence[float]],
        lenses: Sequence[Lens | None],
    ) -> list[Face]:
        """Read a box from any detector in each image, however loose or tight."""
        best = list(map(Face.from_box, boxes))
        given, rows = [face.window for face in best], list(range(len(boxes)))
        for zoom, tilt, handicap in self.guesses:
            faces = self.read_all(
                [images[row] for row in rows],
                [given[row].moved(0, 0, math.log(zoom), tilt) for row in rows],
                [lenses[row] for row in rows],
            )
            for row, face in zip(rows, faces, strict=True):
                logit, (width, height) = face.logit - handicap, boxes[row][2:]
                # One that has wandered off to a neighbour says nothing of this box.
                if (
                    abs(face.window.x - given[row].x) > width / 2
                    or abs(face.window.y - given[row].y) > height / 2
                ):
                    logit = min(logit, _HOPELESS_LOGIT)
                if logit > best[row].logit:
                    best[row] = face._replace(logit=logit, is_unseen=logit <= 0)
            if not (rows := [row for row in rows if best[row].logit <= 0]):
                break
        return best

    def _cut(
        self, image: Array, window: Window, view: View | None, copies: Sequence[Array]
    ) -> Array:
        how = self.pixels, self.margin, copies, self.is_sparse
        pixels = view.cut(image, *how) if view else cut(image, window, *how)
        return prepare_face(pixels, self.glare)

    def _reading(
        self, output: Array, seen: Window, view: View | None, lens: Lens | None
    ) -> tuple[Face, float]:
        """Return the face in an output, and its correction in tolerances."""
        values = output[: LOG_ERRORS.stop].tolist()
        right, down, log_zoom = values[CORRECTION]
        turn = (twist_of if self.turns_by_twist else tilt_of)(values)
        window = (view or seen).moved(right, down, log_zoom, turn)
        logit = values[LOGIT] + self.logit_offset
        logit += self.averted_offset * averted_share(values[MATRIX][8])
        cos, sin = math.cos(seen.tilt), math.sin(seen.tilt)
        to_image = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        points = output[:-N_FEATURES][LANDMARKS].reshape(-1, 2)
        face = Face(
            window,
            logit,
            to_image @ output[MATRIX].reshape(3, 3),
            output[LOG_ERRORS],
            output[-N_FEATURES:],
            (view or seen).to_image(points) if len(points) else NO_LANDMARKS,
            lens.view(window) if lens else None,
        )
        moves = math.hypot(right, down), abs(log_zoom), abs(turn)
        return face, max(map(truediv, moves, self.tolerances, strict=True))
