"""The search of version 0.2.0: one network proposes, and the pose network decides."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from skpose._networks._faces import Face, is_inside, overlaps
from skpose._networks._proposals import STRIDE, local_contrast, peaks
from skpose._networks._reader import Reader
from skpose._networks._runtime import Network
from skpose._utils._typing import Array, Size
from skpose._windows import Window, smooth_grey

# Sides of faces in a level's pixels: the least, the unit of the output, and the most.
_SMALLEST_SIDE, _UNIT_SIDE, _LARGEST_SIDE = 14.0, 22.0, 56.0
_LEVEL_RATIO = 2.4
_MIN_IMAGE_SIDE, _MIN_CELLS = 12, 6
# The least logit of a proposal. It is lower in levels of less than the side that
# follows, and lower again by the drop once a face is found.
_MIN_PROPOSAL_LOGIT, _FINEST_SIDE, _DROP_AFTER_A_FACE = 0.151, 175, 0.6
# Contrast below these shares of the range, and of the largest value, counts as none.
_FLAT, _ROUNDING = 2e-5, 1e-7
_STRICTNESS, _SIZE_SLACK = 2.4, 0.65
# Between these logits a place is read twice.
_DOUBTFUL = (-2, 3)


def search(
    proposals: Network,
    reader: Reader,
    image: Array,
    min_size: float,
    min_logit: float,
) -> Iterator[Face]:
    """Yield an image's faces, largest first."""
    size = image.shape[0], image.shape[1]
    if min(size) < _MIN_IMAGE_SIDE:
        return
    steps = [max(min_size * min(size) / _SMALLEST_SIDE, 1.0)]
    greys = [smooth_grey(image, steps[0])]
    while steps[-1] * _LEVEL_RATIO * _SMALLEST_SIDE < 1.1 * min(size):
        steps.append(steps[-1] * _LEVEL_RATIO)
        greys.append(smooth_grey(greys[-1], steps[-1] * len(greys[-1]) / size[0]))
    found: list[Window] = []
    waiting, largest = [], math.inf
    for step, grey in zip(reversed(steps), reversed(greys), strict=True):
        least = _MIN_PROPOSAL_LOGIT + math.log(min(min(size) / step / _FINEST_SIDE, 1))
        for logit, window in _propose(
            proposals, grey, size, step, least - _DROP_AFTER_A_FACE
        ):
            if logit < least and not found:
                break
            if overlaps(window, found):
                continue
            face = reader.read(image, window, greys, _STRICTNESS)
            if _DOUBTFUL[0] < face.logit - min_logit and face.logit < _DOUBTFUL[1]:
                again = reader.read(image, face.window, greys)
                face = again._replace(logit=(face.logit + again.logit) / 2)
            if (
                face.logit > min_logit
                and _SIZE_SLACK * min_size * min(size) <= face.window.side <= largest
                and is_inside(face.window, image)
                and not overlaps(face.window, found)
            ):
                found.append(face.window)
                waiting.append(face)
        waiting.sort(key=lambda face: face.window.side)
        largest = _LARGEST_SIDE * step / _LEVEL_RATIO
        while waiting and waiting[-1].window.side > largest:
            yield waiting.pop()
    yield from reversed(waiting)


def _propose(
    network: Network, grey: Array, size: Size, step: float, min_logit: float
) -> list[tuple[float, Window]]:
    height, width = (2 * round(side / step / 2) for side in size)
    level = cv2.resize(smooth_grey(grey, len(grey) / height), (width, height))
    detail, deviation = local_contrast(level)
    low, high, _, _ = cv2.minMaxLoc(level)
    deviation += _FLAT * (high - low) + _ROUNDING * max(high, -low) or 1
    top, left = (
        (STRIDE * max(math.ceil(side / STRIDE), _MIN_CELLS) - side) // 2
        for side in level.shape
    )
    output = network(np.pad(detail / deviation, [(top, top), (left, left)])[None])[0]
    proposals = []
    for logit, x, y, log_side, tilt in peaks(output, min_logit).tolist():
        x, y = (x - left) * (size[1] / width), (y - top) * (size[0] / height)
        side = _UNIT_SIDE * math.exp(log_side)
        proposals.append((logit, Window(x, y, side * step, tilt)))
    return sorted(proposals, reverse=True)
