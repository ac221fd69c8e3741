"""The ellipsoid paper's tables and figures, and harder cases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.hard_cases import make_hard_cases
from benchmarks.report import print_table
from benchmarks.studio import qmul_if_present
from skpose import EllipsoidYawEstimator, FaceDetector, papers
from skpose._ellipsoid._criteria import CRITERIA
from skpose.datasets import fetch_pointing04, load_aflw2000, load_facepix, make_heads
from skpose.metrics import snap_angles

# The paper's own figures: the mean absolute error, and the share of exact answers.
TABLE_1 = {"hye1": "5.2", "hye2": "4.8"}
TABLE_2 = {
    "HYE1": "6.96, 63.81 %",
    "HYE2": "7.15, 59.05 %",
    "Stiefelhagen 2004": "9.5, 52 %",
    "Gourier et al. 2007, human performance": "11.8, 40.7 %",
    "Gourier et al. 2007, associative memories": "10.1, 50.0 %",
    "Tu et al. 2007, high-order SVD": "12.9, 49.25 %",
    "Tu et al. 2007, PCA": "14.11, 55.20 %",
    "Tu et al. 2007, LEA": "15.88, 45.16 %",
    "Ji et al. 2011, regression": "8.6",
    "Narayanan et al. 2014, CE": "7.2",
    "Narayanan et al. 2014, center CE": "6.82",
    "Narayanan et al. 2014, boundary CE": "6.9",
}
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


def level_frames() -> list[tuple[NDArray, NDArray, NDArray]]:
    data = fetch_pointing04(crop=False, n_jobs=-1)
    level = (data.angles[:, 1] == 0) & (np.abs(data.angles[:, 0]) <= 45)
    series = (level & (data.series == number) for number in (1, 2))
    return [
        (data.images[kept], data.angles[kept, 0], data.subjects[kept])
        for kept in series
    ]


class BoxesAlone:
    """Gives skpose's boxes, but neither the tilt nor which faces are profiles.

    It moves and resizes them at random, with an SD of ``noise`` times their size.
    """

    def __init__(self, noise: float = 0.0) -> None:
        self.noise = noise

    def detect(self, X: Any) -> dict[str, NDArray]:
        found = FaceDetector().detect(X)
        corners, sizes = np.hsplit(found.boxes, 2)
        draws = np.random.default_rng(0).normal(0, self.noise, found.boxes.shape)
        moves, growth = np.hsplit(draws * np.tile(sizes, 2), 2)
        boxes = np.hstack([corners + moves - growth / 2, sizes + growth])
        return {
            "image_index": found.image_index,
            "boxes": boxes,
            "scores": found.scores,
        }


def answered(estimate: NDArray, truth: NDArray) -> list[str]:
    """Return the share that is answered, its error, and that of answering 0 there."""
    kept = np.isfinite(estimate)
    errors = np.abs([estimate[kept] - truth[kept], truth[kept]]).mean(axis=1)
    return [f"{100 * kept.mean():.0f}", *(f"{error:.1f}" for error in errors)]


def ellipsoid() -> None:
    settings: dict[str, dict[str, Any]] = {"default": {}}
    settings |= {name: {"criterion": name} for name in ("hye1", "hye2", "hybrid")}
    settings['locate="grabcut"'] = {"locate": "grabcut"}
    settings["from boxes alone"] = {"detector": BoxesAlone()}
    settings["those moved by 3 %"] = {"detector": BoxesAlone(0.03)}
    rows, series, qmul = [], level_frames(), qmul_if_present()
    for name, params in settings.items():
        rows.append([name])
        for X, y, _ in series:
            yaw = predict(X, **params)
            rows[-1] += [statistics(yaw, y)[0], snapped(yaw, y)]
        for data in qmul.values():
            kept = (np.abs(data.angles) <= (40, 0)).all(axis=1)
            yaw, y = predict(data.images[kept], **params), data.angles[kept, 0]
            slope = np.polyfit(y, np.nan_to_num(yaw), 1)[0]
            rows[-1] += [statistics(yaw, y)[0], f"{slope:.2f}"]
    print_table(
        "Pitch 0, yaw within 45, NaN as 0. Pointing'04: the error, and then error and\n"
        "exact rate after snapping to the paper's 7 classes. QMUL: error and slope.",
        ["settings", "series 1", "snapped", "series 2", "snapped"]
        + ["QMUL", "slope"] * len(qmul),
        rows,
    )


def ellipsoid_harder() -> None:
    data = fetch_pointing04(crop=False, n_jobs=-1)
    X, (yaw, pitch) = data.images, data.angles.T
    kept = np.flatnonzero((np.abs(data.angles) <= (45, 30)).all(axis=1))[::2]
    profile = (np.abs(yaw) >= 75) & (pitch == 0)
    cases = {
        "Pointing'04, pitch within 30": (X[kept], yaw[kept]),
        "its heads on clutter": (
            make_hard_cases(X[kept], data.boxes[kept])[0],
            yaw[kept],
        ),
        "Pointing'04, yaw of 75 or 90": (X[profile], yaw[profile]),
    }
    near = (np.abs(data.angles) <= 30).all(axis=1)
    pitch_cases = {"pitch: Pointing'04 within 30": (X[near], pitch[near])}
    try:
        photos = load_aflw2000(crop=False, n_jobs=-1)
        X, (yaw, pitch) = np.stack(photos.images), photos.angles.T
        near, profile = np.abs(yaw) <= 45, np.abs(yaw) > 75
        cases["AFLW2000, yaw within 45"] = X[near], yaw[near]
        cases["AFLW2000, yaw beyond 75"] = X[profile], yaw[profile]
        pitch_cases["pitch: AFLW2000, yaw within 45"] = X[near], pitch[near]
    except FileNotFoundError as error:
        print(f"Everyday photos need AFLW2000. {error}\n")
    model = EllipsoidYawEstimator(n_jobs=-1).fit(X[:1])
    print_table(
        "skpose's variant, unsnapped.",
        ["frames", "answered %", "error of answers", "of answering 0"],
        [[name, *answered(model.predict(X), y)] for name, (X, y) in cases.items()]
        + [
            [name, *answered(model.predict_pitch(X), y)]
            for name, (X, y) in pitch_cases.items()
        ],
    )


def ellipsoid_paper() -> None:
    X, y, people = level_frames()[0]
    sweep = papers.ellipsoid_estimator(n_jobs=-1).sweep(X)

    def estimate(criterion: str, step: int = 1) -> NDArray:
        # A coarser sweep sees just these of the views.
        kept = sweep.view_angles % step == 0
        angles = sweep.view_angles[kept]
        return np.array(
            [CRITERIA[criterion](own[kept], angles) for own in sweep.detections]
        )

    ours = {
        name.upper() if name in TABLE_1 else f"skpose's rule {name}": [
            statistics(estimate(name), y)[0],
            snapped(estimate(name), y),
        ]
        for name in CRITERIA
    }
    print_table(
        "papers.ellipsoid_estimator() on series 1, beside the paper's Table 2.",
        ["method", "error", "snapped", "the paper's figures"],
        [
            [name, *ours.get(name, ["n/a"] * 2), TABLE_2.get(name, "n/a")]
            for name in {**ours, **TABLE_2}
        ],
    )
    steps = range(1, 11)
    columns = [statistics(estimate("hye2", step), y) for step in steps]
    print_table(
        "Figure 10: HYE2 by the step between views, unsnapped.",
        ["step", *map(str, steps)],
        zip(["MAE", "RMSE", "STD"], *columns, strict=True),
    )
    is_exact = snap_angles(np.nan_to_num(estimate("hye1")), CLASSES) == y
    for figure, label, keys in [(11, "yaw", y), (12, "person", people)]:
        print_table(
            f"Figure {figure}: HYE1 by {label}.",
            [label, *(f"{key:g}" for key in np.unique(keys))],
            [
                [
                    "exact %",
                    *(
                        f"{100 * is_exact[keys == key].mean():.0f}"
                        for key in np.unique(keys)
                    ),
                ]
            ],
        )


def ellipsoid_facepix() -> None:
    try:
        data, title, reported = load_facepix(n_jobs=-1), "FacePix", TABLE_1
    except FileNotFoundError:
        poses = [(yaw, 0) for yaw in range(-45, 46)]
        data = make_heads(10, poses=poses, size=(128, 128), color=True, random_state=0)
        title, reported = "Rendered heads (synthetic; FacePix is absent)", {}
    kept = np.abs(data.angles[:, 0]) <= 45
    X, truth, people = data.images[kept], data.angles[kept, 0], data.subjects[kept]
    yaw = predict(X)
    rows = [["all", *statistics(yaw, truth)]]
    rows += [
        [f"all, {c}", *statistics(predict(X, criterion=c, step=3), truth)]
        for c in TABLE_1
    ]
    for name, theirs in reported.items():
        published = papers.ellipsoid_estimator(criterion=name, n_jobs=-1).predict(X)
        rows.append([f"as published, {name}", *statistics(published, truth)])
        rows.append(["the paper's figure", theirs, "n/a", "n/a"])
    for label, keys in (("yaw near", snap_angles(truth, CLASSES)), ("person", people)):
        rows += [
            [f"{label} {key:g}", *statistics(yaw[keys == key], truth[keys == key])]
            for key in np.unique(keys)
        ]
    print_table(
        f"{title}, yaw within 45 by single degrees; skpose's variant.",
        ["images", "MAE", "RMSE", "STD"],
        rows,
    )
