import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpose._finding import shipped_networks


@pytest.mark.parametrize("count", [2, 4, 5, 16, 17, 39])
def test_batches_give_each_window_its_own_outputs(count):
    network = shipped_networks().reader.network
    stack = np.random.default_rng(0).standard_normal((count, 64, 64), np.float32)
    alone = [network(window[None])[0] for window in stack]
    assert_allclose(network(stack), alone, atol=1e-5)
