"""An embedding that a researcher adds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array, csr_matrix
from sklearn.utils.estimator_checks import check_estimator

from skpose.embedding import LDE, AdaptiveLDE, GraphEmbedding, laplacian_scatter
from tests import reference


def weights(y):
    y = np.reshape(y, (len(y), -1)).astype(float)
    return np.exp(-np.linalg.norm(y[:, None] - y, axis=2))


class ByDistance(GraphEmbedding):
    uses_labels = "values"

    def scatters(self, samples):
        X, close = samples.coordinates, weights(samples.y)
        return laplacian_scatter(X, 1 - close), laplacian_scatter(X, close)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_whole_estimator():
    check_estimator(ByDistance())


def test_it_gets_continuous_labels_in_the_order_of_its_samples():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 6))
    y = X[:, :2] + rng.normal(0, 0.3, (80, 2))
    scatters = (reference.laplacian_scatter(X, W) for W in (1 - weights(y), weights(y)))
    assert_allclose(
        ByDistance(regularization=0).fit(X, y).eigenvalues_,
        reference.solve(*scatters)[0],
    )


def test_graphs_in_place_of_scatters_get_a_clear_error():
    class Graphs(GraphEmbedding):
        def scatters(self, samples):
            return weights(samples.y), weights(samples.y)

    with pytest.raises(ValueError, match="use laplacian_scatter"):
        Graphs().fit(np.eye(8, 3), np.arange(8) % 2)


@pytest.mark.parametrize("base", [GraphEmbedding, LDE, AdaptiveLDE])
@pytest.mark.parametrize("n_features", [8, 200])
def test_a_graph_in_the_order_of_x(make_classes, base, n_features):
    X, y = make_classes(n_features=n_features)
    same = y[:, None] == y

    class Given(base):
        def scatters(self, samples):
            return [laplacian_scatter(samples.coordinates, W) for W in (~same, same)]

    class FromLabels(GraphEmbedding):
        def scatters(self, samples):
            X, _, labels, *_ = samples.sorted()
            assert (np.diff(labels) >= 0).all()
            same = labels[:, None] == labels
            return laplacian_scatter(X, ~same), laplacian_scatter(X, same)

    assert_allclose(
        Given(3).fit(X, y).components_, FromLabels(3).fit(X, y).components_, atol=1e-9
    )


@pytest.mark.parametrize("kind", [np.array, csr_array, csr_matrix])
def test_a_directed_graph_gives_the_sum_over_its_edges(kind):
    rng = np.random.default_rng(0)
    X, W = rng.normal(size=(9, 3)), np.triu(rng.random((9, 9)))
    steps = X[:, None] - X
    expected = np.einsum("ij,ijk,ijl->kl", W, steps, steps) / 2
    assert_allclose(laplacian_scatter(X, kind(W)), expected)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [(np.full((4, 4), np.nan), "NaN"), (np.ones((3, 3)), "4 samples")],
)
def test_a_bad_graph_is_refused(graph, cause):
    with pytest.raises(ValueError, match=cause):
        laplacian_scatter(np.eye(4), graph)


@pytest.mark.parametrize(
    ("between", "within", "cause"),
    [
        ([[1, np.nan], [np.nan, 1]], np.eye(2), "NaN"),
        (np.eye(2), [[np.inf, 0], [0, 1]], "infinity"),
        ([[1, 0.1], [0, 1]], np.eye(2), "not symmetric"),
        (np.eye(2), [[1, 0], [0.1, 1]], "not symmetric"),
        (np.eye(2), [[1, 0], [0, -1]], "negative weights"),
    ],
)
def test_a_bad_scatter_is_refused(make_classes, between, within, cause):
    class Faulty(GraphEmbedding):
        def scatters(self, samples):
            return between, within

    with pytest.raises(ValueError, match=cause):
        Faulty().fit(*make_classes(n_features=2))
