"""The networks that a step runs: the package's finder, and its own pose network."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any, Self

import numpy as np

from skpose._finding._faces import Face
from skpose._finding._reader import Reader
from skpose._finding._runtime import Network
from skpose._finding._search import Finder
from skpose._utils._typing import Array
from skpose._windows import Window

WEIGHTS = files("skpose._finding") / "weights"


class Networks:
    """A pose network, with the constants that ``training/calibrate.py`` gave it.

    A pickle holds both files themselves, so it does not depend on the package's. It
    never holds the finder.
    """

    def __init__(self, pose: bytes, constants: bytes) -> None:
        self._contents, values = (pose, constants), json.loads(constants)
        self.reader = Reader(Network(pose), **values["reading"])
        # For readings whose place is known: in crops, and of tracked faces.
        self.quick_strictness: float = values["quick_strictness"]
        # The error of its labels about the head's axes, in radians, which it cannot
        # know of. Then, for yaw, pitch and roll, the factor from the expected error to
        # half a 90 % interval.
        self.label_errors: Sequence[float] = values["label_errors"]
        self.interval_factors: Sequence[float] = values["interval_factors"]
        self._side_in_metres, self._eyes = values["side_in_metres"], values["eyes"]

    def search(
        self,
        image: Array,
        min_size: float,
        min_logit: float = 0.0,
        only_main: bool = False,
        known: Sequence[Window] = (),
    ) -> list[Face]:
        """Return the faces that the package's finder sees, read by this network."""
        faces = shipped_finder().search(image, min_size, min_logit, only_main, known)
        if self._contents == shipped_networks()._contents:
            return faces
        read = self.reader.read
        return [read(image, own.window)._replace(logit=own.logit) for own in faces]

    def heeded(self, detector: Any) -> Any:
        """Return a detector with those of its columns that this network goes by."""
        return detector

    def positions(self, faces: Sequence[Face]) -> Array:
        """Return the point between the eyes in metres, for faces that have a view."""
        # A head is as many of its own sides away as its side is small in the view.
        in_sides = np.full((len(faces), 3), np.nan)
        for row, face in zip(in_sides, faces, strict=True):
            if (view := face.view) and view.is_known:
                row[:] = view.turn[:, 2] / view.side + face.rotation @ self._eyes
        return self._side_in_metres * in_sides

    def _asdict(self) -> dict[str, bytes]:
        return dict(zip(("pose", "constants"), self._contents, strict=True))

    @staticmethod
    def _from_fields(pose: bytes, constants: bytes) -> Networks:
        return networks_of(pose, constants)

    def __reduce__(self) -> tuple[Any, ...]:
        return networks_of, self._contents

    def __deepcopy__(self, memo: Any) -> Self:
        return self


@lru_cache(4)
def networks_of(pose: bytes, constants: bytes) -> Networks:
    """Return the networks in the contents of two files. Equal ones are shared."""
    return Networks(pose, constants)


def read_networks(folder: Traversable) -> Networks:
    """Read the files of a folder. OpenCV sees only bytes, never a path."""
    return networks_of(*((folder / n).read_bytes() for n in ("pose.onnx", "pose.json")))


@cache
def shipped_networks() -> Networks:
    """Return the package's own networks."""
    return read_networks(WEIGHTS)


@cache
def shipped_finder() -> Finder:
    """Return the package's finder."""
    return Finder.read(WEIGHTS, shipped_networks().reader)
