"""An embedding that a researcher adds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.utils.estimator_checks import check_estimator

from skpose.embedding import GraphEmbedding, laplacian_scatter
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
    assert_allclose(ByDistance().fit(X, y).eigenvalues_, reference.solve(*scatters)[0])


def test_graphs_in_place_of_scatters_get_a_clear_error():
    class Graphs(GraphEmbedding):
        def scatters(self, samples):
            return weights(samples.y), weights(samples.y)

    with pytest.raises(ValueError, match="use laplacian_scatter"):
        Graphs().fit(np.eye(8, 3), np.arange(8) % 2)
