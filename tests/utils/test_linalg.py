import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpose._utils._linalg import product


@pytest.mark.parametrize("n_rows", range(1, 8))
def test_a_product_is_the_same_for_few_rows_and_many(n_rows):
    rng = np.random.default_rng(0)
    A, B = (rng.standard_normal((n, 5000), np.float32) for n in (n_rows, 30))
    assert product(A, B.T).dtype == np.float32
    assert_allclose(product(A, B.T), A.astype(float) @ B.T, atol=1e-3)
