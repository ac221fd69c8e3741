"""Degenerate data and labels, for every embedding."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skpose import ANMM, LDE, LDECV, LPP, AdaptiveLDE, IsoProjection

SUPERVISED = [
    AdaptiveLDE(3),
    AdaptiveLDE(3, similarity="cosine"),
    AdaptiveLDE(3, solver="trace_ratio"),
    LDE(3),
    ANMM(3),
    LDECV(n_components=3, k1=5, k2=5),
]
supervised = pytest.mark.parametrize("model", SUPERVISED, ids=repr)
every = pytest.mark.parametrize(
    "model", [*SUPERVISED, LPP(3), IsoProjection(3)], ids=repr
)
pytestmark = pytest.mark.filterwarnings("ignore:The least populated class")


def held_out_accuracy(model, X, y):
    pipeline = make_pipeline(clone(model), KNeighborsClassifier(1))
    return pipeline.fit(X[::2], y[::2]).score(X[1::2], y[1::2])


@every
def test_more_features_than_samples(make_classes, model):
    assert held_out_accuracy(model, *make_classes(160, 500, spread=0.5)) > 0.9


@every
def test_collinear_and_constant_features_and_duplicates(make_classes, model):
    X, y = make_classes(spread=2)
    X = np.c_[X, X[:, 0] - X[:, 1], np.full(len(X), 1e6 / 3), X[:, 2]]
    assert held_out_accuracy(model, np.r_[X, X[:20]], np.r_[y, y[:20]]) > 0.9


@supervised
def test_tiny_classes(make_classes, model):
    X, y = make_classes(spread=2)
    y[0], y[2:6:2] = 8, 9
    assert held_out_accuracy(model, X, y) > 0.85


@supervised
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_classes_without_scatter_are_separated(model, noise):
    y = np.arange(40) // 2 % 4
    X = np.eye(8)[y] + noise * np.random.default_rng(0).normal(size=(40, 8))
    assert held_out_accuracy(model, X, y) == 1


def test_classes_too_far_apart_to_have_neighbors(make_classes):
    X, y = make_classes(n_classes=2, spread=30)
    assert held_out_accuracy(AdaptiveLDE(1), X, y) == 1


@every
@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
@pytest.mark.parametrize("shape", [(120, 8), (40, 90), (1100, 8)])
def test_scale_and_offset_do_not_matter(make_classes, model, scale, offset, shape):
    X, y = make_classes(*shape)
    plain = pdist(clone(model).fit_transform(X, y)[:40])
    moved = pdist(clone(model).fit_transform(X * scale + offset, y)[:40])
    assert_allclose(moved / moved.mean(), plain / plain.mean(), atol=1e-4)


@every
def test_row_order_does_not_matter_even_with_ties(make_classes, model):
    X, y = make_classes()
    X = X.round()
    order = np.random.default_rng(0).permutation(len(X))
    first, second = clone(model).fit(X, y), clone(model).fit(X[order], y[order])
    assert_array_equal(first.components_, second.components_)


@every
@given(X=arrays(np.int8, st.tuples(st.just(12), st.integers(1, 20))))
def test_any_small_table_gives_finite_numbers_or_a_plain_error(model, X):
    model = clone(model).set_params(n_components=1)
    y = np.arange(12) % 3
    try:
        embedded = model.fit_transform(X, y)
    except ValueError as error:
        assert "identical" in str(error)  # noqa: PT017
    else:
        assert np.isfinite(embedded).all()


@pytest.mark.parametrize("cls", [AdaptiveLDE, LDE, LPP, ANMM, IsoProjection])
def test_too_many_components(make_classes, cls):
    X, y = make_classes(n_features=3)
    with pytest.raises(ValueError, match=r"rank .* is 3\."):
        cls(4).fit(np.c_[X, X], y)


def test_max_components_is_clipped_and_yields_to_n_components(make_classes):
    X, y = make_classes()
    assert AdaptiveLDE(max_components=30).fit(X, y).n_components_ == 8
    assert AdaptiveLDE(max_components=2).fit(X, y).n_components_ == 2
    assert AdaptiveLDE(5, max_components=2).fit(X, y).n_components_ == 5


@pytest.mark.parametrize(
    "relabel",
    [
        lambda y: y * 22.5,
        lambda y: np.array(list("abcd"))[y],
        lambda y: np.c_[y // 2, y % 2] * 15.0,
        lambda y: pd.DataFrame({"side": np.array(["l", "r"])[y // 2], "pitch": y % 2}),
    ],
)
def test_labels_of_any_type(make_classes, relabel):
    X, y = make_classes()
    expected = AdaptiveLDE().fit(X, y).components_
    assert_array_equal(AdaptiveLDE().fit(X, relabel(y)).components_, expected)


@supervised
def test_continuous_labels_are_refused(make_classes, model):
    X, _ = make_classes()
    with pytest.raises(ValueError, match="Bin them"):
        model.fit(X, X[:, :2])
