"""Rotations over the whole sphere, and positions, given the camera."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.networks.data import aflw2000, faceless_scenes, labelled_faces
from benchmarks.peers import Peer
from benchmarks.report import pair, print_table
from skpose import Camera, HeadPoseEstimator
from skpose._utils._typing import Array
from skpose.angles import from_rotation, to_rotation
from skpose.datasets import fetch_pointing04
from skpose.datasets._layout import data_folder
from skpose.metrics import rotation_errors
from tests.scenes import seen_off_axis
from training.augment import blend
from training.avatars.figure import Figure, apply
from training.avatars.shots import list_avatars, look_at, random_view
from training.avatars.studio import shared_studio

_FRAME, _CAMERA = (720, 1280), Camera(70)
_VIEWS_PER_AVATAR = 16
# The pose teacher's mean reading of the training avatars at rest, which is where the
# photos' labels have their zero. Then the surface of the eyes from their centres, and
# the middle of the head, in metres.
_REST = to_rotation([0, -3.0])
_TO_EYES, _TO_MIDDLE = np.array([0, 0, -0.011]), np.array([0, 0.02, 0.04])
_BOX = np.array([0.15, 0.19])
# A view is left out if arms and shoulders take more than this share of the box.
_MAX_HIDDEN = 0.3


def _avatar_frames(rng: np.random.Generator) -> Iterator[tuple[Array, ...]]:
    """Yield frames with a head's box, angles, position and yaw to the line of sight."""
    studio, scenes = shared_studio(), faceless_scenes()
    matrix = _CAMERA.matrix_for(_FRAME)
    for path in list_avatars(data_folder("avatars", None).parent, "test"):
        figure = Figure(path)
        studio.dress(figure)
        for _ in range(_VIEWS_PER_AVATAR):
            posture = figure.posture(rng)
            studio.pose(posture)
            eyes, middle = apply(
                posture.head, figure.eyes + np.array([_TO_EYES, _TO_MIDDLE])
            )
            head = posture.head[:3, :3] @ _REST
            view, turn = random_view(head, rng), np.eye(4)
            turn[:3, :3] = to_rotation(rng.uniform(-1, 1, 3) * (22, 9, 15))
            camera = turn @ look_at(eyes, view, rng.uniform(0.5, 3))
            bgr, cover, shown = studio.draw(camera, matrix[0, 0], _FRAME, rng)
            x, y, depth = matrix @ apply(camera, middle)
            sides = matrix[0, 0] * _BOX / depth * rng.uniform(0.9, 1.1)
            corner = np.array([x, y]) / depth + sides * rng.normal(-0.5, 0.05, 2)
            left, top, width, height = np.r_[corner, sides].clip(0).astype(int)
            hidden = (cover - shown)[top : top + height, left : left + width]
            if hidden.mean() / 255 < _MAX_HIDDEN:
                scene = cv2.resize(scenes[rng.integers(len(scenes))], _FRAME[::-1])
                rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
                yield (
                    blend(rgb, scene, cover / np.float32(255)),
                    np.r_[corner, sides],
                    from_rotation(camera[:3, :3] @ head),
                    apply(camera, eyes),
                    from_rotation(view @ head)[0],
                )


def _relative_misses(truth: Array, positions: Array) -> Array:
    return (
        100 * np.linalg.norm(positions - truth, axis=1) / np.linalg.norm(truth, axis=1)
    )


def avatars() -> None:
    columns = zip(*_avatar_frames(np.random.default_rng(0)), strict=True)
    frames, boxes, angles, positions, yaws = map(np.array, columns)
    faces = HeadPoseEstimator(camera=_CAMERA).predict_faces(frames, boxes[:, None])
    errors = rotation_errors(angles, faces.angles)
    misses = _relative_misses(positions, faces.positions)
    print_table(
        "Six held-out avatars at 0.5 to 3 m, from their boxes (synthetic)",
        ["side", "views", "rotation: mean / median", "position, %: mean / median"],
        [
            [
                name,
                rows.sum(),
                *(pair([x[rows].mean(), np.median(x[rows])]) for x in (errors, misses)),
            ]
            for name, rows in [("front", abs(yaws) <= 90), ("back", abs(yaws) > 90)]
        ],
    )
    backs = abs(yaws) > 130
    searched = HeadPoseEstimator().predict_faces(frames[backs])
    found = np.abs(labelled_faces(searched, boxes[backs])[:, 0])
    print(
        f"Of {backs.sum()} heads turned beyond 130 degrees, a search finds "
        f"{np.isfinite(found).sum()}, and gives {(found < 90).sum()} a yaw within 90.\n"
    )


def off_axis() -> None:
    data, camera = aflw2000(), Camera(100)
    rng, errors = np.random.default_rng(0), []
    estimator = HeadPoseEstimator(camera=camera)
    for photo, box in zip(data.images[::8], data.boxes[::8], strict=True):
        around = rng.uniform(-0.5, 0.5) + rng.choice([0, np.pi])
        frames, turn = seen_off_axis(photo, box, camera, 35, around)
        faces = estimator.predict_faces(frames)
        if faces.image_index.tolist() == [0, 1]:
            expected = from_rotation(turn @ to_rotation(faces.angles[:1]))
            errors.append(
                [
                    rotation_errors(expected, faces.angles[1:]),
                    _relative_misses(faces.positions[:1] @ turn.T, faces.positions[1:]),
                ]
            )
    rotation, position = np.median(errors, axis=0).ravel()
    print(
        f"{len(errors)} AFLW2000 photos with one face, 35 degrees off the axis of a "
        f"100-degree camera, against themselves on it. Medians: {rotation:.2f} degrees "
        f"of rotation and {position:.2f} % of position.\n"
    )


def distance() -> None:
    data = fetch_pointing04(crop=False)
    mild = (np.abs(data.angles) <= (60, 30)).all(axis=1)
    frames, sittings = data.images[mild], (2 * data.subjects + data.series)[mild]
    ours = HeadPoseEstimator(camera=Camera(30)).predict_faces(frames)
    ours.distances = np.linalg.norm(ours.positions, axis=1)
    theirs = Peer().predict_faces(frames)
    theirs.distances = 1 / theirs.sizes
    rows = []
    for name, faces in [("skpose", ours), (Peer.name, theirs)]:
        index, largest = np.unique(faces.image_index, return_index=True)
        distances, owners = faces.distances[largest], sittings[index]
        groups = [distances[owners == owner] for owner in np.unique(owners)]
        rows.append(
            [name, f"{100 * np.mean([g.std() / g.mean() for g in groups]):.1f}"]
        )
    print_table(
        "One sitting's distances over Pointing'04's poses within 60 / 30",
        ["method", "standard deviation, %"],
        rows,
    )
