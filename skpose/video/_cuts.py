"""Notice when a face is suddenly someone else's, as after a cut."""

import cv2
import numpy as np

from skpose._utils._typing import Array
from skpose._windows import Window, cut, standardize

# A change is 1 less the correlation of two pictures' fine detail. The constants were
# chosen on pairs of Pointing'04 frames, and on successive frames of real videos.
# Strangers' faces differ by more than this. A face that was changing fast is allowed
# twice its recent change more, and a new one is taken to have changed this much.
_FACE_CHANGE, _FIRST_CHANGE = 0.2, 0.15
# A turn or a hand changes a face too, but leaves the hair and shoulders within this.
_SURROUNDINGS_CHANGE = 0.25
# Seconds between pictures of the surroundings, which are large and rarely needed.
_SURROUNDINGS_INTERVAL = 0.2


class CutWatch:
    """Compares each sight of a face with the one before."""

    def __init__(self, image: Array, window: Window, time: float) -> None:
        self._face, self._recent_change = _face_detail(image, window), _FIRST_CHANGE
        self._remember_surroundings(image, window, time)

    def is_stranger(self, image: Array, window: Window, time: float) -> bool:
        """Take in a sight, and tell whether it is of another person than the last."""
        face = _face_detail(image, window)
        change = _change(face, self._face)
        # The camera may have stood still or followed the face, so either place will do.
        if change > _FACE_CHANGE + 2 * self._recent_change and all(
            _change(_surroundings(image, place), self._surroundings)
            > _SURROUNDINGS_CHANGE
            for place in (self._window, window)
        ):
            return True
        self._face, self._recent_change = face, (self._recent_change + change) / 2
        if time - self._time >= _SURROUNDINGS_INTERVAL:
            self._remember_surroundings(image, window, time)
        return False

    def _remember_surroundings(self, image: Array, window: Window, time: float) -> None:
        self._surroundings = _surroundings(image, window)
        self._window, self._time = window, time


def _face_detail(image: Array, window: Window) -> Array:
    return _detail(cut(image, window, 20, 1.2), 7)


def _surroundings(image: Array, window: Window) -> Array:
    """Return the detail of three sides round a face, reaching down to the shoulders."""
    return _detail(cut(image, window._replace(tilt=0).moved(0, 0.4, 0, 0), 32, 3), 5)


def _detail(pixels: Array, neighbourhood: int) -> Array:
    return standardize((pixels - cv2.blur(pixels, (neighbourhood,) * 2))[None])


def _change(first: Array, second: Array) -> float:
    return 1 - float(np.vdot(first, second)) / first.size
