"""The contourlet paper's protocol, on the studio sets and on FERET."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GroupShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from benchmarks.report import print_table
from benchmarks.studio import studio_sets
from skpose import (
    ContourletFeatures,
    HOGFeatures,
    IsoProjection,
    PixelFeatures,
    WaveletFeatures,
    make_contourlet_pipeline,
    papers,
)
from skpose.datasets import load_feret

FERET_POSES = ("pl", "hl", "ql", "fa", "qr", "hr", "pr")


def with_levels(levels: tuple[int, int]) -> Any:
    return make_contourlet_pipeline().set_params(features__levels=levels)


def comparator(*reduction: Any) -> Any:
    """The method that the paper's Table III compares with."""
    features = WaveletFeatures(bilateral=0.5)
    return make_pipeline(features, *reduction, KNeighborsClassifier(1))


RIVALS = {
    "variant: make_contourlet_pipeline()": make_contourlet_pipeline(),
    "variant on HOGFeatures": make_contourlet_pipeline(features=HOGFeatures()),
}
MODELS = {
    "papers.contourlet_pipeline()": papers.contourlet_pipeline(),
    'the same, classifier="knn"': papers.contourlet_pipeline(classifier="knn"),
    "the same on 30 x 23 plain pixels": papers.contourlet_pipeline().set_params(
        features=PixelFeatures(size=(30, 23), normalize=False)
    ),
    "comparator with PCA": comparator(PCA(0.95)),
    "comparator with LDA": comparator(PCA(0.95), LinearDiscriminantAnalysis()),
    "comparator with IsoProjection": comparator(IsoProjection(15)),
    "variant on the paper's features": make_contourlet_pipeline(
        features=ContourletFeatures()
    ),
    "variant on wavelets, levels (0, 0)": with_levels((0, 0)),
    **RIVALS,
}
# Table III has 7, 5 and 4 classes. The paper does not say which four.
YAWS = [range(-90, 91, 30), (-90, -30, 0, 30, 90), (-90, -30, 30, 90)]


def rate(model: Any, data: Any, yaws: Any, pitch: float = 0) -> str:
    kept = (data.angles[:, 1] == pitch) & np.isin(data.angles[:, 0], yaws)
    X, y, people = data.images[kept], data.angles[kept, 0], data.subjects[kept]
    cv = GroupShuffleSplit(20, train_size=5, random_state=0)
    rates = 100 * cross_val_score(model, X, y, groups=people, cv=cv, n_jobs=-1)
    return f"{rates.mean():.1f} ({rates.std():.1f})"


def contourlet() -> None:
    sets = studio_sets()
    cases = {f"{len(yaws)} classes": (sets["Pointing'04"], yaws) for yaws in YAWS}
    if "QMUL" in sets:
        cases["QMUL, 7"] = sets["QMUL"], YAWS[0]
    print_table(
        "Pointing'04 and QMUL, 5 people train: exact %, and its SD over 20 splits.",
        ["method", *cases],
        [
            [name, *(rate(model, *case) for case in cases.values())]
            for name, model in MODELS.items()
        ],
    )
    print_table(
        "The same with 7 classes, for heads that look down or up.",
        ["images", *RIVALS],
        [
            [
                f"{name}, pitch {pitch}",
                *(rate(model, data, YAWS[0], pitch) for model in RIVALS.values()),
            ]
            for name, data in sets.items()
            for pitch in (-30, 30)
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
