"""Teach the pose network on windows round heads, and on what only looks like one."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skpose._networks._pose import (
    CORRECTION,
    LANDMARKS,
    LOG_ERRORS,
    LOGIT,
    MATRIX,
    cut_face,
)
from skpose._utils._typing import Array
from training.models import MirrorNetwork
from training.optimize import Losses
from training.sampling import Material, Mix, Sampler
from training.tiles import FACE
from training.windows import Camera, Decoys, in_window, offsets, tensor, way_to_face

_MIX = Mix(
    in_scenes=0.06,
    avatars=0.28,
    hosted=0.7,
    dressed=0.22,
    covered=0.12,
    with_backs=True,
    crowded=0.07,
)
_CAMERA = Camera(cut_face, max_shrink=3.6, blurred_share=0.28)
_N_HEADS, _N_DECOYS = 112, 28
# How far off a window is: the deviations of its shift (in sides), its log zoom and its
# tilt (in radians). The rows stand for a corrected window, a good box, a stranger's box
# and a box on a head that lies down. The last two mostly teach the way to the head.
_DEVIATIONS = [
    (0.04, 0.06, 0.1),
    (0.1, 0.14, 0.28),
    (0.24, 0.42, 0.5),
    (0.1, 0.14, 1.5),
]
_SHARES = np.array([0.6, 0.25, 0.12, 0.03])
_POSE_WEIGHTS = np.array([1.0, 0.8, 0.25, 0.2])
_LOGIT_WEIGHTS = np.array([1.0, 0.7, 0.0, 0.0])
# The teacher finds no backs of heads, so some decoys are real ones. A decoy that the
# network reads as facing away therefore counts for only this much.
_BACK_WEIGHT = 0.2
_MINING_ROUNDS = 24


class PoseTask:
    """Makes batches, and says how wrong the network is on them."""

    def __init__(self, material: Material, decoys: Array) -> None:
        self._sampler = Sampler(material, _MIX)
        self._decoys = Decoys(decoys, self._sampler, _CAMERA)

    def start_round(self, network: MirrorNetwork, rng: np.random.Generator) -> None:
        """Look for hard decoys."""

        def score(output: Tensor) -> Tensor:
            return output[:, LOGIT].sigmoid() * _decoy_weights(output)

        self._decoys.mine(network, score, _MINING_ROUNDS, rng)

    def __call__(self, network: MirrorNetwork, rng: np.random.Generator) -> Losses:
        kinds = rng.choice(len(_SHARES), _N_HEADS, p=_SHARES)
        heads, *labels = zip(*(self.head(kind, rng) for kind in kinds), strict=True)
        truth, corrections, landmarks = map(tensor, labels)
        decoys = [self._decoys.draw(rng) for _ in range(_N_DECOYS)]
        output = network(tensor([*heads, *decoys])).flatten(1)

        on_heads, on_decoys = output[:_N_HEADS], output[_N_HEADS:]
        weights, matrices = (
            tensor(_POSE_WEIGHTS[kinds]),
            on_heads[:, MATRIX].view(-1, 3, 3),
        )
        # For a small turn, this chordal distance is the angle in radians.
        turns = (matrices - truth).norm(dim=(1, 2)) / math.sqrt(2)
        misses = (on_heads[:, LANDMARKS].view(-1, 5, 2) - landmarks).norm(dim=2)
        missed = functional.softplus(-on_heads[:, LOGIT]) * tensor(
            _LOGIT_WEIGHTS[kinds]
        )
        false = functional.softplus(on_decoys[:, LOGIT]) * _decoy_weights(on_decoys)
        return {
            "rotation": (turns * weights).mean(),
            "window": 0.5 * (on_heads[:, CORRECTION] - corrections).abs().mean(),
            "landmarks": 0.4 * (misses.mean(dim=1) * weights).mean(),
            "head": 0.3 * (missed.sum() + 1.5 * false.sum()) / len(output),
            "doubt": 0.02
            * _doubt_loss(on_heads[:, LOG_ERRORS], matrices.detach(), truth),
        }

    def head(self, kind: int, rng: np.random.Generator) -> tuple[Array, ...]:
        """Return a window on a head, its rotation, the way to it, and its landmarks."""
        tile, rotation, landmarks = self._sampler.head(rng)
        window = FACE.moved(*offsets(_DEVIATIONS[kind], rng))
        cos, sin = math.cos(window.tilt), math.sin(window.tilt)
        return (
            _CAMERA(tile, window, rng),
            np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ rotation,
            np.array(way_to_face(window)),
            in_window(window, landmarks),
        )


def _decoy_weights(output: Tensor) -> Tensor:
    return torch.where(output[:, MATRIX][:, 8] < -0.3, _BACK_WEIGHT, 1.0)


def _doubt_loss(log_errors: Tensor, matrices: Tensor, truth: Tensor) -> Tensor:
    """Return Laplace's negative log-likelihood of errors about the head's axes."""
    relative = truth.transpose(1, 2) @ matrices
    errors = (relative - relative.transpose(1, 2))[:, [2, 0, 1], [1, 2, 0]].abs() / 2
    return (log_errors + (errors / log_errors.exp()).clamp(max=20)).mean()
