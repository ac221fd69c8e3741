"""Make the tiles of one split, from photos and from avatars."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from training.anatomy import Anatomy
from training.avatars.shots import (
    Measures,
    body_tiles,
    head_tiles,
    list_avatars,
    measure,
    rest_rotation,
)
from training.label import Photo, Teachers
from training.sampling import Material
from training.tiles import Face, Scene, backgrounds, photo_tiles, stack_faces

# Runs or loads a named stage.
Stage = Callable[[str, Callable[[np.random.Generator], Any]], Any]

# The sizes behind the shipped files. Views are of each avatar.
_N_BACKGROUNDS = 16_000
_N_HEAD_VIEWS, _N_BODY_VIEWS = 112, 12


def measure_avatars(
    data: Path, split: str, anatomy: Anatomy, stage: Stage
) -> dict[str, Measures]:
    """Let the teachers measure each avatar of a split."""

    def measure_all(rng: np.random.Generator) -> dict[str, Measures]:
        teachers, paths = Teachers(data / "models"), list_avatars(data, split)
        return {path.stem: measure(path, teachers, anatomy, rng) for path in paths}

    return stage(_name("measures", split), measure_all)


def avatar_tiles(
    data: Path, split: str, anatomy: Anatomy, stage: Stage, n_views: int
) -> Face:
    """Return tiles of a split's avatars. Their zero is that of the training split."""
    rest = rest_rotation(measure_avatars(data, "train", anatomy, stage))
    paths, measures = (
        list_avatars(data, split),
        measure_avatars(data, split, anatomy, stage),
    )
    return stage(
        _name("avatars", split),
        lambda rng: stack_faces(
            head_tiles(paths, measures, rest, anatomy, n_views, rng)
        ),
    )


def _name(stage: str, split: str) -> str:
    return stage if split == "train" else f"{stage}_{split}"


def make_material(
    data: Path,
    photos: list[Photo],
    scenes: list[Scene],
    anatomy: Anatomy,
    stage: Stage,
    scaled: Callable[[int], int],
) -> Material:
    """Return the tiles to train on."""
    paths = list_avatars(data, "train")
    portraits = [photo for photo in photos if photo.is_portrait]
    others = [photo for photo in photos if not photo.is_portrait]
    return Material(
        anatomy,
        stage(
            "portraits", lambda _: stack_faces(photo_tiles(data, portraits, anatomy))
        ),
        stage("in_scenes", lambda _: stack_faces(photo_tiles(data, others, anatomy))),
        avatar_tiles(data, "train", anatomy, stage, scaled(_N_HEAD_VIEWS)),
        stage("bodies", lambda rng: body_tiles(paths, scaled(_N_BODY_VIEWS), rng)),
        stage(
            "backgrounds", lambda rng: backgrounds(scenes, scaled(_N_BACKGROUNDS), rng)
        ),
    )
