"""The recommended pipeline on people it has never seen."""

import warnings
from collections.abc import Iterable
from functools import cache
from typing import Any

import cv2
import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

from benchmarks.report import pair, print_table
from benchmarks.studio import studio_sets
from skpose import HeadPoseEstimator, NetworkFeatures, make_pose_pipeline
from skpose.augment._relabel import roll_labels
from skpose.datasets import fetch_pointing04, load_aflw2000
from skpose.head import crop_boxes
from skpose.metrics import mean_angle_error, snap_angles
from tests.scenes import rolled

Split = tuple[NDArray, NDArray]
HEADER = ["error", "snapped", "90 % interval covers", "its width"]


@cache
def _crops() -> Any:
    return fetch_pointing04(n_jobs=-1)


def _split(is_test: NDArray) -> Split:
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def folds_by_person(data: Any = None) -> list[Split]:
    people = (data or _crops()).subjects
    return [_split(people % 5 == fold) for fold in range(5)]


def _few(n_labels: int, n_people: int = 12) -> list[Split]:
    """Return two draws of labels for each fold."""
    rng, people, splits = np.random.default_rng(0), _crops().subjects, []
    for train, test in (fold for fold in folds_by_person() for _ in range(2)):
        if n_people < 12:
            chosen = rng.choice(np.unique(people[train]), n_people, replace=False)
            train = train[np.isin(people[train], chosen)]
        splits.append((rng.choice(train, n_labels, replace=False), test))
    return splits


def _fit_and_predict(
    model: Any, X: Any, y: NDArray, split: Split, tests: list[Any], groups: Any
) -> list[tuple[NDArray, NDArray]]:
    train, test = split
    params = {} if groups is None else {"pose__groups": groups[train]}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* show no face")
        model = clone(model).fit([X[row] for row in train], y[train], **params)
    return [
        model.predict([own[row] for row in test], return_interval=True) for own in tests
    ]


def held_out(
    X: Any,
    y: NDArray,
    splits: list[Split],
    *,
    model: Any = None,
    tests: Iterable[Any] = (),
    groups: Any = None,
) -> list[list[tuple[NDArray, NDArray, NDArray]]]:
    """Return truth, angles and bounds for each split: on X, then on each other test."""
    model = make_pose_pipeline() if model is None else model
    results = Parallel(-1)(
        delayed(_fit_and_predict)(model, X, y, split, [X, *tests], groups)
        for split in splits
    )
    return [
        [(y[test], *answers) for (_, test), answers in zip(splits, own, strict=True)]
        for own in zip(*results, strict=True)
    ]


def _covered(truth: NDArray, _: NDArray, bounds: NDArray) -> NDArray:
    return 100 * ((bounds[..., 0] <= truth) & (truth <= bounds[..., 1])).mean(axis=0)


def cells(
    outcomes: list[Any], *, on_grid: bool = True, found: bool = False
) -> list[str]:
    """Return the columns of HEADER. A NaN costs 90 degrees, unless only those found."""
    truth, angles, bounds = map(np.concatenate, zip(*outcomes, strict=True))
    if found:
        is_found = np.isfinite(angles[:, 0])
        truth, angles, bounds = truth[is_found], angles[is_found], bounds[is_found]
    snapped = mean_angle_error(truth, snap_angles(angles, _crops().angles))
    return [
        pair(mean_angle_error(truth, angles), 2),
        pair(snapped, 2) if on_grid else "n/a",
        pair(_covered(truth, angles, bounds)),
        pair(np.nanmean(np.ptp(bounds, axis=2), axis=0), 0),
    ]


def _located_rows(name: str, outcomes: list[Any], on_grid: bool) -> list[list[str]]:
    share = np.mean(np.isfinite(np.concatenate([own[1] for own in outcomes])))
    return [
        [f"{name}, NaN as 90", *cells(outcomes, on_grid=on_grid)],
        [
            f"the {100 * share:.1f} % with an answer",
            *cells(outcomes, on_grid=on_grid, found=True),
        ],
    ]


def _negatives() -> NDArray:
    return np.stack([255 - cv2.GaussianBlur(x, (0, 0), 1.5) for x in _crops().images])


def pose() -> None:
    X, y, folds = _crops().images, _crops().angles, folds_by_person()
    rng = np.random.default_rng(0)
    sides = 128 * rng.uniform(0.9, 1.1, (len(X), 1))
    corners = 64 + 128 * rng.uniform(-0.05, 0.05, (len(X), 2)) - sides / 2
    moved = crop_boxes(X, np.hstack([corners, sides, sides]))
    plain, shifted = held_out(X, y, folds, tests=[moved])
    rows = [["default crops", *cells(plain)], ["test crops moved", *cells(shifted)]]
    tight = fetch_pointing04(size=(100, 100), scale=1.1, n_jobs=-1).images
    for name, images in [("tight crops", tight), ("blurred negatives", _negatives())]:
        rows.append([name, *cells(*held_out(images, y, folds))])
    frames = fetch_pointing04(crop=False, n_jobs=-1).images
    (located,) = held_out(frames, y, folds, model=make_pose_pipeline(locate=True))
    print_table(
        "Pointing'04, five folds by subject % 5; yaw / pitch.",
        ["images", *HEADER],
        rows + _located_rows("whole frames", located, on_grid=True),
    )


