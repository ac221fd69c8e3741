"""The pose networks of earlier versions, for the estimators that those saved.

Such an estimator answers as it did only if it reads faces just as it did, so nothing
here may change.
"""

import json
import math
from typing import Any

from skpose._finding._networks import WEIGHTS, Networks, networks_of


def first_networks() -> Networks:
    """Return 0.2.0's network, which gives no landmarks or size, and was not saved."""
    reading = {
        "pixels": 48,
        "margin": 1.2,
        "glare": None,
        "tolerances": (0.2, 0.29, 0.5),
        "guesses": [(zoom, 0, 0) for zoom in (1, 0.55, 1.6, 0.35)],
        "logit_offset": -2.01,
        "turns_by_twist": True,
    }
    return _networks(
        (WEIGHTS / "pose-0.2.0.onnx").read_bytes(),
        reading=reading,
        quick_strictness=1.0,
        label_errors=(0, 0, 0),
        interval_factors=(3.681, 2.693, 2.634),
        side_in_metres=None,
        eyes=None,
    )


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
    return _networks(pose, reading=reading, quick_strictness=0.5, **constants)


def _networks(pose: bytes, **constants: Any) -> Networks:
    return networks_of(pose, json.dumps(constants).encode())
