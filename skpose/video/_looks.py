"""What a person looks like: histograms of the colours of hair, face and clothes.

The constants were chosen on Pointing'04, and on Intel's ``sample-videos`` of people
who walk, turn and sign.
"""

import cmath
import math

import numpy as np

from skpose._finding import Face
from skpose._utils._typing import Array

# The hair, the face, both shoulders and the chest. Each has its centre's way right and
# down from the face's, half its width and height, and its depth, in sides of the face.
_PARTS = np.array(
    [
        [0, -0.58, 0.5, 0.22, 0.3],
        [0, 0.1, 0.35, 0.45, 0.1],
        [-0.65, 1.35, 0.35, 0.4, 0.47],
        [0.65, 1.35, 0.35, 0.4, 0.47],
        [0, 1.5, 0.4, 0.5, 0.47],
    ],
    np.float32,
)
# What is below the frame is sampled in a strip along its edge, this many sides high.
_STRIP = 0.2
# Added to the brightness, in multiples of the face's, since dark colours are noisy.
_DARK = 0.4
# The bins of the log of brightness, green against magenta, and red against blue.
_BINS, _BIN_WIDTHS = (8, 8, 16), (0.5, 0.04, 0.04)
# Grey leaves the bins of colour idle. They hold finer shades instead, this many to a
# bin of brightness, and where in its part each shade is, in this many places each way.
_GREY_SHADES, _GREY_PLACES = 2, 3
_OPPONENTS = np.array([[1 / 3] * 3, [-0.5, 1, -0.5], [1, 0, -1]], np.float32)

# Each part is sampled on a Fibonacci lattice. Three more of its dimensions shift the
# samples by up to a bin, which smooths a histogram at no cost.
_N_SAMPLES = 400
_STEPS = [(5**0.5 - 1) / 2, 1 / _N_SAMPLES, 2**0.5, 3**0.5, 7**0.5]
_LATTICE = (np.outer(_STEPS, np.arange(_N_SAMPLES)) % 1).astype(np.float32)[:, None]
_X, _Y = _PARTS.T[:2, :, None] + _PARTS.T[2:4, :, None] * (2 * _LATTICE[:2] - 1)
_PLACES, _DEPTHS = _X + 1j * _Y, _PARTS[:, 4:]
_COUNTS, _WIDTHS = np.array([_BINS, _BIN_WIDTHS], np.float32)[..., None, None]
_SHIFTS = _LATTICE[2:] + (_COUNTS - 1) / 2
_FIRST_BINS = math.prod(_BINS) * np.arange(len(_PARTS))[:, None]


def look_of(image: Array, face: Face) -> Array:
    """Return a histogram for each part of a person, whatever the exposure."""
    pixels = _sample(image, face)
    pixels -= min(pixels.min(), 0)
    pixels /= pixels[:, 1].sum() / (3 * _N_SAMPLES) or 1
    colors = (_OPPONENTS @ pixels.reshape(3, -1)).reshape(pixels.shape)
    light = colors[0] + _DARK
    colors /= light
    colors[0] = np.log(light)
    colors /= _WIDTHS
    if not colors[2].any():
        colors[2], colors[:2] = _GREY_SHADES * colors[0], _GREY_PLACES * _LATTICE[:2]
    bins = np.minimum(np.maximum(colors + _SHIFTS, 0), _COUNTS - 1).astype(np.intp)
    index = (bins[0] * _BINS[1] + bins[1]) * _BINS[2] + bins[2] + _FIRST_BINS
    counts = np.bincount(index.ravel(), minlength=len(_PARTS) * math.prod(_BINS))
    return counts.astype(np.float32).reshape(len(_PARTS), -1) / _N_SAMPLES


def _sample(image: Array, face: Face) -> Array:
    """Return the three channels of each part's samples."""
    (x, y, side, tilt), (height, width) = face.window, image.shape[:2]
    places = _PLACES * side
    places[:2] *= cmath.rect(1, tilt)  # a body does not lean with its head
    places += _DEPTHS * (side * complex(*face.matrix[:2, 2].tolist())) + complex(x, y)
    lowest = height - 1 - _STRIP * side * _LATTICE[1]
    rows = np.maximum(np.minimum(places.imag, lowest), 0).astype(np.intp)
    columns = np.maximum(np.minimum(places.real, width - 1), 0).astype(np.intp)
    pixels = np.empty((3, *rows.shape), np.float32)
    pixels[:] = np.atleast_3d(image)[rows, columns, :3].transpose(2, 0, 1)
    return pixels


def change_between(first: Array, second: Array) -> float:
    """Return the squared Hellinger distance of two looks, from 0 to 1.

    Hands may cover much of a body, so only its part that changed least counts.
    """
    hair, face, *body = np.sqrt(first * second).sum(axis=1).tolist()
    return float(1 - (hair + face + max(body)) / 3)


def distances_among(looks: Array) -> Array:
    """Return the mean Hellinger distance of the parts, for each pair of mean looks."""
    parts = np.sqrt(looks).swapaxes(0, 1)
    total = np.zeros((len(looks),) * 2)
    for part in parts:
        total += np.sqrt(np.maximum(1 - part @ part.T, 0))
    return total / len(parts)
