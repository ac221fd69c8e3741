"""The ellipsoid paper's tables and figures, and harder cases."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.hard_cases import make_hard_cases
from benchmarks.report import print_table
from skpose import EllipsoidYawEstimator
from skpose.datasets import fetch_pointing04, load_facepix, make_heads
from skpose.head._criteria import CRITERIA
from skpose.metrics import snap_angles

PAPER = {
    "step": 1,
    "locate": "grabcut",
    "grabcut_size": None,
    "head_width": 160,
    "min_neighbors": 1,
}
TABLE_2 = {"hye1": "6.96, 63.8 %", "hye2": "7.15, 59.1 %"}
CLASSES = range(-45, 46, 15)


def predict(X: NDArray, **params: object) -> NDArray:
    return EllipsoidYawEstimator(n_jobs=-1).set_params(**params).fit(X).predict(X)


def snapped(yaw: NDArray, truth: NDArray) -> str:
    errors = np.abs(snap_angles(np.nan_to_num(yaw), CLASSES) - truth)
    return f"{errors.mean():.2f}, {100 * np.mean(errors == 0):.1f} %"


def statistics(yaw: NDArray, truth: NDArray) -> list[str]:
    errors = np.nan_to_num(yaw) - truth
    return [
        f"{v:.2f}"
        for v in (np.abs(errors).mean(), np.sqrt(np.mean(errors**2)), errors.std())
    ]


def level_frames() -> list[tuple[NDArray, NDArray]]:
    data = fetch_pointing04(crop=False, n_jobs=-1)
    level = (data.angles[:, 1] == 0) & (np.abs(data.angles[:, 0]) <= 45)
    series = (level & (data.series == number) for number in (1, 2))
    return [(data.images[kept], data.angles[kept, 0]) for kept in series]


def ellipsoid() -> None:
    series = level_frames()
    print_table(
        "Pointing'04, pitch 0, yaw within 45: error and exact rate after snapping to\n"
        "the paper's 7 classes, NaN as 0. Default settings but for the criterion.",
        ["criterion", "series 1", "series 2"],
        [
            [name, *(snapped(predict(X, criterion=name), y) for X, y in series)]
            for name in CRITERIA
        ],
    )
    X, y = series[0]
    print_table(
        "The step-factor curve (Figure 10), on series 1, unsnapped.",
        ["step", "MAE", "RMSE", "STD"],
        [
            [step, *statistics(predict(X, step=step), y)]
            for step in (1, 2, 4, 6, 9, 15, 30)
        ],
    )

    data = fetch_pointing04(crop=False, n_jobs=-1)
    kept = np.flatnonzero((np.abs(data.angles) <= (45, 30)).all(axis=1))[::2]
    hard, y = (
        make_hard_cases(data.images[kept], data.boxes[kept])[0],
        data.angles[kept, 0],
    )
    rows = []
    for name, X in (
        ("as they are", data.images[kept]),
        ("composites", hard),
        ("grey composites", hard.mean(axis=3, dtype=np.float32)),
    ):
        errors = np.abs(predict(X) - y)
        rows.append(
            [
                name,
                f"{100 * np.isfinite(errors).mean():.0f}",
                f"{np.nanmean(errors):.1f}",
            ]
        )
    print_table(
        f"{len(kept)} frames with yaw within 45 and pitch within 30, unsnapped.\n"
        "Composites are moved, scaled, rolled by up to 30, relit and put on clutter.",
        ["frames", "answered %", "error of answers"],
        rows,
    )

    kept = (np.abs(data.angles) <= 30).all(axis=1)
    X, pitch = data.images[kept], data.angles[kept, 1]
    estimate = EllipsoidYawEstimator(n_jobs=-1).fit(X).predict_pitch(X)
    print(
        f"Pitch within 30: error {statistics(estimate, pitch)[0]}; "
        f"answering 0 gives {np.abs(pitch).mean():.2f}.\n"
    )


def ellipsoid_paper() -> None:
    X, y = level_frames()[0]
    sweep = EllipsoidYawEstimator(n_jobs=-1).set_params(**PAPER).fit(X).sweep(X)
    rows = []
    for name, criterion in CRITERIA.items():
        yaw = np.array(
            [criterion(counts, sweep.view_angles) for counts in sweep.detections]
        )
        rows.append([name, snapped(yaw, y), TABLE_2.get(name, "n/a")])
    print_table(
        "Series 1 with the paper's own settings.",
        ["criterion", "ours", "Table 2"],
        rows,
    )


def ellipsoid_facepix() -> None:
    try:
        data, title = load_facepix(n_jobs=-1), "FacePix (the paper: HYE1 5.2, HYE2 4.8)"
    except FileNotFoundError:
        poses = [(yaw, 0) for yaw in range(-45, 46)]
        data = make_heads(10, poses=poses, size=(128, 128), color=True, random_state=0)
        title = "Rendered heads (synthetic; FacePix is absent)"
    kept = np.abs(data.angles[:, 0]) <= 45
    X, truth, people = data.images[kept], data.angles[kept, 0], data.subjects[kept]
    yaw = predict(X)
    rows = [["all", *statistics(yaw, truth)]]
    rows += [
        [f"all, {c}", *statistics(predict(X, criterion=c, step=3), truth)]
        for c in TABLE_2
    ]
    for label, keys in (("yaw near", snap_angles(truth, CLASSES)), ("person", people)):
        rows += [
            [f"{label} {key:g}", *statistics(yaw[keys == key], truth[keys == key])]
            for key in np.unique(keys)
        ]
    print_table(
        f"{title}, yaw within 45 by single degrees.",
        ["images", "MAE", "RMSE", "STD"],
        rows,
    )
