import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from skpose._labels import balanced_weights


@pytest.mark.parametrize("grid", [15, 1e-9])
def test_the_weights_follow_the_density_over_all_pairs(grid):
    rng = np.random.default_rng(0)
    labels = np.r_[rng.normal(0, 2, (300, 2)), rng.uniform(-60, 60, (100, 2))]
    labels, weights = grid * np.round(labels / grid), rng.uniform(0.5, 2, 400)
    places = 20 * labels / np.ptp(labels, axis=0)
    densities = np.exp(-cdist(places, places, "sqeuclidean") / 2) @ weights
    typical = np.exp(np.average(np.log(densities), weights=weights / densities))
    expected = weights * np.minimum(3 * typical / densities, 1)
    assert expected[:300].mean() < 0.1 < expected[300:].mean()
    assert_allclose(balanced_weights(labels, weights), expected, rtol=1e-5)
