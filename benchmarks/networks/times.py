"""The time of the calls that users make."""

from collections.abc import Callable

import cv2
import numpy as np

from benchmarks.networks.data import aflw2000, faceless_scenes, wider100
from benchmarks.peers import Peer
from benchmarks.report import print_table
from benchmarks.timing import HEADER, in_turns, row
from skpose import HeadPoseEstimator

_N_TIMED = 100


def speed() -> None:
    data, peer, estimator = aflw2000(), Peer(), HeadPoseEstimator()
    step = len(data.images) // _N_TIMED
    images, boxes = data.images[::step].copy(), data.boxes[::step]
    frames = [cv2.resize(scene, (960, 540)) for scene in faceless_scenes()[:30]]
    crowds = wider100()[0][::3]

    def compare(
        task: str,
        n_items: int,
        ours: Callable[[], object],
        rival: str,
        theirs: Callable[[], object],
    ) -> list[str]:
        own, other = np.divide(in_turns(ours, theirs, rounds=5), n_items)
        return row(task, own, rival, other)

    rows = [
        compare(
            "predict, one 450x450 photo",
            len(images),
            lambda: [estimator.predict([image]) for image in images],
            f"{peer.name}, 160 pixels",
            lambda: [peer.predict([image]) for image in images],
        ),
        compare(
            "predict_faces, a given box",
            len(images),
            lambda: estimator.predict_faces(images, boxes[:, None]),
            "opentrack",
            lambda: list(map(peer.read, images, boxes, strict=True)),
        ),
        compare(
            "predict_faces, a WIDER FACE photo",
            len(crowds),
            lambda: estimator.predict_faces(crowds),
            f"{peer.name}, 2/3 size",
            lambda: peer.predict_faces(crowds, zoom=2 / 3),
        ),
        compare(
            "predict, an empty 960x540 frame",
            len(frames),
            lambda: estimator.predict(frames),
            "YuNet, 2/3 size",
            lambda: [peer.find(frame, 2 / 3) for frame in frames],
        ),
    ]
    print_table("Mean time on one core", HEADER, rows)
