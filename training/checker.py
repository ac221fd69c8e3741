"""Teach the checker on windows as the proposal network gives them."""

import numpy as np
from torch.nn import functional

from skpose._networks._checker import cut_surroundings
from skpose._utils._typing import Array
from training.models import MirrorNetwork
from training.optimize import Losses
from training.sampling import Material, Mix, Sampler
from training.tiles import FACE
from training.windows import Camera, Decoys, offsets, tensor, way_to_face

_MIX = Mix(
    in_scenes=0.22,
    avatars=0.13,
    hosted=0.92,
    dressed=0.4,
    covered=0.22,
    with_backs=False,
)
_CAMERA = Camera(cut_surroundings, max_shrink=2.6, blurred_share=0.55)
_N_FACES, _N_DECOYS, _N_AVERTED = 52, 70, 6
# How far off a proposal is: deviations of its shift in sides, log zoom and tilt.
_DEVIATIONS = (0.085, 0.14, 0.24)
_MINING_ROUNDS = 100


class CheckerTask:
    """Makes batches, and says how wrong the network is on them."""

    def __init__(self, material: Material, decoys: Array) -> None:
        self._sampler = Sampler(material, _MIX)
        self._decoys = Decoys(decoys, self._sampler, _CAMERA)

    def start_round(self, network: MirrorNetwork, rng: np.random.Generator) -> None:
        """Look for hard decoys."""
        self._decoys.mine(network, lambda out: out[:, 0].sigmoid(), _MINING_ROUNDS, rng)

    def __call__(self, network: MirrorNetwork, rng: np.random.Generator) -> Losses:
        windows = [FACE.moved(*offsets(_DEVIATIONS, rng)) for _ in range(_N_FACES)]
        pixels = [_CAMERA(self._sampler.head(rng)[0], w, rng) for w in windows]
        pixels += [self._decoys.draw(rng) for _ in range(_N_DECOYS)]
        pixels += [self._averted(rng) for _ in range(_N_AVERTED)]
        output = network(tensor(pixels)).flatten(1)
        on_faces, false_logits = output[:_N_FACES], output[_N_FACES:, 0]
        missed, false = map(functional.softplus, (-on_faces[:, 0], false_logits))
        errors = on_faces[:, 1:] - tensor([[*way_to_face(w), -w.tilt] for w in windows])
        return {
            "face": (missed.sum() + false.sum()) / len(output),
            "window": (errors.abs() * tensor([1, 1, 1, 0.5])).mean(),
        }

    def _averted(self, rng: np.random.Generator) -> Array:
        """Return the back of a head, or a face that is the wrong way up."""
        window = FACE.moved(*offsets(_DEVIATIONS, rng))
        if rng.uniform() < 0.4:
            return _CAMERA(self._sampler.back_of_head(rng), window, rng)
        window = window._replace(tilt=rng.uniform(1.3, 2 * np.pi - 1.3))
        return _CAMERA(self._sampler.head(rng)[0], window, rng)
