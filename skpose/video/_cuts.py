"""Notice when a face is suddenly someone else's, as after a cut."""

import math

import cv2

from skpose._finding import Face
from skpose._utils._typing import Array
from skpose._windows import Window, cut

# A change is 1 less the correlation of two pictures' fine detail. The constants were
# chosen on pairs of Pointing'04 frames, and on successive frames of real videos.
# Strangers' faces differ by more than this. A face that was changing fast is allowed
# some times its recent change more, and a new one is taken to have changed this much.
_FACE_CHANGE, _RECENT_FACTOR, _FIRST_CHANGE = 0.18, 3.0, 0.15
# A rise of the recent change is taken at once, and this share of it lasts a frame more.
_MEMORY = 0.75
# A face needs no new picture while the pose network's features keep this cosine to the
# last one's. Strangers of Pointing'04 and FairFace in one pose stayed below 0.992.
_SAME_FEATURES = 0.996
# A picture is compared at shifts of up to this many of its pixels.
_PLAY = 3
# A turn or a hand changes a face too, but leaves the hair and shoulders within this.
_SURROUNDINGS_CHANGE = 0.25
# Seconds between pictures of the surroundings, which are large and rarely needed.
_SURROUNDINGS_INTERVAL = 0.2


class CutWatch:
    """Compares each sight of a face with the one before."""

    def __init__(self, image: Array, face: Face, time: float) -> None:
        self._detail, self._features = _face_detail(image, face.window), face.features
        self._recent_change: float | None = None
        self._remember_surroundings(image, face.window, time)

    def is_stranger(self, image: Array, face: Face, time: float) -> bool:
        """Take in a sight, and tell whether it is of another person than the last."""
        window, is_due = face.window, time - self._time >= _SURROUNDINGS_INTERVAL
        if (
            self._recent_change is not None
            and not is_due
            and _agree(face.features, self._features)
        ):
            self._recent_change *= _MEMORY
            return False
        detail = _face_detail(image, window)
        change = _change(detail, self._detail)
        # The camera may have stood still or followed the face, so either place will do.
        recent = _FIRST_CHANGE if self._recent_change is None else self._recent_change
        if change > _FACE_CHANGE + _RECENT_FACTOR * recent and all(
            _change(_surroundings(image, place), self._surroundings)
            > _SURROUNDINGS_CHANGE
            for place in (self._window, window)
        ):
            return True
        self._detail, self._features = detail, face.features
        self._recent_change = max(_MEMORY * (self._recent_change or 0), change)
        if is_due:
            self._remember_surroundings(image, window, time)
        return False

    def _remember_surroundings(self, image: Array, window: Window, time: float) -> None:
        self._surroundings = _surroundings(image, window)
        self._window, self._time = window, time


def _agree(first: Array, second: Array) -> bool:
    """Tell whether two faces' features are alike. A detector's faces have none."""
    if len(first) != len(second):
        return False
    lengths = math.sqrt((first @ first) * (second @ second))
    return bool(first @ second > _SAME_FEATURES * lengths)


def _face_detail(image: Array, window: Window) -> Array:
    return _detail(cut(image, window, 26, 1.55, is_sparse=True), 7)


def _surroundings(image: Array, window: Window) -> Array:
    """Return the detail round a face, reaching down to the shoulders."""
    lowered = window._replace(tilt=0).moved(0, 0.4, 0, 0)
    return _detail(cut(image, lowered, 38, 3.5, is_sparse=True), 5)


def _detail(pixels: Array, neighbourhood: int) -> Array:
    return pixels - cv2.blur(pixels, (neighbourhood,) * 2)


def _change(first: Array, second: Array) -> float:
    middle = second[_PLAY:-_PLAY, _PLAY:-_PLAY]
    if not (first.any() or middle.any()):  # blank pictures have no correlation
        return 0.0
    return 1 - float(cv2.matchTemplate(first, middle, cv2.TM_CCOEFF_NORMED).max())
