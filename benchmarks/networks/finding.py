"""How many faces are found in crowds, in fruit, in turned photos and in videos."""

import numpy as np
from sklearn.utils import Bunch

from benchmarks.networks.data import overlap, wider100
from benchmarks.peers import Peer
from benchmarks.report import pair, print_table
from skpose import FaceDetector, HeadPoseEstimator
from skpose._utils._typing import Array
from skpose.angles import from_rotation, to_rotation
from skpose.datasets import load_images
from skpose.datasets._layout import data_folder
from skpose.metrics import rotation_errors
from skpose.video import PoseTracker, read_frames
from training.images import read_bgr

_MIN_OVERLAP, _MIN_HEIGHT = 0.3, 32
_N_PORTRAITS = 300


def _found_and_false(faces: Bunch, labels: list[Array]) -> list[str]:
    found, n_false = [], 0
    for index, boxes in enumerate(labels):
        matches = overlap(boxes, faces.boxes[faces.image_index == index]) > _MIN_OVERLAP
        found.extend(matches.any(axis=1)[boxes[:, 3] >= _MIN_HEIGHT])
        n_false += (~matches.any(axis=0)).sum()
    return [f"{100 * np.mean(found):.1f}", f"{n_false / len(labels):.2f}"]


def crowds() -> None:
    photos, labels = wider100()
    methods = {
        "skpose": FaceDetector().detect(photos),
        "skpose, threshold=0.2": FaceDetector(threshold=0.2).detect(photos),
        "YuNet, threshold 0.8": Peer(0.8).predict_faces(photos, zoom=1),
        "YuNet, threshold 0.7": Peer(0.7).predict_faces(photos, zoom=1),
    }
    n_faces = sum((boxes[:, 3] >= _MIN_HEIGHT).sum() for boxes in labels)
    print_table(
        f"The {n_faces} faces of {_MIN_HEIGHT} pixels or more in 100 WIDER FACE photos",
        ["method", "found %", "false faces a photo"],
        [[name, *_found_and_false(faces, labels)] for name, faces in methods.items()],
    )


def fruit() -> None:
    photos = [read_bgr(p) for p in sorted(data_folder("fruit", None).glob("*.jp*g"))]
    n_false = len(FaceDetector().detect(photos).scores)
    print(f"{n_false} false faces in {len(photos)} photos of fruit\n")


def turned() -> None:
    paths = sorted((data_folder("fairface", None) / "val").iterdir())[:_N_PORTRAITS]
    sets = {
        "FairFace's validation portraits": load_images(paths).images,
        "AFLW2000": load_images(
            sorted(data_folder("aflw2000", None).glob("*.jpg"))[:_N_PORTRAITS]
        ).images,
    }
    rows, estimator = [], HeadPoseEstimator()
    for name, photos in sets.items():
        upright, shares = estimator.predict(photos), []
        is_found = np.isfinite(upright[:, 0])
        for quarters in (1, 2, 3):
            angles = estimator.predict(np.rot90(photos[is_found], -quarters, (1, 2)))
            expected = to_rotation([0, 0, 90 * quarters]) @ to_rotation(
                upright[is_found]
            )
            shares.append(
                np.mean(rotation_errors(from_rotation(expected), angles) < 15)
            )
        rows.append([name, is_found.sum(), pair(100 * np.array(shares))])
    print_table(
        "Portraits turned by 90 / 180 / 270 degrees",
        ["photos", "found upright", "within 15 degrees of that answer, turned, %"],
        rows,
    )


def clips() -> None:
    paths = sorted(data_folder("clips", None).iterdir())
    paths += [
        data_folder("faults", None) / n for n in ("sleeve.mkv", "facing_away.mp4")
    ]
    peer, rows = Peer(), []
    for path in paths:
        tracker, is_real, yaws = PoseTracker(), {}, []
        for frame, time in read_frames(path):
            faces = tracker.update(frame, time)
            yaws.extend(np.abs(faces.angles[:, 0]))
            if not all(is_real.get(track) for track in faces.track):
                seen = (
                    overlap(faces.boxes, peer.find(frame, zoom=1)[:, :4]) > _MIN_OVERLAP
                )
                for track, matches in zip(faces.track, seen, strict=True):
                    is_real[track] = is_real.get(track) or matches.any()
        n_false = len(is_real) - sum(is_real.values())
        n_away = np.sum(np.array(yaws) > 90)
        rows.append([path.name, len(is_real), n_false, len(yaws), n_away])
    print_table(
        "Tracks in real videos. One is false if YuNet never sees a face in it",
        ["video", "tracks", "false", "rows", "rows with a yaw beyond 90"],
        rows,
    )
