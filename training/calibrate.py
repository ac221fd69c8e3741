"""Choose the thresholds and the width of the intervals, on validation images."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from skpose._networks._faces import Face
from skpose._networks._intervals import angles_of, expected_errors
from skpose._networks._reader import Reader, averted_share
from skpose._networks._runtime import Network
from skpose._networks._search import (
    DEFAULT_MIN_SIZE,
    N_LEVELS,
    Cascade,
    Thresholds,
    levels,
    shrunk_copies,
)
from skpose._networks._shipped import reader_of
from skpose._utils._typing import Array
from skpose._windows import to_grey
from skpose.angles import from_rotation
from skpose.metrics import angle_errors
from training.anatomy import Anatomy
from training.augment import blend
from training.images import read_bgr
from training.label import Photo
from training.material import Stage, avatar_tiles, measure_avatars
from training.sampling import Material
from training.tiles import FACE, Scene, read_scenes

# The shape of the decision, which was chosen on 100 WIDER FACE photos. Its two bars are
# set lower here than any that can be chosen below.
_LOWEST = Thresholds(
    proposal=-2.0,
    weights=(0.6, 0.9, 0.6),
    offset=1.0,
    turned=-4.0,
    hoped_pose_logit=4.0,
)
# Each false proposal costs a run of the checker.
_FALSE_PROPOSALS_PER_SCENE = 56
_FALSE_FACES_PER_SCENE = 0.025
# The share of random places that may pass for the back of a head.
_FALSE_BACKS, _PLACES_PER_SCENE = 0.01, 12
_COVERAGE = 0.9
_N_AVATAR_VIEWS = 60


def calibrate(
    weights: Path,
    data: Path,
    photos: list[Photo],
    material: Material,
    stage: Stage,
    scaled: Callable[[int], int],
) -> dict[str, Any]:
    """Return the contents of ``calibration.json``."""
    proposals, checker, pose = (
        Network((weights / f"{name}.onnx").read_bytes())
        for name in ("proposals", "checker", "pose")
    )
    anatomy, reader = material.anatomy, reader_of(pose)
    scenes = read_scenes(data, photos, anatomy)
    averted_offset = -_averted_bar(reader, scenes)
    reader = reader._replace(averted_offset=averted_offset)
    cascade = Cascade(proposals, checker, reader, _LOWEST, _LOWEST)
    bars = _LOWEST._replace(proposal=_proposal_bar(cascade, scenes))
    offset = _LOWEST.offset - _face_bar(_with_bars(cascade, bars), scenes)
    cascade = _with_bars(cascade, bars._replace(offset=round(offset, 3)))

    avatars = avatar_tiles(data, "val", anatomy, stage, scaled(_N_AVATAR_VIEWS))
    tiles = zip(avatars.pixels, avatars.cover, material.backgrounds, strict=False)
    rendered = [
        reader.read(blend(pixels, behind, cover / np.float32(255)), FACE)
        for pixels, cover, behind in tiles
    ]
    real, truths, label_errors = _read_photos(reader, data, photos, anatomy)
    factors = [
        _interval_factors(*examples, label_errors)
        for examples in [(real, truths), (rendered, avatars.rotation[: len(rendered)])]
    ]
    # Two estimates: from the pupils in photos, and from avatars, which are life-size.
    sides = (
        anatomy.side_in_metres,
        np.mean(
            [
                own.side
                for own in measure_avatars(data, "train", anatomy, stage).values()
            ]
        ),
    )
    return {
        "large": cascade.large._asdict(),
        "small": cascade.small._asdict(),
        "averted_offset": averted_offset,
        "label_errors": label_errors.round(4).tolist(),
        "interval_factors": np.max(factors, axis=0).round(3).tolist(),
        "side_in_metres": round(float(np.mean(sides)), 4),
        "eyes": anatomy.eyes.round(4).tolist(),
    }


def _with_bars(cascade: Cascade, small: Thresholds) -> Cascade:
    """Set the thresholds of small faces, and those of large ones that follow from them.

    Large faces have few places, and the detail that the pose network needs. So more of
    them reach it, and its word counts most. This was chosen on the validation images.
    """
    large = small._replace(
        proposal=round(small.proposal - 1.2, 3),
        weights=(0.4, 0.5, 1.0),
        offset=round(small.offset - 0.3, 3),
        hoped_pose_logit=6.0,
    )
    return cascade._replace(large=large, small=small)


def _averted_bar(reader: Reader, scenes: list[Scene]) -> float:
    """Return the logit that false backs of heads pass at the chosen rate."""
    rng, logits = np.random.default_rng(0), []
    for scene in scenes * _PLACES_PER_SCENE:
        face = reader.read(scene.grey, scene.random_window((24, 250), rng))
        if scene.is_clear(face.window) and averted_share(face.matrix[2, 2]) == 1:
            logits.append(face.logit)
    return round(_passed_by(_FALSE_BACKS * _PLACES_PER_SCENE * len(scenes), logits), 3)


def _proposal_bar(cascade: Cascade, scenes: list[Scene]) -> float:
    """Return the logit that false proposals pass at the chosen rate."""
    logits = []
    for scene in scenes:
        copies = shrunk_copies(scene.grey)
        for level in levels(scene.grey.shape, N_LEVELS):
            logits += [
                logit - _LOWEST.proposal
                for logit, window in cascade.proposed(
                    scene.grey, copies, level, _LOWEST.proposal
                )
                if scene.is_clear(window)
            ]
    margin = _passed_by(_FALSE_PROPOSALS_PER_SCENE * len(scenes), logits)
    return round(_LOWEST.proposal + margin, 3)


def _face_bar(cascade: Cascade, scenes: list[Scene]) -> float:
    """Return the logit that false faces pass at the chosen rate."""
    logits = [
        face.logit
        for scene in scenes
        for face in cascade.search(scene.grey, DEFAULT_MIN_SIZE, 0)
        if scene.is_clear(face.window)
    ]
    return _passed_by(_FALSE_FACES_PER_SCENE * len(scenes), logits)


def _passed_by(count: float, logits: list[float]) -> float:
    """Return the threshold, 0 or more, that leaves ``count`` of the logits above it."""
    return sorted([*logits, 0.0], reverse=True)[min(round(count), len(logits))]


def _read_photos(
    reader: Reader, data: Path, photos: list[Photo], anatomy: Anatomy
) -> tuple[list[Face], Array, Array]:
    """Return readings, a draw of each true rotation, and the labels' least error.

    The error against the labels alone would be too small, since the network has learnt
    its teacher's mistakes. So each label is moved, either way, by its difference from
    Face Mesh. All of it counts, as the two also share mistakes that it cannot show.
    """
    faces, labels = [], []
    for photo in photos:
        grey = to_grey(read_bgr(data / photo.name))
        for label in photo.taught[np.isfinite(photo.taught["mesh_rotation"][:, 0, 0])]:
            faces.append(reader.read(grey, anatomy.window(label)))
            labels.append((label["rotation"], label["mesh_rotation"]))
    first, second = map(Rotation.from_matrix, np.swapaxes(labels, 0, 1))
    gaps = (first.inv() * second).as_rotvec()
    # Their zeros differ by convention, which is no error.
    errors = gaps - np.median(gaps, axis=0)
    errors[::2] *= -1
    doubts = np.array([face.log_errors.sum() for face in faces])
    least = np.abs(errors[doubts <= np.quantile(doubts, 0.25)]).mean(axis=0)
    return faces, (first * Rotation.from_rotvec(errors)).as_matrix(), least


def _interval_factors(faces: list[Face], truths: Array, label_errors: Array) -> Array:
    """Return the multiples of the expected errors that cover the true angles."""
    angles = angles_of(faces)
    errors = angle_errors(from_rotation(truths), angles)
    expected = expected_errors(faces, angles, label_errors)
    return np.quantile(errors / expected, _COVERAGE, axis=0)
