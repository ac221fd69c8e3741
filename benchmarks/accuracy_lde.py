"""The adaptive LDE paper's tables."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import (
    GroupShuffleSplit,
    PredefinedSplit,
    StratifiedShuffleSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.report import pair, print_table
from benchmarks.studio import studio_sets
from skpose import (
    ANMM,
    LDE,
    LPP,
    AdaptiveLDE,
    PixelFeatures,
    PoseLDA,
    make_lde_pipeline,
    papers,
)
from skpose.datasets import fetch_pointing04, load_facepix
from skpose.metrics import exact_rate, make_angle_scorer, mean_angle_error

DIMENSIONS = range(10, 91, 10)
SIZES = (5, 10, 15, 20, 25)
# What each row passes as ``embed``. The dimension is picked afterwards.
METHODS = {
    "PCA": [PCA()],
    "LPP": [LPP(n_neighbors=k, regularization=0) for k in SIZES],
    "ANMM": [ANMM(k1=k, k2=k) for k in SIZES],
    "LDE": [LDE(k1=k, k2=k, regularization=0) for k in SIZES],
    "adaptive LDE": [papers.lde_pipeline()["embed"].set_params(max_components=None)],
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
FEATURES = {"raw": "raw", "LoG": "log"}


def by_person(n_train: int, n_splits: int) -> GroupShuffleSplit:
    return GroupShuffleSplit(n_splits, train_size=n_train, random_state=0)


def reduced_splits(features: str, data: Any, splitter: Any) -> Iterator[tuple]:
    """Yield what the paper's pipeline hands its embedding, which all methods share.

    That is training features and angles, then those of other people.
    """
    model = papers.lde_pipeline(features=features)
    rows = model["features"].fit_transform(data.images)
    for train, test in splitter.split(rows, groups=data.subjects):
        reduced = model["pca"].fit(rows[train]).transform(rows)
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


def lde_calls() -> None:
    data = fetch_pointing04(n_jobs=-1)
    scoring = {
        f"{metric} {angle}": make_angle_scorer(metric, angle=angle)
        for metric, angle in product(("exact", "error"), ("yaw", "pitch"))
    }
    rows = [["the paper's figures", "49.9 / 52.5", TABLE_5["raw", "adaptive LDE"]]]
    for name, model in {
        "papers.lde_pipeline()": papers.lde_pipeline(),
        "make_lde_pipeline(), skpose's variant": make_lde_pipeline(),
    }.items():
        scores = cross_validate(
            model,
            data.images,
            data.angles,
            groups=data.subjects,
            scoring=scoring,
            cv=by_person(10, 10),
            n_jobs=-1,
        )
        means = np.array([scores[f"test_{key}"].mean() for key in scoring])
        rows.append([name, pair(100 * means[:2]), pair(-means[2:], 2)])
    print_table(
        "Pointing'04, 10 people train, 5 test, 10 splits; yaw / pitch.",
        ["method", "exact %", "error"],
        rows,
    )


def lde() -> None:
    data, rows = fetch_pointing04(n_jobs=-1), []
    for kind, features in FEATURES.items():
        splits = list(reduced_splits(features, data, by_person(10, 10)))
        for name, models in METHODS.items():
            rate, error, dimensions = best_on_test(models, splits)
            table_4 = TABLE_4[name] if kind == "raw" else "n/a"
            table_5 = TABLE_5.get((kind, name), "n/a")
            ours = " / ".join(map("{:.1f} ({})".format, rate, dimensions, strict=True))
            rows.append([kind, name, ours, table_4, pair(error, 2), table_5])
    print_table(
        "Pointing'04, 10 people train, 5 test, 10 splits; yaw / pitch. Settings are\n"
        "picked on the test set, as in the paper.",
        ["images", "method", "exact % (dimension)", "Table 4", "error", "Table 5"],
        rows,
    )


def lde_controls() -> None:
    pixels, equalised = PixelFeatures(), PixelFeatures(local_contrast=3.0)
    bare = {"pca": "passthrough", "embed": "passthrough"}
    controls: dict[str, dict[str, Any]] = {
        "make_lde_pipeline()": {},
        'regularization="auto"': {"embed__regularization": "auto"},
        "regularization=0": {"embed__regularization": 0},
        "classic LDE": {"embed": LDE(25, regularization=0.1)},
        "classic LDE, k2=400": {"embed": LDE(25, k2=400, regularization=0.1)},
        "shrinkage LDA": {"embed": PoseLDA("eigen", 0.1, n_components=25)},
        "nearest neighbour alone": bare,
        "pixels": {"features": pixels},
        "pixels, nearest neighbour alone": {"features": pixels, **bare},
        "equalised pixels": {"features": equalised},
        "the same, nearest neighbour alone": {"features": equalised, **bare},
    }

    models = {
        name: make_lde_pipeline().set_params(**own) for name, own in controls.items()
    }
    models["papers.lde_pipeline()"] = papers.lde_pipeline()

    def error(model: Any, data: Any) -> str:
        folds = PredefinedSplit(data.subjects % 5)
        predicted = cross_val_predict(model, data.images, data.angles, cv=folds)
        return pair(mean_angle_error(data.angles, predicted), 2)

    sets = studio_sets()
    print_table(
        "make_lde_pipeline() with one part changed, in five folds by person.",
        ["pipeline", *sets],
        [
            [name, *(error(model, data) for data in sets.values())]
            for name, model in models.items()
        ],
    )


def regularization() -> None:
    tables = {
        "digits": (load_digits, 9, (60, 130, 1000)),
        "wine": (load_wine, 2, (20, 100)),
        "breast cancer": (load_breast_cancer, 2, (35, 300)),
        "iris": (load_iris, 2, (15, 100)),
    }
    nearest, ridges, rows = KNeighborsClassifier(1), ("auto", 0.001, 1), []
    for name, (load, dimension, sizes) in tables.items():
        X, y = load(return_X_y=True)
        embeddings = [AdaptiveLDE(dimension, regularization=r) for r in ridges]
        scaled = make_pipeline(StandardScaler(), AdaptiveLDE(dimension))
        steps = (*embeddings, scaled, LDE(dimension))
        models = [make_pipeline(own, nearest) for own in steps]
        models.append(LinearDiscriminantAnalysis("eigen", "auto"))
        for size in sizes:
            cv = StratifiedShuffleSplit(10, train_size=size, random_state=0)
            rates = [cross_val_score(m, X, y, cv=cv).mean() for m in (nearest, *models)]
            rows.append([name, size, *(f"{100 * rate:.1f}" for rate in rates)])
    print_table(
        "Exact % over 10 splits: 1-NN alone, after AdaptiveLDE with each\n"
        "regularization and on scaled features, and after LDE; then shrinkage LDA.",
        ["table", "samples", "1-NN", *map(str, ridges), "scaled", "LDE", "LDA"],
        rows,
    )
    X, y = load_digits(return_X_y=True)

    def curve(model: Any) -> NDArray:
        fits = ((clone(model).fit(X[:n], y[:n]), n) for n in range(50, 131))
        return 100 * np.array([fit.score(X[n:], y[n:]) for fit, n in fits])

    for embed in (AdaptiveLDE(9), LDE(9)):
        lost = (curve(nearest) - curve(make_pipeline(embed, nearest))).max()
        print(f"On the first 50 to 130 digits, {embed} loses at most {lost:.1f}.\n")


def lde_facepix() -> None:
    try:
        data = load_facepix(n_jobs=-1)
    except FileNotFoundError as error:
        print(f"The LDE paper's Tables 1 to 3 need FacePix. {error}\n")
        return
    kept = data.angles[:, 0] % 20 == 10
    data.update({key: data[key][kept] for key in ("images", "angles", "subjects")})
    rows, splits = [], {}
    for kind, features in FEATURES.items():
        splits[kind] = [
            list(reduced_splits(features, data, by_person(n, 14))) for n in (25, 20, 15)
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
        rates, *_ = best_on_test(
            [LDE(k1=k1, k2=k2, regularization=0)], splits["raw"][0]
        )
        return f"{rates[0]:.1f} ({theirs})"

    print_table(
        "FacePix, exact % of LDE with 25 people in training (Table 3 in brackets).",
        ["k1", *(f"k2={k}" for k in SIZES)],
        [
            [k1, *map(cell, [k1] * 5, SIZES, row, strict=True)]
            for k1, row in zip(SIZES, TABLE_3, strict=True)
        ],
    )
