"""The way from a rough window to a face, by a pose network."""

import math
from collections.abc import Callable, Sequence
from operator import truediv
from typing import NamedTuple

import numpy as np

from skpose._networks._faces import NO_LANDMARKS, Face
from skpose._networks._pose import (
    CORRECTION,
    LANDMARKS,
    LOG_ERRORS,
    LOGIT,
    MATRIX,
    N_FEATURES,
    prepare_face,
)
from skpose._networks._runtime import Network
from skpose._utils._typing import Array
from skpose._windows import Lens, Window, cut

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
    # How far to turn the window, given the flattened rotation that is seen in it.
    turn_of: Callable[[list[float]], float]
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
        for _ in range(_MAX_PASSES):
            seen = window.rounded()
            view = lens.view(seen) if lens else None
            if view:
                pixels = view.cut(image, self.pixels, self.margin, copies)
            else:
                pixels = cut(image, seen, self.pixels, self.margin, copies)
            output = self.network(prepare_face(pixels)[None])[0]
            values = output[: LOG_ERRORS.stop].tolist()
            (right, down, log_zoom), turn = values[CORRECTION], self.turn_of(values)
            window = (view or seen).moved(right, down, log_zoom, turn)
            logit = values[LOGIT] + self.logit_offset
            logit += self.averted_offset * averted_share(values[MATRIX][8])
            moves = math.hypot(right, down), abs(log_zoom), abs(turn)
            if (
                strictness * max(map(truediv, moves, self.tolerances)) < 1
                or logit < _HOPELESS_LOGIT
            ):
                break
        cos, sin = math.cos(seen.tilt), math.sin(seen.tilt)
        to_image = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        matrix = to_image @ output[MATRIX].reshape(3, 3)
        points = output[:-N_FEATURES][LANDMARKS].reshape(-1, 2)
        return Face(
            window,
            logit,
            matrix,
            output[LOG_ERRORS],
            output[-N_FEATURES:],
            (view or seen).to_image(points) if len(points) else NO_LANDMARKS,
            lens.view(window) if lens else None,
        )

    def read_box(
        self, image: Array, box: Sequence[float], lens: Lens | None = None
    ) -> Face:
        """Read the face in a box from any detector, however loose or tight."""
        (x, y, side, _), (width, height) = Face.from_box(box).window, box[2:]
        readings = []
        for zoom, tilt, handicap in self.guesses:
            face = self.read(image, Window(x, y, zoom * side, tilt), lens=lens)
            face = face._replace(logit=face.logit - handicap)
            # A reading that has wandered off to a neighbour says nothing of this box.
            if (
                abs(face.window.x - x) > width / 2
                or abs(face.window.y - y) > height / 2
            ):
                face = face._replace(logit=min(face.logit, _HOPELESS_LOGIT))
            if face.logit > 0:
                return face
            readings.append(face)
        return max(readings, key=lambda face: face.logit)
