"""Tiles of avatars from every side, with exact labels."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from skpose._finding._pose import tilt_of
from skpose._utils._typing import Array
from skpose._windows import Window
from skpose.angles import from_rotation, to_rotation
from training.anatomy import Anatomy, triangulate
from training.avatars.figure import Figure, apply
from training.avatars.studio import shared_studio
from training.label import Teachers
from training.tiles import FACE, TILE_PIXELS, Face

# The yaws and pitches from which the teachers measure an avatar.
_SURVEY = [(yaw, pitch) for yaw in (-30, 0, 30) for pitch in (-10, 10)]
_SURVEY_PIXELS, _SURVEY_FOCAL, _SURVEY_DISTANCE = 224, 1200.0, 2.0
_VIEWS_PER_POSTURE = 4
_WIG_SHARE = 0.3
_BACK_SHARE = 0.36
# A view is dropped if arms and shoulders take more than this share of the face.
_MAX_HIDDEN = 0.4
_FACE_ROWS = slice(round(FACE.y - 0.4 * FACE.side), round(FACE.y + 0.3 * FACE.side))
# Of every 14 people, two are held out for the report and one to calibrate on.
_SPLITS = {0: "test", 7: "test", 3: "val"}


class Measures(NamedTuple):
    """What the teachers see in an avatar at rest."""

    eyes: Array  # the point between them
    side: float  # of its window, in metres
    vertices: Array  # (5,): those at the landmarks
    pitch: float  # in degrees


def list_avatars(data: Path, split: str) -> list[Path]:
    """Return the files of a split. All of a person's outfits are in the same one."""
    paths = sorted((data / "avatars").rglob("*.glb"))
    people = [path.stem.rpartition("_")[0] for path in paths]
    numbers = np.unique(people, return_inverse=True)[1]
    return [
        path
        for path, number in zip(paths, numbers, strict=True)
        if _SPLITS.get(number % 14, "train") == split
    ]


def look_at(target: Array, rotation: Array, distance: float) -> Array:
    """Return the 4 x 4 matrix to a camera that has ``target`` on its axis."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, (0, 0, distance) - rotation @ target
    return matrix


def measure(
    path: Path,
    teachers: Teachers,
    anatomy: Anatomy,
    rng: np.random.Generator,
) -> Measures:
    """Ask the teachers, so that an avatar's labels mean what a photo's do."""
    figure, rotations, labels = Figure(path), to_rotation(_SURVEY), []
    studio = shared_studio()
    studio.dress(figure)
    studio.pose(figure.posture(rng, liveliness=0))
    middle, metres = _SURVEY_PIXELS / 2, _SURVEY_DISTANCE / _SURVEY_FOCAL
    for rotation in rotations:
        camera = look_at(figure.eyes, rotation, _SURVEY_DISTANCE)
        bgr, cover, _ = studio.draw(camera, _SURVEY_FOCAL, (_SURVEY_PIXELS,) * 2, rng)
        bgr = np.where(cover[..., None], bgr, 128)
        labels.append(teachers.label_face(bgr, Window(middle, middle + 12, 140)))
    read = np.array(labels)
    is_read = np.isfinite(read["landmarks"][:, 0, 0])
    read, rotations = read[is_read], rotations[is_read]
    places = np.hstack([read["eyes"][:, None], read["landmarks"]])
    points = figure.eyes + triangulate(rotations, metres * (places - middle))
    distances = np.linalg.norm(figure.points - points[1:, None], axis=2)
    # An eyeball's vertices would roll with the gaze.
    vertices = np.where(figure.is_head, distances, np.inf).argmin(axis=1)
    offsets = from_rotation(rotations.transpose(0, 2, 1) @ read["rotation"])
    side = anatomy.side_per_size * metres * read["size"].mean()
    return Measures(points[0] * (0, 1, 1), side, vertices, offsets[:, 1].mean())


def rest_rotation(measures: dict[str, Measures]) -> Array:
    """Return the pose that the teacher sees in avatars at rest, on average."""
    return to_rotation([0, np.mean([own.pitch for own in measures.values()])])


def random_view(head: Array, rng: np.random.Generator) -> Array:
    """Return a camera's rotation, from any side, in which the head is upright."""
    yaw = rng.uniform(0, 110)
    if rng.uniform() < _BACK_SHARE:
        yaw = rng.uniform(100, 180)
    yaw = rng.choice([-1, 1]) * yaw - from_rotation(head)[0]
    elevation = rng.normal(6, 19)
    view = Rotation.from_euler("XY", [elevation, yaw], degrees=True).as_matrix()
    return to_rotation([0, 0, -np.degrees(tilt_of((view @ head).ravel()))]) @ view


def head_tiles(
    paths: list[Path],
    measures: dict[str, Measures],
    rest: Array,
    anatomy: Anatomy,
    n_views: int,
    rng: np.random.Generator,
) -> Iterator[Face]:
    """Yield about ``n_views`` tiles of each avatar."""
    studio = shared_studio()
    for path in paths:
        figure, own = Figure(path), measures[path.stem]
        studio.dress(figure)
        for view in range(n_views):
            if view % _VIEWS_PER_POSTURE == 0:
                posture = figure.posture(rng)
                studio.pose(posture, rng if rng.uniform() < _WIG_SHARE else None)
            head = posture.head[:3, :3] @ rest
            center = apply(posture.head, own.eyes) - own.side * head @ anatomy.eyes
            distance = np.exp(rng.uniform(np.log(0.45), np.log(4)))
            camera = look_at(center, random_view(head, rng), distance)
            focal = FACE.side * distance / own.side
            pixels, cover, shown = studio.draw(camera, focal, (TILE_PIXELS,) * 2, rng)
            hidden = (cover - shown)[_FACE_ROWS, _FACE_ROWS].mean() / 255
            if hidden > _MAX_HIDDEN:
                continue
            points = apply(camera, posture.points[own.vertices])
            landmarks = focal * points[:, :2] / points[:, 2:] / FACE.side
            yield Face(pixels, cover, camera[:3, :3] @ head, landmarks)


def body_tiles(paths: list[Path], n_views: int, rng: np.random.Generator) -> Array:
    """Return BGRA tiles of collars, sleeves and hands, which pass for faces."""
    studio, tiles = shared_studio(), []
    for path in paths:
        figure = Figure(path)
        studio.dress(figure)
        for _ in range(n_views):
            posture = figure.posture(rng)
            studio.pose(posture)
            side = rng.uniform(0.06, 0.2)
            points = posture.points[figure.triangles[:, 0]]
            turn = to_rotation(rng.normal(0, (70, 15, 10)))
            across = ((points - apply(posture.head, figure.eyes)) @ turn.T)[:, :2]
            # Far enough from the head, and half of the time just that far.
            gaps = np.linalg.norm(across, axis=1) - 0.1 - 0.8 * side
            target = rng.choice(points[(gaps > 0) & (gaps < rng.choice([0.1, 1]))])
            camera, focal = look_at(target, turn, 2), FACE.side * 2 / side
            bgr, cover, _ = studio.draw(camera, focal, (TILE_PIXELS,) * 2, rng)
            tiles.append(np.dstack([bgr, cover]))
    return np.array(tiles)
