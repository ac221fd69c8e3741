"""The contourlet paper's protocol, on Pointing'04 and on FERET."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GroupShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.report import print_table
from skpose import (
    ContourletFeatures,
    IsoProjection,
    WaveletFeatures,
    make_contourlet_pipeline,
)
from skpose.datasets import fetch_pointing04, load_feret

FERET_POSES = ("pl", "hl", "ql", "fa", "qr", "hr", "pr")


def as_in_the_paper(classifier: str) -> Any:
    return make_contourlet_pipeline(
        features=ContourletFeatures(),
        variance=0.95,
        n_components=3,
        shrinkage=None,
        classifier=classifier,
    )


def with_levels(levels: tuple[int, int]) -> Any:
    return make_contourlet_pipeline().set_params(features__levels=levels)


MODELS = {
    "paper's settings, k-NN": as_in_the_paper("knn"),
    "paper's settings, minimum distance": as_in_the_paper("centroid"),
    "paper's features, default LDA": make_contourlet_pipeline(
        features=ContourletFeatures()
    ),
    "bilateral, wavelet, IsoProjection, k-NN": make_pipeline(
        WaveletFeatures(bilateral=0.5), IsoProjection(20), KNeighborsClassifier(1)
    ),
    "energy of wavelet bands, levels (0, 0)": with_levels((0, 0)),
    "energy of 2 + 2 directions, levels (1, 1)": with_levels((1, 1)),
    "make_contourlet_pipeline(), levels (2, 3)": make_contourlet_pipeline(),
}


def contourlet() -> None:
    data = fetch_pointing04(n_jobs=-1)
    kept = (data.angles[:, 1] == 0) & (data.angles[:, 0] % 30 == 0)
    X, y, people = data.images[kept], data.target[kept], data.subjects[kept]
    cv = GroupShuffleSplit(20, train_size=5, random_state=0)
    rate = partial(cross_val_score, X=X, y=y, n_jobs=-1)
    print_table(
        "Pointing'04, 7 poses, 5 people train, 10 test, 20 splits.",
        ["method", "exact %"],
        [
            [
                name,
                f"{100 * rate(model, groups=people, cv=cv).mean():.1f}",
            ]
            for name, model in MODELS.items()
        ],
    )


def feret() -> None:
    try:
        data = load_feret(poses=FERET_POSES, n_jobs=-1)
    except FileNotFoundError as error:
        print(f"The contourlet paper's Tables I to III need FERET. {error}\n")
        return
    rng = np.random.default_rng(0)
    drawn = [
        rng.permutation(np.flatnonzero(data.target == pose))[:150]
        for pose in FERET_POSES
    ]
    train = np.concatenate([indices[:10] for indices in drawn])
    test = np.concatenate([indices[10:] for indices in drawn])
    print("FERET, 10 images of each pose train and 140 test. The paper claims 100 %.")
    print("As in the paper, people are not held out.\n")
    for name, model in MODELS.items():
        predicted = model.fit(data.images[train], data.target[train]).predict(
            data.images[test]
        )
        matrix = confusion_matrix(data.target[test], predicted, labels=FERET_POSES)
        print_table(
            f"{name}: {np.trace(matrix) / matrix.sum():.1%}",
            ["true", *FERET_POSES],
            [[pose, *row] for pose, row in zip(FERET_POSES, matrix, strict=True)],
        )
