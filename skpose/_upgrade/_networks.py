"""The pose networks of earlier versions, for the estimators that those saved.

Such an estimator answers as it did only if it reads faces just as it did, so nothing
here may change.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from sklearn.utils import Bunch

from skpose._finding import Face, FaceDetector
from skpose._finding._networks import Networks, networks_of
from skpose._utils._typing import Array

_FIRST_CONSTANTS = {
    "reading": {
        "pixels": 48,
        "margin": 1.2,
        "glare": None,
        "tolerances": (0.2, 0.29, 0.5),
        "guesses": [(zoom, 0, 0) for zoom in (1, 0.55, 1.6, 0.35)],
        "logit_offset": -2.01,
        "turns_by_twist": True,
    },
    "quick_strictness": 1.0,
    "label_errors": (0, 0, 0),
    "interval_factors": (3.681, 2.693, 2.634),
    "side_in_metres": None,
    "eyes": None,
}


class FirstNetworks(Networks):
    """The network of 0.2.0, which gives no landmarks or size, and was not saved."""

    def heeded(self, detector: Any) -> Any:
        # In that version, only a FaceDetector's own ``detect`` could tell of poses.
        is_own = getattr(type(detector), "detect", None) is FaceDetector.detect
        return detector if is_own else BoxesOnly(detector)

    def positions(self, faces: Sequence[Face]) -> Array:
        raise ValueError(
            "This model was saved by skpose 0.2.0 or earlier, whose network does "
            "not measure heads. Fit it again, or leave out the camera."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return first_networks, ()


class BoxesOnly:
    """A detector without its optional columns."""

    def __init__(self, detector: Any) -> None:
        self._detector = detector

    def detect(self, X: Any) -> Bunch:
        found = self._detector.detect(X)
        return Bunch(**{key: found[key] for key in ("image_index", "boxes", "scores")})


@cache
def first_networks() -> Networks:
    """Return the one copy of 0.2.0's network."""
    pose = (files("skpose._upgrade") / "pose-0.2.0.onnx").read_bytes()
    return FirstNetworks(pose, json.dumps(_FIRST_CONSTANTS).encode())


def cascade_networks(*contents: bytes) -> Networks:
    """Keep the pose network of the three networks and constants that 0.3.0 saved."""
    _, _, pose, calibration = contents
    constants = json.loads(calibration)
    del constants["large"], constants["small"]
    reading = {
        "pixels": 64,
        "margin": 1.35,
        "glare": None,
        "tolerances": (0.05, 0.075, 0.14),
        "guesses": [
            (1, 0, 0),
            *((zoom, 0, 1.5) for zoom in (0.55, 1.6, 0.35)),
            *((1, quarters * math.pi / 2, 2.5) for quarters in (2, 1, -1)),
        ],
        "averted_offset": constants.pop("averted_offset"),
    }
    constants.update(reading=reading, quick_strictness=0.5)
    return networks_of(pose, json.dumps(constants).encode())
