"""Teach a pose network on windows round heads, and on what only looks like one."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from skpose._finding._pose import (
    CORRECTION,
    LANDMARKS,
    LOG_ERRORS,
    LOGIT,
    MATRIX,
    N_FEATURES,
)
from skpose._utils._typing import Array
from training.models import MirrorNetwork, Tutor
from training.optimize import STEPS_PER_CHECKPOINT, Losses, Task
from training.sampling import Material, Mix, Sampler
from training.tiles import FACE
from training.windows import (
    Decoys,
    in_window,
    offsets,
    photograph,
    tensor,
    way_to_face,
)

_MIX = Mix(
    in_scenes=0.14,
    avatars=0.25,
    hosted=0.7,
    dressed=0.22,
    covered=0.16,
    backs=1,
    crowded=0.1,
)
# A batch has so many parts, and each part so many heads and decoys.
_N_PARTS, _N_HEADS, _N_DECOYS = 7, 15, 5
# With a tutor, making an example costs more than learning it, so each is used so often.
_PUPILS_USES = 4
# Backs of heads are what a pupil loses first, and only avatars show them.
_PUPILS_MIX = _MIX._replace(avatars=0.44, backs=3)
# How far off a window is: the deviations of its shift (in sides), its log zoom and its
# tilt (in radians). The rows stand for a corrected window, a good box, a stranger's box
# and a box on a head that lies down. The last two mostly teach the way to the head.
_DEVIATIONS = [
    (0.04, 0.06, 0.1),
    (0.1, 0.14, 0.28),
    (0.24, 0.42, 0.5),
    (0.1, 0.14, 1.1),
]
_SHARES = np.array([0.54, 0.24, 0.11, 0.11])
_POSE_WEIGHTS = tensor([1.0, 0.8, 0.25, 0.35])
_LOGIT_WEIGHTS = tensor([1.0, 0.7, 0.0, 0.0])
# The teacher finds no backs of heads, so some decoys are real ones. A decoy that the
# network reads as facing away therefore counts for only this much.
_BACK_WEIGHT = 0.2
# A tutor's answers have no noise, and the labels have none of its mistakes.
_TUTOR_SHARE = 0.65
# A pupil also learns its tutor's features, which tell far more than the outputs do.
_FEATURES_WEIGHT = 0.06


class PoseTask(Task):
    """Makes batches, and says how wrong the network is on them."""

    def __init__(
        self, material: Material, decoys: Array, tutor: Tutor | None = None
    ) -> None:
        self._sampler = Sampler(material, _PUPILS_MIX if tutor else _MIX)
        self._tutor = tutor
        self._decoys = Decoys(decoys, self._sampler)
        self._parts: list[list[Tensor]] = []

    def start_round(self, network: MirrorNetwork, rng: np.random.Generator) -> None:
        """Look for hard decoys, and make the round's examples."""

        def score(output: Tensor) -> Tensor:
            return output[:, LOGIT].sigmoid() * _decoy_weights(output)

        self._decoys.mine(network, score, rng)
        n_uses = _PUPILS_USES if self._tutor else 1
        n_parts = math.ceil(STEPS_PER_CHECKPOINT * _N_PARTS / n_uses)
        self._parts.clear()  # they take gigabytes
        self._parts += (self._part(network, rng) for _ in range(n_parts))

    def __call__(self, network: MirrorNetwork, rng: np.random.Generator) -> Losses:
        drawn = [self._parts[i] for i in rng.integers(len(self._parts), size=_N_PARTS)]
        heads, decoys, kinds, told, *labels = map(torch.cat, zip(*drawn, strict=True))
        output = network.read(torch.cat([heads, decoys]))

        on_heads, on_decoys = output[: len(heads)], output[len(heads) :]
        losses = _pose_losses(on_heads, *labels, _POSE_WEIGHTS[kinds])
        if self._tutor:
            parts = told[:, MATRIX], told[:, CORRECTION], told[:, LANDMARKS]
            taught = _pose_losses(on_heads, *parts, _POSE_WEIGHTS[kinds])
            for name, loss in taught.items():
                losses[name] = torch.lerp(losses[name], loss, _TUTOR_SHARE)
            features = told[:, -N_FEATURES:]
            misses = (on_heads[:, -N_FEATURES:] - features).abs()
            losses["features"] = _FEATURES_WEIGHT * misses.mean() / features.mean()
        missed = functional.softplus(-on_heads[:, LOGIT]) * _LOGIT_WEIGHTS[kinds]
        false = functional.softplus(on_decoys[:, LOGIT]) * _decoy_weights(on_decoys)
        matrices = on_heads[:, MATRIX].detach().view(-1, 3, 3)
        return losses | {
            "head": 0.3 * (missed.sum() + 1.5 * false.sum()) / len(output),
            "doubt": 0.02 * _doubt_loss(on_heads[:, LOG_ERRORS], matrices, labels[0]),
        }

    def _part(self, network: MirrorNetwork, rng: np.random.Generator) -> list[Tensor]:
        """Return part of a batch, run through all that does not learn."""
        kinds = rng.choice(len(_SHARES), _N_HEADS, p=_SHARES)
        heads, *labels = zip(*(self.head(kind, rng) for kind in kinds), strict=True)
        decoys = [self._decoys.draw(rng) for _ in range(_N_DECOYS)]
        begun = network.begin(tensor([*heads, *decoys])).split(_N_HEADS)
        told = self._tutor.read(begun[0]) if self._tutor else torch.empty(0)
        return [*begun, torch.from_numpy(kinds), told, *map(tensor, labels)]

    def head(self, kind: int, rng: np.random.Generator) -> tuple[Array, ...]:
        """Return a window on a head, its rotation, the way to it, and its landmarks."""
        tile, rotation, landmarks = self._sampler.head(rng)
        window = FACE.moved(*offsets(_DEVIATIONS[kind], rng))
        cos, sin = math.cos(window.tilt), math.sin(window.tilt)
        return (
            photograph(tile, window, rng),
            np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ rotation,
            np.array(way_to_face(window)),
            in_window(window, landmarks),
        )


def _pose_losses(
    output: Tensor,
    matrices: Tensor,
    corrections: Tensor,
    landmarks: Tensor,
    weights: Tensor,
) -> Losses:
    # For a small turn, this chordal distance is the angle in radians.
    turns = (output[:, MATRIX] - matrices.flatten(1)).norm(dim=1) / math.sqrt(2)
    misses = (output[:, LANDMARKS] - landmarks.flatten(1)).view(-1, 5, 2).norm(dim=2)
    return {
        "rotation": (turns * weights).mean(),
        "window": 0.5 * (output[:, CORRECTION] - corrections).abs().mean(),
        "landmarks": 0.4 * (misses.mean(dim=1) * weights).mean(),
    }


def _decoy_weights(output: Tensor) -> Tensor:
    return torch.where(output[:, MATRIX][:, 8] < -0.3, _BACK_WEIGHT, 1.0)


def _doubt_loss(log_errors: Tensor, matrices: Tensor, truth: Tensor) -> Tensor:
    """Return Laplace's negative log-likelihood of errors about the head's axes."""
    relative = truth.transpose(1, 2) @ matrices
    errors = (relative - relative.transpose(1, 2))[:, [2, 0, 1], [1, 2, 0]].abs() / 2
    return (log_errors + (errors / log_errors.exp()).clamp(max=20)).mean()
