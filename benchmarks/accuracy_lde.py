"""The adaptive LDE paper's tables."""

from collections.abc import Iterator
from itertools import product
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import GroupShuffleSplit

from benchmarks.report import pair, print_table
from skpose import (
    ANMM,
    LDE,
    LPP,
    AdaptiveLDE,
    LoGFeatures,
    PixelFeatures,
    make_lde_pipeline,
)
from skpose.datasets import fetch_pointing04, load_facepix
from skpose.metrics import exact_rate, mean_angle_error

DIMENSIONS = range(10, 91, 10)
SIZES = (5, 10, 15, 20, 25)
METHODS = {
    "PCA": [PCA()],
    "LPP": [LPP(n_neighbors=k) for k in SIZES],
    "ANMM": [ANMM(k1=k, k2=k) for k in SIZES],
    "LDE": [LDE(k1=k, k2=k) for k in SIZES],
    "adaptive LDE": [AdaptiveLDE()],
}
TABLE_1 = {
    "PCA": "87.0 / 86.2 / 83.9",
    "LPP": "83.2 / 79.9 / 77.8",
    "ANMM": "89.7 / 87.8 / 88.8",
    "LDE": "90.2 / 88.5 / 88.2",
    "adaptive LDE": "91.7 / 89.6 / 88.1",
}
TABLE_2 = {
    ("raw", "LDE"): "2.08 / 2.30 / 2.39",
    ("raw", "adaptive LDE"): "1.71 / 1.85 / 2.13",
    ("LoG", "LDE"): "2.28 / 2.68 / 2.91",
    ("LoG", "adaptive LDE"): "2.00 / 2.54 / 2.99",
}
TABLE_3 = [
    [90.7, 89.7, 89.7, 89.4, 89.1],
    [91.4, 91.3, 92.1, 90.5, 91.4],
    [91.5, 91.4, 90.7, 90.7, 91.0],
    [90.8, 91.4, 91.3, 90.3, 91.3],
    [90.7, 91.4, 90.7, 90.4, 90.8],
]
TABLE_4 = {
    "PCA": "47.8 (70) / 46.5 (70)",
    "LPP": "44.9 (20) / 45.3 (40)",
    "ANMM": "50.3 (70) / 48.8 (70)",
    "LDE": "44.7 (70) / 45.1 (70)",
    "adaptive LDE": "49.9 (30) / 52.5 (50)",
}
TABLE_5 = {
    ("raw", "LDE"): "11.79 / 14.12",
    ("raw", "adaptive LDE"): "10.09 / 11.64",
    ("LoG", "LDE"): "11.57 / 13.86",
    ("LoG", "adaptive LDE"): "11.10 / 13.02",
}
FEATURES = {"raw": PixelFeatures(), "LoG": LoGFeatures()}


def reduced_splits(
    rows: NDArray, data: Any, n_train: int, n_splits: int
) -> Iterator[tuple]:
    """Yield training features and angles, then those of other people, after PCA."""
    splitter = GroupShuffleSplit(n_splits, train_size=n_train, random_state=0)
    for train, test in splitter.split(rows, groups=data.subjects):
        reduced = (
            PCA(0.95, svd_solver="covariance_eigh").fit(rows[train]).transform(rows)
        )
        yield reduced[train], data.angles[train], reduced[test], data.angles[test]


def best_on_test(models: list[Any], splits: list[tuple]) -> tuple[NDArray, ...]:
    """Return exact rate, error and dimension where the exact rate is best."""
    scores = np.empty((len(splits), len(models), len(DIMENSIONS), 2, 2))
    for (s, (X, y, X_test, y_test)), (m, model) in product(
        enumerate(splits), enumerate(models)
    ):
        known, unknown = model.fit(X, y).transform(X), model.transform(X_test)
        for d, n in enumerate(DIMENSIONS):
            predicted = y[pairwise_distances_argmin(unknown[:, :n], known[:, :n])]
            scores[s, m, d] = (
                exact_rate(y_test, predicted),
                mean_angle_error(y_test, predicted),
            )
    rates, errors = scores.mean(axis=0).reshape(-1, 2, 2).swapaxes(0, 1)
    best = rates.argmax(axis=0), (0, 1)
    return 100 * rates[best], errors[best], np.take(DIMENSIONS, best[0], mode="wrap")


