import numpy as np
import pytest


def make_classes(n_samples=120, n_features=8, n_classes=4, seed=0, spread=1.0):
    """Overlapping Gaussian classes of unequal size, in shuffled order."""
    rng = np.random.default_rng(seed)
    y = rng.integers(n_classes, size=n_samples)
    means = spread * rng.normal(size=(n_classes, n_features))
    return means[y] + rng.normal(size=(n_samples, n_features)), y


@pytest.fixture(name="make_classes", scope="session")
def make_classes_fixture():
    return make_classes
