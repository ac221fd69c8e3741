"""Label the images, train both networks, calibrate them and write the files to ship.

Each stage keeps its result in the work folder, so the same command resumes a run.
"""

import argparse
import json
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import joblib
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from skpose._networks._runtime import Network
from training.calibrate import calibrate
from training.decoys import find_decoys
from training.label import label_images
from training.models import pose_network, proposal_network, to_onnx
from training.optimize import optimize
from training.pose import PoseTask
from training.proposals import ProposalTask
from training.render import rendered_faces
from training.sampling import FaceSampler
from training.teachers import YuNet
from training.tiles import backgrounds, read_scenes, real_faces, stack_faces

# The sizes of the run that made the shipped files.
_N_BACKGROUNDS = 20_000
_N_RENDERED_PEOPLE = 6_000
_N_VALIDATION_PEOPLE = 300
_N_DECOYS = 120_000
_PROPOSAL_STEPS = 36_000
_POSE_STEPS = 48_000
# A decoy to which YuNet gives this score may be a real face, and is left out.
_DECOY_SCORE = 0.6


def train(data: Path, work: Path, seed: int, share: float) -> None:
    """Run every stage that has not left its result in ``work``."""

    def stage(name: str, make: Callable[[np.random.Generator], Any]) -> Any:
        path = work / f"{name}.joblib"
        if not path.exists():
            logging.info("making %s", name)
            result = make(np.random.default_rng([seed, *name.encode()]))
            joblib.dump(result, path.with_suffix(".partial"))
            path.with_suffix(".partial").replace(path)
        return joblib.load(path)

    def scaled(count: int) -> int:
        return max(round(share * count), 2)

    weights = work / "weights"
    weights.mkdir(parents=True, exist_ok=True)
    labels = stage("labels", lambda _: label_images(data))
    photos = [photo for photo in labels if photo.split == "train"]
    scenes = read_scenes(data, photos)
    plain = stage(
        "backgrounds", lambda rng: backgrounds(scenes, scaled(_N_BACKGROUNDS), rng)
    )
    real = stage("real", lambda rng: stack_faces(real_faces(data, photos, rng)))
    n_people = scaled(_N_RENDERED_PEOPLE)
    rendered = stage(
        "rendered",
        lambda rng: stack_faces(rendered_faces(data, photos, plain, n_people, rng)),
    )
    faces = FaceSampler(real, rendered)

    torch.manual_seed(seed)
    proposals, pose = proposal_network(), pose_network()
    task = ProposalTask(scenes, faces, plain)
    optimize(proposals, task, scaled(_PROPOSAL_STEPS), work / "proposals.pt", seed)
    onnx = to_onnx(proposals, dense=False)
    (weights / "proposals.onnx").write_bytes(onnx)

    teacher = YuNet(data / "models", _DECOY_SCORE)
    decoys = stage(
        "decoys",
        lambda rng: find_decoys(Network(onnx), teacher, scenes, scaled(_N_DECOYS), rng),
    )
    optimize(
        pose,
        PoseTask(faces, decoys, plain),
        scaled(_POSE_STEPS),
        work / "pose.pt",
        seed,
    )
    (weights / "pose.onnx").write_bytes(to_onnx(pose, dense=True))

    held_out = [photo for photo in labels if photo.split == "val"]
    n_people = scaled(_N_VALIDATION_PEOPLE)
    rendered = stage(
        "rendered_validation",
        lambda rng: stack_faces(rendered_faces(data, held_out, plain, n_people, rng)),
    )
    constants = calibrate(
        weights, data, held_out, rendered, np.random.default_rng(seed)
    )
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
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    # Weights that decay towards 0 would otherwise slow the processor down.
    torch.set_flush_denormal(True)
    with threadpool_limits(1):
        train(options.data, options.work, options.seed, options.share)


if __name__ == "__main__":
    main()