def lde() -> None:
    data, rows = fetch_pointing04(n_jobs=-1), []
    for kind, step in FEATURES.items():
        splits = list(reduced_splits(step.fit_transform(data.images), data, 10, 10))
        for name, models in METHODS.items():
            rate, error, dimensions = best_on_test(models, splits)
            table_4 = TABLE_4[name] if kind == "raw" else "n/a"
            table_5 = TABLE_5.get((kind, name), "n/a")
            ours = " / ".join(map("{:.1f} ({})".format, rate, dimensions))
            rows.append([kind, name, ours, table_4, pair(error, 2), table_5])
    print_table(
        "Pointing'04, 10 people train, 5 test, 10 splits; yaw / pitch. Settings are\n"
        "picked on the test set, as in the paper.",
        ["images", "method", "exact % (dimension)", "Table 4", "error", "Table 5"],
        rows,
    )


def lde_controls() -> None:
    data = fetch_pointing04(n_jobs=-1)
    controls = {
        "adaptive LDE (the default)": make_lde_pipeline()["embed"],
        "classic LDE": LDE(25, regularization=0.1),
        "classic LDE, k2=400": LDE(25, k2=400, regularization=0.1),
        "shrinkage LDA": LinearDiscriminantAnalysis("eigen", 0.1, n_components=25),
        "none": "passthrough",
    }
    splitter = GroupShuffleSplit(10, train_size=10, random_state=0)
    errors = np.empty((len(controls), 10, 2))
    with TemporaryDirectory() as cache:  # the features and PCA are the same for all
        for s, (train, test) in enumerate(
            splitter.split(data.images, None, data.subjects)
        ):
            for c, embed in enumerate(controls.values()):
                model = make_lde_pipeline().set_params(embed=embed, memory=cache)
                model.fit(data.images[train], data.angles[train])
                predicted = model.predict(data.images[test])
                errors[c, s] = mean_angle_error(data.angles[test], predicted)
    leads = errors - errors[0]
    print_table(
        "make_lde_pipeline() with other embeddings, on the same splits. Nothing is\n"
        "picked on the test set. SD is the standard deviation over the splits.",
        ["embedding", "error", "its SD", "more than the default", "its SD"],
        [
            [
                name,
                *(
                    pair(f(values[c], axis=0), 2)
                    for values in (errors, leads)
                    for f in (np.mean, np.std)
                ),
            ]
            for c, name in enumerate(controls)
        ],
    )


def lde_facepix() -> None:
    try:
        data = load_facepix(n_jobs=-1)
    except FileNotFoundError as error:
        print(f"The LDE paper's Tables 1 to 3 need FacePix. {error}\n")
        return
    kept = data.angles[:, 0] % 20 == 10
    data.update({key: data[key][kept] for key in ("images", "angles", "subjects")})
    rows, splits = [], {}
    for kind, step in FEATURES.items():
        features = step.fit_transform(data.images)
        splits[kind] = [
            list(reduced_splits(features, data, n, 14)) for n in (25, 20, 15)
        ]
        for name, models in METHODS.items():
            rates, errors, _ = np.array(
                [best_on_test(models, s) for s in splits[kind]]
            ).T[0]
            theirs = TABLE_1[name] if kind == "raw" else "n/a"
            rows.append(
                [
                    kind,
                    name,
                    pair(rates),
                    theirs,
                    pair(errors, 2),
                    TABLE_2.get((kind, name), "n/a"),
                ]
            )
    print_table(
        "FacePix, 25 / 20 / 15 people train, 14 splits; settings picked on test.",
        ["images", "method", "exact %", "Table 1", "error", "Table 2"],
        rows,
    )

    def cell(k1: int, k2: int, theirs: float) -> str:
        rates, *_ = best_on_test([LDE(k1=k1, k2=k2)], splits["raw"][0])
        return f"{rates[0]:.1f} ({theirs})"

    print_table(
        "FacePix, exact % of LDE with 25 people in training (Table 3 in brackets).",
        ["k1", *(f"k2={k}" for k in SIZES)],
        [
            [k1, *map(cell, [k1] * 5, SIZES, row)]
            for k1, row in zip(SIZES, TABLE_3, strict=True)
        ],
    )
