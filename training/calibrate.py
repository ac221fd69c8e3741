"""Choose the thresholds and the width of the intervals, on validation images."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from skpose._finding._faces import Face
from skpose._finding._intervals import angles_of, expected_errors
from skpose._finding._pyramid import DEFAULT_MIN_SIZE, Pyramid
from skpose._finding._reader import Reader, averted_share
from skpose._finding._runtime import Network
from skpose._finding._search import Finder
from skpose._utils._typing import Array
from skpose.angles import from_rotation
from skpose.metrics import angle_errors
from training.anatomy import Anatomy
from training.augment import blend
from training.images import read_bgr
from training.label import Photo
from training.material import Stage, avatar_tiles, measure_avatars
from training.sampling import Material
from training.tiles import FACE, Scene, grey_tiles, read_scenes
from training.windows import GLARE, WINDOW_MARGIN, WINDOW_PIXELS

_READING = {
    "pixels": WINDOW_PIXELS,
    "margin": WINDOW_MARGIN,
    "glare": GLARE,
    # A little more than the deviations of the windows that the network mostly sees.
    "tolerances": (0.05, 0.075, 0.14),
    "guesses": [
        (1, 0, 0),
        *((zoom, 0, 1.5) for zoom in (0.55, 1.6, 0.35)),
        *((1, quarters * math.pi / 2, 2.5) for quarters in (2, 1, -1)),
    ],
}
_QUICK_STRICTNESS = 0.5
# The shape of the decision, which was chosen on the validation images and on 100 WIDER
# FACE photos. Its bar is lower here than any that can be chosen below.
_LOWEST = {
    "bar": -1.2,
    "weights": (2.0, 0.55),
    "offset": 0,
    "coarse_bonus": 0.25,
    "turned_handicap": 0.8,
}
# Each false place costs a run of the pose network.
_FALSE_PLACES_PER_SCENE = 4.5
_FALSE_FACES_PER_SCENE = 0.03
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
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the name and the contents of each network's file of constants."""
    finder, pose = (
        Network((weights / f"{name}.onnx").read_bytes()) for name in ("finder", "pose")
    )
    anatomy = material.anatomy
    scenes = read_scenes(data, photos, anatomy)
    averted_bar = _averted_bar(Reader(pose, **_READING), scenes)
    reading = _READING | {"averted_offset": -averted_bar}
    reader = Reader(pose, **reading)

    finding = _LOWEST | {"bar": _place_bar(Finder(finder, reader, **_LOWEST), scenes)}
    face_bar = _face_bar(Finder(finder, reader, **finding), scenes)
    yield "finder.json", finding | {"offset": -face_bar}

    avatars = avatar_tiles(data, "val", anatomy, stage, scaled(_N_AVATAR_VIEWS))
    heads = grey_tiles(avatars.pixels)
    tiles = zip(heads, avatars.cover, material.backgrounds, strict=False)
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
    yield (
        "pose.json",
        {
            "reading": reading,
            "quick_strictness": _QUICK_STRICTNESS,
            "label_errors": label_errors.round(4).tolist(),
            "interval_factors": np.max(factors, axis=0).round(3).tolist(),
            "side_in_metres": round(float(np.mean(sides)), 4),
            "eyes": anatomy.eyes.round(4).tolist(),
        },
    )


def _averted_bar(reader: Reader, scenes: list[Scene]) -> float:
    """Return the logit that false backs of heads pass at the chosen rate, or 0."""
    rng, logits = np.random.default_rng(0), []
    for scene in scenes * _PLACES_PER_SCENE:
        face = reader.read(scene.copies[0], scene.random_window((24, 250), rng))
        if scene.is_clear(face.window) and averted_share(face.matrix[2, 2]) == 1:
            logits.append(face.logit)
    count = _FALSE_BACKS * _PLACES_PER_SCENE * len(scenes)
    return _passed_by(count, [logit for logit in logits if logit > 0], 0)


def _place_bar(finder: Finder, scenes: list[Scene]) -> float:
    """Return the bar that false places pass at the chosen rate."""
    logits = []
    for scene in scenes:
        pyramid = Pyramid(scene.copies[0], DEFAULT_MIN_SIZE)
        logits += [
            place.logit
            for sheet in pyramid.sheets()
            for place in finder.places(pyramid, sheet)
            if scene.is_clear(place.window)
        ]
    return _passed_by(_FALSE_PLACES_PER_SCENE * len(scenes), logits, finder.bar)


def _face_bar(finder: Finder, scenes: list[Scene]) -> float:
    """Return the logit that false faces pass at the chosen rate."""
    logits = [
        face.logit
        for scene in scenes
        for face in finder.search(scene.copies[0], DEFAULT_MIN_SIZE, -math.inf)
        if scene.is_clear(face.window)
    ]
    return _passed_by(_FALSE_FACES_PER_SCENE * len(scenes), logits, 0)


def _passed_by(count: float, logits: list[float], default: float) -> float:
    """Return the threshold that leaves ``count`` logits above it, if there are more."""
    if len(logits) <= count:
        return default
    best_first = sorted(logits, reverse=True)
    return round(float(np.interp(count, range(len(logits)), best_first)), 3)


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
        bgr = read_bgr(data / photo.name)
        for label in photo.taught[np.isfinite(photo.taught["mesh_rotation"][:, 0, 0])]:
            faces.append(reader.read(bgr, anatomy.window(label)))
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
