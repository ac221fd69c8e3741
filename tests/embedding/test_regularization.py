"""The ridge that follows the data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import gmean
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from skpose import LDE, LDECV, LPP, AdaptiveLDE, IsoProjection
from tests import reference


def nearest_after(model):
    return make_pipeline(clone(model), KNeighborsClassifier(1))


@pytest.mark.parametrize("n_samples", [22, 60, 500])  # the first is singular
def test_the_ridge_is_a_share_of_the_geometric_mean(make_classes, n_samples):
    X, y = make_classes(n_samples, 20)
    between, within = reference.adaptive_lde_scatters(X, y)
    spectrum, ridge = np.linalg.eigvalsh(within), 1.0
    for _ in range(500):
        ridge = 2.5 * 20 / (n_samples + 2.5 * 20) * gmean(spectrum + ridge)
    expected, _ = reference.solve(between, within + ridge * np.eye(20))
    assert_allclose(AdaptiveLDE().fit(X, y).eigenvalues_, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("model", "most_lost"),
    [
        (AdaptiveLDE(9), 0.05),
        (AdaptiveLDE(9, solver="trace_ratio"), 0.06),
        (LDE(9), 0.05),
        (LPP(20), 0.08),
        (IsoProjection(20), 0.13),
    ],
    ids=repr,
)
def test_no_cliff_where_the_samples_pass_the_features(model, most_lost):
    X, y = load_digits(return_X_y=True)
    plain, embedded = (
        np.array([own.fit(X[:n], y[:n]).score(X[n:], y[n:]) for n in range(50, 131, 4)])
        for own in (KNeighborsClassifier(1), nearest_after(model))
    )
    assert (plain - embedded).max() < most_lost
    assert np.diff(embedded).min() > -0.03


@pytest.mark.parametrize("model", [AdaptiveLDE(2), LDE(2)], ids=repr)
def test_a_feature_in_large_units_does_not_drown_the_others(model):
    # A nearest neighbour alone gets 72 %, and no more after a ridge of 1.
    X, y = load_wine(return_X_y=True)
    assert cross_val_score(nearest_after(model), X, y).mean() > 0.92


@pytest.mark.parametrize(
    "model",
    [AdaptiveLDE(), AdaptiveLDE(solver="trace_ratio"), LDE(), LDECV()],
    ids=repr,
)
def test_no_ridge_on_a_singular_scatter_is_an_error(make_classes, model):
    with pytest.raises(ValueError, match=r"singular.*PCA"):
        clone(model).set_params(regularization=0).fit(*make_classes(40, 60))
