"""The networks of version 0.2.0, for the estimators that were saved without theirs.

Such an estimator answers as it did only if it finds and reads faces just as it did, so
nothing here may change. Later estimators carry their networks in their own files.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from skpose._networks._base import Networks
from skpose._networks._faces import Face
from skpose._networks._first._search import search
from skpose._networks._reader import Reader
from skpose._networks._runtime import Network
from skpose._utils._typing import Array


class FirstNetworks(Networks):
    """A proposal network and a pose network, which gives no landmarks and no size."""

    min_size, quick_strictness = 0.08, 1.0
    label_errors = (0.0, 0.0, 0.0)
    interval_factors = (3.681, 2.693, 2.634)

    def __init__(self) -> None:
        self._proposals, pose = (
            Network((files(__name__) / name).read_bytes())
            for name in ("proposals.onnx", "pose.onnx")
        )
        guesses = [(zoom, 0.0, 0.0) for zoom in (1, 0.55, 1.6, 0.35)]
        self.reader = Reader(pose, 48, 1.2, _twist, (0.2, 0.29, 0.5), guesses, -2.01)

    def search(
        self, image: Array, min_size: float, min_logit: float = 0.0
    ) -> Iterator[Face]:
        return search(self._proposals, self.reader, image, min_size, min_logit)

    def positions(self, faces: Sequence[Face]) -> Array:
        raise ValueError(
            "This model was saved by skpose 0.2.0 or earlier, whose network does not "
            "measure heads. Fit it again, or leave out the camera."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return first_networks, ()


@cache
def first_networks() -> Networks:
    """Return the networks of version 0.2.0."""
    return FirstNetworks()


def _twist(matrix: list[float]) -> float:
    """Return the twist about the line of sight, of the swing-twist decomposition."""
    return math.atan2(matrix[3] - matrix[1], matrix[0] + matrix[4])