def pose_photos() -> None:
    try:
        data = load_aflw2000(crop=False, n_jobs=-1)
    except FileNotFoundError as error:
        print(f"Everyday photos need AFLW2000. {error}\n")
        return
    orders = [
        np.random.default_rng(seed).permutation(len(data.angles)) for seed in (0, 1)
    ]
    splits = [(order[:800], order[800:]) for order in orders]
    model = make_pose_pipeline(locate=True)
    (outcomes,) = held_out(np.stack(data.images), data.angles, splits, model=model)
    print_table(
        "AFLW2000 in skpose's angles; 800 random photos train, two draws.",
        ["images", *HEADER],
        _located_rows("AFLW2000", outcomes, on_grid=False),
    )


def pose_curve() -> None:
    X, y = _crops().images, _crops().angles
    sizes = [(20, 12), (50, 12), (150, 12), (500, 12), (50, 1), (150, 1), (150, 3)]
    # The network learns nothing here, so it reads each crop once for all the fits.
    readings, rows = HeadPoseEstimator(n_jobs=-1).predict(X), []
    line = make_pipeline(SimpleImputer(), LinearRegression())
    for size in sizes:
        splits = _few(*size)
        error, _, *intervals = cells(*held_out(X, y, splits))
        baseline = [
            mean_angle_error(
                y[test], line.fit(readings[train], y[train]).predict(readings[test])
            )
            for train, test in splits
        ]
        rows.append([*size, pair(np.mean(baseline, axis=0), 2), error, *intervals])
    print_table(
        "The learning curve on Pointing'04 crops; two random draws for each fold.",
        ["labels", "people", "network + line", "pose pipeline", *HEADER[2:]],
        rows,
    )


def pose_features() -> None:
    y, rows, key = _crops().angles, [], "pose__estimator__features"
    for name, params in {
        "HOG and the network's pose": {},
        "HOG alone": {f"{key}__network": "drop"},
        "the network's convolution": {key: NetworkFeatures()},
    }.items():
        model = make_pose_pipeline().set_params(**params)
        cases = [(_crops().images, _few(50)), (_crops().images, folds_by_person())]
        cases.append((_negatives(), folds_by_person()))
        outcomes = [held_out(X, y, splits, model=model)[0] for X, splits in cases]
        rows.append([name, *(cells(own)[0] for own in outcomes)])
    print_table(
        "The error with other features, on Pointing'04 crops.",
        ["features", "50 labels", "all labels", "all, negatives"],
        rows,
    )


def _print_cover(title: str, results: dict[str, list[Any]]) -> None:
    print_table(
        title,
        ["test images", "least cover", "mean cover", "width"],
        [
            [name, pair(np.min([_covered(*o) for o in own], axis=0)), *cells(own)[2:]]
            for name, own in results.items()
        ],
    )


def pose_cover() -> None:
    _print_cover(
        "90 % intervals in five folds by person.",
        {
            name: held_out(data.images, data.angles, folds_by_person(data))[0]
            for name, data in studio_sets().items()
        },
    )


def pose_intervals() -> None:
    X, y, people = _crops().images, _crops().angles, _crops().subjects
    rng = np.random.default_rng(1)
    drawn = [rng.choice(np.unique(people), 3, replace=False) for _ in range(4)]
    splits = [*folds_by_person(), _split(people % 3 == 0)]
    splits += [_split(np.isin(people, own)) for own in drawn]
    rolls = 20.0 * (-1) ** np.arange(len(X))
    coarse = [
        cv2.resize((x / 255) ** 1.8, (32, 32), None, 0, 0, cv2.INTER_AREA) for x in X
    ]
    coarse += rng.normal(0, 0.02, np.shape(coarse))
    turned = np.stack(list(map(rolled, X, rolls, strict=True)))
    results = held_out(X, y, splits, tests=[coarse, turned])
    turned_labels = roll_labels(y, ["yaw", "pitch"], rolls)
    results.append(
        [
            (turned_labels[test], *own[1:])
            for (_, test), own in zip(splits, results[-1], strict=True)
        ]
    )
    results += held_out(X, y, splits, groups=people)
    is_narrow = abs(y[:, 0]) <= 45
    narrow = [
        (train[is_narrow[train]], test[~is_narrow[test]]) for train, test in splits
    ]
    results += held_out(X, y, narrow)
    names = [
        "default crops",
        "a darker, coarser camera",
        "rolled by 20, labels as they were",
        "rolled by 20, labels turned too",
        "default crops, with groups",
        "trained within 45, tested beyond",
    ]
    _print_cover(
        "90 % intervals in ten splits of Pointing'04's people.",
        dict(zip(names, results, strict=True)),
    )
