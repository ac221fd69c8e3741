"""Label the images, train the networks, calibrate them and write the files to ship.

Each stage keeps its result in the work folder, so the same command resumes a run.
"""

import argparse
import json
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from training.anatomy import learn_anatomy
from training.calibrate import calibrate
from training.decoys import find_decoys
from training.finder import FinderTask
from training.label import Teachers, label_images
from training.material import make_material
from training.models import (
    MirrorNetwork,
    Tutor,
    finder_network,
    pose_network,
    to_onnx,
    tutor_network,
)
from training.optimize import Task, optimize
from training.pose import PoseTask
from training.stages import one_thread, run_stage
from training.teachers import YuNet
from training.tiles import read_scenes
from training.windows import WINDOW_PIXELS

# The sizes behind the shipped files.
_N_DECOYS = 20_000
_STEPS = {"finder": 70_000, "tutor": 22_000, "pose": 22_000}
# A decoy to which YuNet gives this score may be a real face, and is left out.
_DECOY_SCORE = 0.6


def train(data: Path, work: Path, seed: int, share: float, distil: bool) -> None:
    """Run every stage that has not left its result in ``work``."""
    stage, weights = partial(run_stage, work, seed), work / "weights"

    def scaled(count: int) -> int:
        return max(round(share * count), 2)

    def teach(name: str, network: MirrorNetwork, task: Task) -> MirrorNetwork:
        return optimize(network, task, scaled(_STEPS[name]), work / f"{name}.pt", seed)

    weights.mkdir(parents=True, exist_ok=True)
    labels = stage("labels", lambda _: label_images(data, Teachers(data / "models")))
    photos = [photo for photo in labels if photo.split == "train"]
    anatomy = learn_anatomy(photos)
    scenes = read_scenes(data, photos, anatomy)
    material = make_material(data, photos, scenes, anatomy, stage, scaled)

    torch.manual_seed(seed)
    finder = teach("finder", finder_network(), FinderTask(scenes, material))
    (weights / "finder.onnx").write_bytes(to_onnx(finder))
    teacher = YuNet(data / "models", _DECOY_SCORE)
    decoys = stage(
        "decoys", partial(find_decoys, finder, teacher, scenes, scaled(_N_DECOYS))
    )

    del scenes
    material, path = material.grey(), work / "tutor.onnx"
    if not path.exists():
        torch.manual_seed(seed)
        network = teach("tutor", tutor_network(), PoseTask(material, decoys))
        path.write_bytes(to_onnx(network, WINDOW_PIXELS))
    pose = path.read_bytes()
    if distil:
        tutor = Tutor(pose)
        torch.manual_seed(seed)
        network = teach("pose", pose_network(tutor), PoseTask(material, decoys, tutor))
        pose = to_onnx(network, WINDOW_PIXELS)
    (weights / "pose.onnx").write_bytes(pose)

    held_out = [photo for photo in labels if photo.split == "val"]
    for name, constants in calibrate(weights, data, held_out, material, stage, scaled):
        (weights / name).write_text(json.dumps(constants, indent=2) + "\n")
        logging.info("wrote %s: %s", weights / name, constants)


def main(arguments: Sequence[str] | None = None) -> None:
    """Read the command line, and train on one core."""
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the images and teachers")
    parser.add_argument("work", type=Path, help="for checkpoints and the results")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--share", type=float, default=1.0, help="scales the number of steps and tiles"
    )
    parser.add_argument(
        "--distil",
        action="store_true",
        help="make a cheaper, less accurate pose network",
    )
    options = parser.parse_args(arguments)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    with one_thread():
        train(options.data, options.work, options.seed, options.share, options.distil)


if __name__ == "__main__":
    main()
