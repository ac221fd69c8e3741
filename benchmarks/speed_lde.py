"""Speed of the embeddings, beside their plain equations and scikit-learn's."""

import time
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import skpose
from benchmarks.report import print_table
from benchmarks.timing import HEADER, in_turns, peak_megabytes, row, seconds
from tests import reference


def classes(
    n_samples: int, n_features: int = 100, n_classes: int = 93
) -> tuple[NDArray, NDArray]:
    rng, y = np.random.default_rng(0), np.arange(n_samples) % n_classes
    return rng.normal(size=(n_samples, n_features)) + rng.normal(
        0, 0.5, (n_classes, n_features)
    )[y], y


def embeddings() -> None:
    def dense(X: NDArray, y: NDArray) -> None:
        reference.solve(*reference.adaptive_lde_scatters(X, y))

    # A BLAS's threads spin for a tenth of a second after a call, and slow the next one.
    rows, settle = [], partial(time.sleep, 0.25)
    for n in (10_000, 1860):
        X, y = classes(n)
        fit = partial(skpose.AdaptiveLDE().fit, X, y)
        ours, theirs = in_turns(fit, partial(dense, X, y), rounds=5, before=settle)
        rows.append(row(f"AdaptiveLDE, {n} x 100", ours, "dense equations", theirs))
    (after_scipy,) = in_turns(fit, before=partial(eigh, X.T @ X, np.eye(100)))
    rows.append(row("the same", ours, "itself, just after SciPy's eigh", after_scipy))
    lda, nca = LinearDiscriminantAnalysis(), NeighborhoodComponentsAnalysis(30)
    with threadpool_limits(1):
        ours, theirs = in_turns(fit, partial(lda.fit, X, y))
        rows.append(row("the same, one thread", ours, "scikit-learn's LDA", theirs))
        theirs = seconds(partial(nca.fit, X, y), 1)
        rows.append(row("the same, one thread", ours, "scikit-learn's NCA", theirs))
    grid = {
        "k1": [3, 5, 8, 11, 14],
        "k2": [5, 10, 20, 40, 80],
        "n_components": [10, 20, 40],
    }
    search = GridSearchCV(
        make_pipeline(skpose.LDE(), KNeighborsClassifier(1)),
        {f"lde__{name}": values for name, values in grid.items()},
    )
    ours = seconds(partial(skpose.LDECV(**grid).fit, X, y))
    rows.append(
        row(
            "LDECV, 5 x 5 x 3 grid",
            ours,
            "GridSearchCV over LDE",
            seconds(partial(search.fit, X, y), 1),
        )
    )
    print_table("Fitting, 93 classes.", HEADER, rows)
    peak = peak_megabytes(partial(skpose.AdaptiveLDE().fit, *classes(50_000)))
    print(f"AdaptiveLDE at 50,000 x 100 allocates at most {peak:.0f} MB.\n")
