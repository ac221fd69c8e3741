"""The accuracy of angles, intervals and landmarks on photos."""

import numpy as np
from scipy.io import loadmat

from benchmarks.networks import spoil
from benchmarks.networks.data import aflw2000, faceless_scenes, labelled_faces
from benchmarks.peers import Peer, angles_of
from benchmarks.report import pair, print_table
from skpose import FaceDetector, HeadPoseEstimator
from skpose._utils._typing import Array
from skpose.angles import convert
from skpose.datasets import fetch_pointing04
from skpose.metrics import mean_angle_error, mean_rotation_error

# opentrack's network gets whichever of these crops suits the landmarks' boxes best.
_PEER_SCALES = (1.1, 1.2, 1.3)
# Of AFLW2000's 68 points, those whose means are skpose's five landmarks.
_LANDMARKS = [slice(36, 42), slice(42, 48), [30], [48], [54]]


def _errors(truth: Array, angles: Array) -> str:
    errors = mean_angle_error(truth, angles)
    return f"{pair(errors, 2)} ({errors.mean():.2f})"


def boxes() -> None:
    data, peer = aflw2000(), Peer()
    faces = HeadPoseEstimator().predict_faces(data.images, data.boxes[:, None])
    pairs = list(zip(data.images, data.boxes, strict=True))
    tries = [angles_of([peer.read(*p, scale) for p in pairs]) for scale in _PEER_SCALES]
    best = min(tries, key=lambda angles: mean_rotation_error(data.truth, angles))
    print_table(
        f"AFLW2000 from its landmarks' boxes, all {len(data.images)} photos",
        ["method", "published order (mean)", "skpose's order (mean)", "rotation"],
        [
            [
                name,
                _errors(data.published, convert(angles, "skpose", "300w-lp")),
                _errors(data.truth, angles),
                f"{mean_rotation_error(data.truth, angles):.2f}",
            ]
            for name, angles in [
                ("skpose", faces.angles),
                ("opentrack", best),
            ]
        ],
    )
    low, high = np.moveaxis(faces.bounds, -1, 0)
    covered, errors = (
        (low <= data.truth) & (data.truth <= high),
        faces.angles - data.truth,
    )
    order = np.argsort((high - low).sum(axis=1))
    print_table(
        "Their 90 % intervals",
        ["faces", "covered %", "median width", "mean width", "error"],
        [
            [
                name,
                pair(100 * covered[rows].mean(axis=0)),
                pair(np.median((high - low)[rows], axis=0)),
                pair((high - low)[rows].mean(axis=0)),
                pair(np.abs(errors[rows]).mean(axis=0)),
            ]
            for name, rows in [
                ("all", order),
                ("narrowest fifth", order[: len(order) // 5]),
                ("widest fifth", order[-len(order) // 5 :]),
            ]
        ],
    )


def photos() -> None:
    data, peer, scenes = aflw2000(), Peer(), faceless_scenes()
    answers = {
        "skpose": (
            labelled_faces(HeadPoseEstimator().predict_faces(data.images), data.boxes),
            len(FaceDetector().detect(scenes).scores),
        ),
        peer.name: (
            labelled_faces(peer.predict_faces(data.images), data.boxes),
            sum(len(peer.find(scene)) for scene in scenes),
        ),
    }
    is_turned, rows = np.abs(data.published[:, 0]) > 60, []
    shared = np.all([np.isfinite(angles[:, 0]) for angles, _ in answers.values()], 0)
    for name, (angles, n_false) in answers.items():
        is_found = np.isfinite(angles[:, 0])
        rows.append(
            [
                name,
                f"{100 * is_found.mean():.1f}",
                f"{100 * is_found[is_turned].mean():.1f}",
                pair(mean_angle_error(data.truth[shared], angles[shared]), 2),
                f"{n_false / len(scenes):.3f}",
            ]
        )
    print_table(
        f"Whole AFLW2000 photos, with the error on the {shared.sum()} that both find; "
        f"{len(scenes)} faceless scenes",
        ["method", "found %", "beyond 60", "error", "false faces a scene"],
        rows,
    )
    largest = HeadPoseEstimator().predict(data.images)
    print(f"predict, all photos, NaN as 90: {_errors(data.truth, largest)}\n")


def landmarks() -> None:
    data = aflw2000()
    mild = (np.abs(data.published[:, :2]) <= 45).all(axis=1)
    images, labelled = data.images[mild], data.boxes[mild]
    points = [
        loadmat(name[:-3] + "mat")["pt3d_68"][:2].T for name in data.filenames[mild]
    ]
    truth = np.array(
        [[own[part].mean(axis=0) for part in _LANDMARKS] for own in points]
    )
    misses = {
        name: np.linalg.norm(
            labelled_faces(method.predict_faces(images), labelled, "landmarks") - truth,
            axis=2,
        )
        / np.sqrt(labelled[:, 2:].prod(axis=1, keepdims=True))
        for name, method in [("skpose", HeadPoseEstimator()), ("YuNet", Peer())]
    }
    shared = np.isfinite(sum(misses.values())[:, 0])
    print_table(
        f"The {shared.sum()} AFLW2000 faces within 45 degrees that both find",
        ["method", "mean error, % of the box's side", "eyes / nose / mouth"],
        [
            [
                name,
                f"{100 * own[shared].mean():.2f}",
                pair(100 * own[shared, part].mean() for part in np.s_[:2, 2, 3:]),
            ]
            for name, own in misses.items()
        ],
    )


def pointing04() -> None:
    data, peer, rows = fetch_pointing04(crop=False), Peer(), []
    for name, method in [
        ("skpose", HeadPoseEstimator()),
        (peer.name, peer),
    ]:
        angles = method.predict(data.images)
        is_found = np.isfinite(angles[:, 0])
        mild = is_found & (np.abs(data.angles) <= (60, 30)).all(axis=1)
        rows.append(
            [
                name,
                f"{100 * is_found.mean():.1f}",
                pair(mean_angle_error(data.angles[is_found], angles[is_found])),
                pair(mean_angle_error(data.angles, angles)),
                pair(mean_angle_error(data.angles[mild], angles[mild])),
            ]
        )
    header = [
        "method",
        "found %",
        "error on those",
        "on all, NaN as 90",
        "within 60 / 30",
    ]
    print_table(f"All {len(data.images)} whole Pointing'04 frames", header, rows)


def limits() -> None:
    data, rows = aflw2000(), []
    chosen = slice(None, None, 4)
    for name, change in spoil.CHANGES.items():
        rng = np.random.default_rng(0)
        pairs = zip(data.images[chosen], data.boxes[chosen], strict=True)
        images, labelled = zip(*(change(*p, rng) for p in pairs), strict=True)
        faces = HeadPoseEstimator().predict_faces(images)
        angles = labelled_faces(faces, np.array(labelled))
        is_found = np.isfinite(angles[:, 0])
        errors = np.abs(angles - data.truth[chosen])[is_found]
        error = pair(errors.mean(axis=0)) if is_found.any() else "n/a"
        rows.append([name, f"{100 * is_found.mean():.0f}", error])
    title = "Every fourth AFLW2000 photo, changed by simulation"
    print_table(title, ["change", "found %", "error on those"], rows)
