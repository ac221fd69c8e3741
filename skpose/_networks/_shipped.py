"""The networks that ship with this release, or that a saved estimator has brought."""

import json
import math
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import numpy as np

from skpose._networks._base import Networks
from skpose._networks._faces import Face
from skpose._networks._pose import WINDOW_MARGIN, WINDOW_PIXELS, tilt_of
from skpose._networks._reader import Reader
from skpose._networks._runtime import Network
from skpose._networks._search import DEFAULT_MIN_SIZE, Cascade, Thresholds
from skpose._utils._typing import Array
from skpose._windows import Window

FILES = ("proposals.onnx", "checker.onnx", "pose.onnx", "calibration.json")
# On validation photos, smaller ones gain nothing. Four times these cost 0.6 degrees or
# more, and save the second pass on most boxes.
_TOLERANCES = (0.05, 0.075, 0.14)
# Where a given box shows no face, the face may be smaller, larger or lying down.
_GUESSES = (
    (1, 0.0, 0.0),
    *((zoom, 0.0, 1.5) for zoom in (0.55, 1.6, 0.35)),
    *((1, quarters * math.pi / 2, 2.5) for quarters in (2, 1, -1)),
)


def reader_of(pose: Network) -> Reader:
    """Return a pose network with its window and its ways of searching."""
    return Reader(pose, WINDOW_PIXELS, WINDOW_MARGIN, tilt_of, _TOLERANCES, _GUESSES)


class CascadeNetworks(Networks):
    """Three networks, with the constants that ``training/calibrate.py`` chose.

    A pickle holds the files themselves, so it does not depend on the package's.
    """

    min_size, quick_strictness = DEFAULT_MIN_SIZE, 0.5

    def __init__(self, *contents: bytes) -> None:
        self._contents = contents
        proposals, checker, pose = map(Network, contents[:-1])
        constants = json.loads(contents[-1])
        self.reader = reader_of(pose)._replace(
            averted_offset=constants["averted_offset"]
        )
        large, small = (Thresholds(**constants[size]) for size in ("large", "small"))
        self.cascade = Cascade(proposals, checker, self.reader, large, small)
        self.label_errors = constants["label_errors"]
        self.interval_factors = constants["interval_factors"]
        self._side_in_metres = constants["side_in_metres"]
        self._eyes = np.array(constants["eyes"])

    def search(
        self, image: Array, min_size: float, min_logit: float = 0.0
    ) -> Iterator[Face]:
        return self.cascade.search(image, min_size, min_logit)

    def search_beside(
        self, image: Array, min_size: float, min_logit: float, known: Sequence[Window]
    ) -> Iterator[Face]:
        return self.cascade.search_beside(image, min_size, min_logit, known)

    def positions(self, faces: Sequence[Face]) -> Array:
        # A head is as many of its own sides away as its side is small in the view.
        in_sides = np.full((len(faces), 3), np.nan)
        for row, face in zip(in_sides, faces, strict=True):
            if face.view and face.view.is_known:
                row[:] = (
                    face.view.turn[:, 2] / face.view.side + face.rotation @ self._eyes
                )
        return self._side_in_metres * in_sides

    def __reduce__(self) -> tuple[Any, ...]:
        return networks_of, self._contents


@lru_cache(4)
def networks_of(*contents: bytes) -> CascadeNetworks:
    """Return the networks in the contents of ``FILES``. Equal ones are shared."""
    return CascadeNetworks(*contents)


def read_networks(folder: Traversable) -> CascadeNetworks:
    """Read the files of a folder. OpenCV sees only bytes, never a path."""
    return networks_of(*((folder / name).read_bytes() for name in FILES))


@cache
def shipped_networks() -> Networks:
    """Return the package's own networks."""
    return read_networks(files("skpose._networks") / "weights")
