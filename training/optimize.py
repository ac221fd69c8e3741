"""The training loop that the networks share."""

import logging
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from training.models import MirrorNetwork, fast_precision

# The first optimiser loads Triton, whose LLVM crashes if Mesa's was loaded before it.
torch.optim.Adam([torch.zeros(0)])

_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.05
_MOMENTUM = 0.95
_WARMUP_STEPS = 200
STEPS_PER_CHECKPOINT = 500
# The quintic iteration of Muon (Jordan et al., 2024).
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)

Losses = dict[str, Tensor]


class Task:
    """What a network is to learn."""

    # Plain data that outlasts a round. It is saved with each checkpoint.
    memory: Any = None

    def start_round(self, network: MirrorNetwork, rng: np.random.Generator) -> None:
        """Make anew all else that lasts between steps, so that a run can resume."""

    def __call__(self, network: MirrorNetwork, rng: np.random.Generator) -> Losses:
        """Return the losses on a new batch."""
        raise NotImplementedError


def optimize(
    network: MirrorNetwork,
    task: Task,
    n_steps: int,
    checkpoint: Path,
    seed: int,
) -> MirrorNetwork:
    """Minimise the sum of the losses, resuming from ``checkpoint`` if it exists.

    Filters are moved by Muon, which is momentum with each update orthogonalised, and
    everything else by Adam. The rate falls linearly to 0.
    """
    filters = [p for p in network.parameters() if p.ndim == 4]
    adam = torch.optim.Adam([p for p in network.parameters() if p.ndim < 4])
    momenta, first_step = [torch.zeros_like(p) for p in filters], 0
    if checkpoint.exists():
        weights, adam_state, momenta, first_step, task.memory = torch.load(checkpoint)
        network.load_state_dict(weights)
        adam.load_state_dict(adam_state)
    history = defaultdict(list)
    for step in range(first_step + 1, n_steps + 1):
        rate = _LEARNING_RATE * min(step / _WARMUP_STEPS, 1 - (step - 1) / n_steps)
        rng = np.random.default_rng([seed, step])
        if (step - 1) % STEPS_PER_CHECKPOINT == 0:
            with torch.no_grad():
                task.start_round(network.eval(), rng)
            network.train()
        losses = task(network, rng)
        network.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        adam.param_groups[0]["lr"] = rate / 2
        adam.step()
        for weight, momentum in zip(filters, momenta, strict=True):
            _muon_step(weight, momentum, rate)
        for name, loss in losses.items():
            history[name].append(loss.item())
        if step % STEPS_PER_CHECKPOINT == 0 or step == n_steps:
            means = {name: f"{np.mean(history.pop(name)):.4f}" for name in losses}
            logging.info("%s, step %d of %d: %s", checkpoint.stem, step, n_steps, means)
            partial = checkpoint.with_suffix(".partial")
            state = network.state_dict(), adam.state_dict(), momenta, step, task.memory
            torch.save(state, partial)
            partial.replace(checkpoint)
    return network.eval()


@torch.no_grad()
def _muon_step(weight: Tensor, momentum: Tensor, rate: float) -> None:
    momentum.lerp_(weight.grad, 1 - _MOMENTUM)
    update = weight.grad.lerp(momentum, _MOMENTUM).flatten(1)
    update /= update.norm() + 1e-12
    a, b, c = _NEWTON_SCHULZ
    with fast_precision():
        for _ in range(5):
            gram = update @ update.T
            update = a * update + (b * gram + c * gram @ gram) @ update
    # Scaled to the size of a typical Adam step, so that one rate serves both.
    size = 0.2 * max(update.shape) ** 0.5
    weight.mul_(1 - rate * _WEIGHT_DECAY).sub_(
        update.view_as(weight), alpha=rate * size
    )
