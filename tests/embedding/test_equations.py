"""Each embedding against its equations, written out with dense matrices."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skpose import ANMM, LDE, LDECV, LPP, AdaptiveLDE, IsoProjection
from skpose.embedding._neighbors import find_neighbors
from tests import reference

EXACT = {"regularization": 0}


def assert_solves(model, values, components):
    assert_allclose(
        model.eigenvalues_, values, rtol=1e-6, atol=1e-9 * abs(values).max()
    )
    signs = np.sign((model.components_[:3] * components[:3]).sum(axis=1, keepdims=True))
    assert_allclose(model.components_[:3], signs * components[:3], atol=1e-6)


@pytest.mark.parametrize("similarity", ["heat", "cosine"])
@given(
    n_samples=st.integers(60, 700),
    n_classes=st.integers(2, 12),
    seed=st.integers(0, 99),
)
def test_adaptive_lde(make_classes, similarity, n_samples, n_classes, seed):
    X, y = make_classes(n_samples, n_classes=n_classes, seed=seed)
    expected = reference.solve(*reference.adaptive_lde_scatters(X, y, similarity))
    assert_solves(AdaptiveLDE(similarity=similarity, **EXACT).fit(X, y), *expected)


@pytest.mark.parametrize("similarity", ["heat", "cosine"])
@pytest.mark.parametrize(("n_samples", "n_classes"), [(30, 2), (700, 2), (1100, 40)])
def test_adaptive_ldes_graphs(make_classes, similarity, n_samples, n_classes):
    X, y = make_classes(n_samples, n_classes=n_classes)
    model = AdaptiveLDE(similarity=similarity, heat_width=0.5)
    expected = reference.adaptive_lde_graphs(X, y, similarity, 0.5)
    for graph, weights in zip(model.graphs(X, y), expected, strict=True):
        np.fill_diagonal(weights, 0)
        # From 1000 samples on, the thresholds are summed in single precision.
        is_wrong = ~np.isclose(graph.toarray(), weights)
        assert is_wrong.sum() <= (4 if n_samples > 1000 else 0)
    assert not hasattr(model, "n_features_in_")


@pytest.mark.parametrize("similarity", ["heat", "cosine"])
@pytest.mark.parametrize("n_classes", [2, 93])
@pytest.mark.parametrize("shape", ["round", "thin", "two far clusters", "outlier"])
def test_adaptive_lde_in_single_precision(make_classes, similarity, n_classes, shape):
    X, y = make_classes(1700, 20, n_classes, spread=0.4)
    if shape == "thin":
        rotation = np.linalg.qr(X[:20])[0]
        X = X * np.logspace(0, -4, 20) @ rotation
    elif shape == "two far clusters":
        X[::2] += 300
    elif shape == "outlier":
        X[0] += 3000
    values, _ = reference.solve(*reference.adaptive_lde_scatters(X, y, similarity))
    model = AdaptiveLDE(similarity=similarity, **EXACT).fit(X, y)
    assert_allclose(model.eigenvalues_, values, rtol=2e-4)


def test_trace_ratio_is_the_optimum_of_equation_12(make_classes):
    X, y = make_classes(n_classes=6)
    between, within = reference.adaptive_lde_scatters(X, y)
    A = AdaptiveLDE(3, solver="trace_ratio", **EXACT).fit(X, y).components_.T
    assert_allclose(A.T @ A, np.eye(3), atol=1e-10)
    ratio = np.trace(A.T @ between @ A) / np.trace(A.T @ within @ A)
    # No orthonormal A does better if the best it can make of S_b - J S_w is zero.
    best = np.linalg.eigvalsh(between - ratio * within)[-3:].sum()
    assert abs(best) < 1e-8 * np.trace(between)


def test_the_trace_ratio_does_nearly_as_well_as_the_eigenproblem_on_digits():
    X, y = load_digits(return_X_y=True)
    ratio, eigen = (
        cross_val_score(
            make_pipeline(AdaptiveLDE(20, solver=name), KNeighborsClassifier(1)), X, y
        ).mean()
        for name in ("trace_ratio", "eigen")
    )
    assert ratio > eigen - 0.03 > 0.92


@pytest.mark.parametrize("width", [0.2, 5])
def test_the_heat_width(make_classes, width):
    X, y = make_classes()
    expected = reference.adaptive_lde_scatters(X, y, heat_width=width)
    assert_solves(
        AdaptiveLDE(heat_width=width, **EXACT).fit(X, y), *reference.solve(*expected)
    )
    expected = reference.solve(*reference.lde_scatters(X, y, 4, 9, width))
    assert_solves(LDE(k1=4, k2=9, heat_width=width, **EXACT).fit(X, y), *expected)
    search = LDECV(n_components=8, k1=4, k2=9, heat_width=width, **EXACT)
    assert_solves(search.fit(X, y), *expected)


def test_regularization_is_in_units_of_the_mean_eigenvalue(make_classes):
    X, y = make_classes()
    between, within = reference.adaptive_lde_scatters(X, y)
    expected = reference.solve(between, within + 0.3 * np.trace(within) / 8 * np.eye(8))
    assert_solves(AdaptiveLDE(regularization=0.3).fit(X, y), *expected)


@given(k1=st.integers(1, 60), k2=st.integers(1, 200), seed=st.integers(0, 99))
def test_lde(make_classes, k1, k2, seed):
    X, y = make_classes(seed=seed)
    expected = reference.solve(*reference.lde_scatters(X, y, k1, k2))
    assert_solves(LDE(k1=k1, k2=k2, **EXACT).fit(X, y), *expected)


@pytest.mark.parametrize("width", [1, 0.3])
def test_lpp(make_classes, width):
    X, _ = make_classes()
    X -= X.mean(axis=0)
    distances = reference.squared_distances(X)
    mask = reference.nearest_mask(distances, True, 7)
    W = np.exp(-distances / (width * distances.mean())) * (mask | mask.T)
    spread = X.T @ np.diag(W.sum(axis=1)) @ X
    expected = reference.solve(spread, reference.laplacian_scatter(X, W))
    assert_solves(LPP(n_neighbors=7, heat_width=width, **EXACT).fit(X), *expected)


def test_anmm(make_classes):
    X, y = make_classes(40)
    distances, same = reference.squared_distances(X), y[:, None] == y
    margin = np.zeros((8, 8))
    for sign, candidates, k in ((1, ~same, 5), (-1, same, 9)):
        for x, row in zip(
            X, reference.nearest_mask(distances, candidates, k), strict=True
        ):
            margin += sign * (X[row] - x).T @ (X[row] - x) / row.sum()
    assert_solves(ANMM(k1=9, k2=5).fit(X, y), *reference.solve(margin, np.eye(8)))


def test_iso_projection(make_classes):
    X, _ = make_classes()
    X -= X.mean(axis=0)
    distances = reference.squared_distances(X)
    graph = np.sqrt(distances) * reference.nearest_mask(distances, True, 6)
    H = np.eye(len(X)) - 1 / len(X)
    tau = -H @ shortest_path(graph, directed=False) ** 2 @ H / 2
    values, components = reference.solve(X.T @ tau @ X, X.T @ X)
    components *= np.sqrt(values.clip(0))[:, None]
    assert_solves(IsoProjection(n_neighbors=6, **EXACT).fit(X), values, components)


@pytest.mark.parametrize("n_landmarks", [10, 2000])
def test_iso_projection_keeps_distances_along_a_broken_line(n_landmarks):
    position = np.r_[0:10, 0:10, 50:60, 200:210, 215:225].astype(float)
    X = position[:, None] * [0.6, 0.8]
    model = IsoProjection(n_neighbors=3, n_landmarks=n_landmarks, **EXACT)
    embedded = model.fit_transform(X)
    assert_allclose(pdist(embedded), pdist(X), atol=1e-4)


@pytest.mark.parametrize("same_class", [True, False])
def test_neighbor_search_across_blocks(make_classes, same_class):
    X, y = make_classes(2000, n_classes=7)
    found = find_neighbors(X, y, 3, same_class=same_class)
    candidates = (y[:, None] == y) == same_class
    mask = reference.nearest_mask(reference.squared_distances(X), candidates, 3)
    assert np.array_equal(np.sort(found.indices), np.nonzero(mask)[1].reshape(-1, 3))
    assert (np.diff(found.squared_distances) >= 0).all()


@pytest.mark.parametrize(
    "model",
    [AdaptiveLDE(), LDE(), LPP(), ANMM(), IsoProjection(n_landmarks=50)],
    ids=repr,
)
def test_no_array_has_a_value_per_pair(make_classes, model):
    X, y = make_classes(8000, 4, n_classes=2)
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 2
