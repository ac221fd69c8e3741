"""The recommended pipeline on people it has never seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.report import pair, print_table
from skpose import make_pose_pipeline
from skpose.datasets import fetch_pointing04
from skpose.head import crop_boxes
from skpose.metrics import exact_rate, mean_angle_error, snap_angles


def held_out(
    data: Any, tests: dict[str, NDArray], *, groups: bool = False, locate: bool = False
) -> list[list[str]]:
    """Fit in five folds; return a row for each version of the test images."""
    truth = data.angles
    angles = np.empty((len(tests), *truth.shape))
    bounds = np.empty((*angles.shape, 2))
    for fold in range(5):
        test = data.subjects % 5 == fold
        params = {"pose__groups": data.subjects[~test]} if groups else {}
        model = make_pose_pipeline(locate=locate, n_jobs=-1)
        model.fit(data.images[~test], truth[~test], **params)
        for index, X in enumerate(tests.values()):
            angles[index, test], bounds[index, test] = model.predict(
                X[test], return_interval=True
            )
    covered = (bounds[..., 0] <= truth) & (truth <= bounds[..., 1])
    return [
        [
            name,
            pair(mean_angle_error(truth, snap_angles(angles[index], truth)), 2),
            pair(100 * exact_rate(truth, angles[index], grid=truth)),
            pair(100 * covered[index].mean(axis=0)),
            pair(np.ptp(bounds[index], axis=2).mean(axis=0), 0),
        ]
        for index, name in enumerate(tests)
    ]


def pose() -> None:
    crops = fetch_pointing04(n_jobs=-1)
    rng, n = np.random.default_rng(0), len(crops.images)
    sides = 128 * rng.uniform(0.9, 1.1, (n, 1))
    corners = 64 + 128 * rng.uniform(-0.05, 0.05, (n, 2)) - sides / 2
    moved = crop_boxes(crops.images, np.hstack([corners, sides, sides]))
    rows = held_out(crops, {"default crops": crops.images, "test crops moved": moved})
    rows += held_out(crops, {"default crops, with groups": crops.images}, groups=True)
    tight = fetch_pointing04(size=(100, 100), scale=1.1, n_jobs=-1)
    rows += held_out(tight, {"tight 100x100 crops": tight.images})
    frames = fetch_pointing04(crop=False, n_jobs=-1)
    rows += held_out(frames, {"whole frames, locate=True": frames.images}, locate=True)
    print_table(
        "Pointing'04, five folds by subject % 5, snapped to its grid; yaw / pitch.",
        ["images", "error", "exact %", "90 % interval covers", "its width"],
        rows,
    )
