"""The checker: a cheap second opinion on a proposed face, and a better window."""

import math
from collections.abc import Sequence

from skpose._networks._pose import prepare_face
from skpose._networks._runtime import Network
from skpose._utils._typing import Array
from skpose._windows import Window, cut

# It sees this many pixels across this multiple of the face's side. Hair and shoulders
# tell more of a small face than its blurred features do.
CHECKER_PIXELS = 36
CHECKER_MARGIN = 1.9


def cut_surroundings(
    image: Array, window: Window, copies: Sequence[Array] = ()
) -> Array:
    """Return the pixels round a face that the checker sees."""
    return cut(image, window, CHECKER_PIXELS, CHECKER_MARGIN, copies)


def check(
    network: Network, image: Array, window: Window, copies: Sequence[Array] = ()
) -> tuple[float, Window]:
    """Return the logit of a face in a window, and the corrected window."""
    window = _snapped(window)
    pixels = prepare_face(cut_surroundings(image, window, copies))
    logit, *correction = network(pixels[None])[0].tolist()
    return logit, _snapped(window.moved(*correction))


def _snapped(window: Window) -> Window:
    """Round as ``Window.rounded`` does, but coarsely, so that noise rarely tips it."""
    x, y, side = (round(2 * value) / 2 for value in window[:3])
    # Never 0, the one tilt at which ``cut`` rounds an image and its mirror differently.
    tilt = (math.floor(50 * math.remainder(window.tilt, math.tau)) + 0.5) / 50
    return Window(x, y, side or window.side, tilt)
