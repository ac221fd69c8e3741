"""Label the images, train the networks, calibrate them and write the files to ship.

Each stage keeps its result in the work folder, so the same command resumes a run.
"""

import argparse
import json
import logging
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from skpose._networks._checker import CHECKER_PIXELS
from skpose._networks._pose import WINDOW_PIXELS
from skpose._networks._runtime import Network
from training.anatomy import learn_anatomy
from training.calibrate import calibrate
from training.checker import CheckerTask
from training.decoys import find_decoys
from training.label import Teachers, label_images
from training.material import make_material
from training.models import (
    MirrorNetwork,
    checker_network,
    pose_network,
    proposal_network,
    to_onnx,
)
from training.optimize import Task, optimize
from training.pose import PoseTask
from training.proposals import ProposalTask
from training.stages import one_thread, run_stage
from training.teachers import YuNet
from training.tiles import read_scenes

# The sizes of the run that made the shipped files.
_N_DECOYS = 160_000
_STEPS = {"proposals": 28_000, "checker": 16_000, "pose": 22_000}
# A decoy to which YuNet gives this score may be a real face, and is left out.
_DECOY_SCORE = 0.6


def train(data: Path, work: Path, seed: int, share: float) -> None:
    """Run every stage that has not left its result in ``work``."""
    stage, weights = partial(run_stage, work, seed), work / "weights"

    def scaled(count: int) -> int:
        return max(round(share * count), 2)

    def teach(
        name: str, make: Callable[[], MirrorNetwork], task: Task, **export: Any
    ) -> bytes:
        torch.manual_seed(seed)
        checkpoint = work / f"{name}.pt"
        network = optimize(make(), task, scaled(_STEPS[name]), checkpoint, seed)
        onnx = to_onnx(network, **export)
        (weights / f"{name}.onnx").write_bytes(onnx)
        return onnx

    weights.mkdir(parents=True, exist_ok=True)
    labels = stage("labels", lambda _: label_images(data, Teachers(data / "models")))
    photos = [photo for photo in labels if photo.split == "train"]
    anatomy = learn_anatomy(photos)
    scenes = read_scenes(data, photos, anatomy)
    material = make_material(data, photos, scenes, anatomy, stage, scaled)

    proposals = Network(
        teach("proposals", proposal_network, ProposalTask(scenes, material))
    )
    teacher = YuNet(data / "models", _DECOY_SCORE)
    decoys = stage(
        "decoys", partial(find_decoys, proposals, teacher, scenes, scaled(_N_DECOYS))
    )
    task = CheckerTask(material, decoys)
    teach("checker", checker_network, task, pixels=CHECKER_PIXELS)
    task = PoseTask(material, decoys)
    teach("pose", pose_network, task, pixels=WINDOW_PIXELS, features=True)

    held_out = [photo for photo in labels if photo.split == "val"]
    constants = calibrate(weights, data, held_out, material, stage, scaled)
    (weights / "calibration.json").write_text(json.dumps(constants, indent=2) + "\n")
    logging.info("wrote %s: %s", weights, constants)


def main(arguments: Sequence[str] | None = None) -> None:
    """Read the command line, and train on one core."""
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the images and teachers")
    parser.add_argument("work", type=Path, help="for checkpoints and the results")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--share", type=float, default=1.0, help="scales the number of steps and tiles"
    )
    options = parser.parse_args(arguments)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with one_thread():
        train(options.data, options.work, options.seed, options.share)


if __name__ == "__main__":
    main()
