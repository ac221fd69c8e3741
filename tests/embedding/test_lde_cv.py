import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline

from skpose import LDE, LDECV
from skpose.metrics import make_angle_scorer

GRID = {"k1": [2, 7, 50], "k2": [3, 20], "n_components": [1, 3, 6]}


def nearest_after(embed):
    return Pipeline([("embed", embed), ("nearest", KNeighborsClassifier(1))])


@pytest.mark.parametrize("n_features", [8, 200])
@pytest.mark.parametrize("grouped", [False, True])
def test_equals_a_grid_search(make_classes, n_features, grouped):
    X, y = make_classes(n_features=n_features, spread=2 / np.sqrt(n_features))
    groups = np.arange(len(X)) % 7 if grouped else None
    search = GridSearchCV(
        nearest_after(LDE()),
        {f"embed__{name}": values for name, values in GRID.items()},
        cv=GroupKFold(3) if grouped else 3,
    ).fit(X, y, groups=groups)
    fast = LDECV(**GRID, cv=3, n_jobs=2).fit(X, y, groups)

    for key in ("split0", "split2", "mean", "std", "rank"):
        key += "_test_score"
        assert_allclose(fast.cv_results_[key], search.cv_results_[key])
    assert {
        f"embed__{k}": v for k, v in fast.best_params_.items()
    } == search.best_params_
    assert_array_equal(fast.components_, search.best_estimator_["embed"].components_)


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_it_inside_a_pipeline(make_classes, routing):
    X, y = make_classes()
    people = np.array(["ann", "bo", "cy"])[np.arange(len(X)) % 3]
    with config_context(enable_metadata_routing=routing):
        params = {"groups" if routing else "embed__groups": people}
        results = nearest_after(LDECV()).fit(X, y, **params)["embed"].cv_results_
    assert sum(key.startswith("split") for key in results) == 3
    expected = LDECV(cv=GroupKFold(3)).fit(X, y, people).cv_results_
    assert_array_equal(results["mean_test_score"], expected["mean_test_score"])


def test_grids_take_scalars_and_are_clipped_to_the_rank(make_classes):
    model = LDECV(n_components=(2, 50, 60), k1=3, k2=4).fit(*make_classes())
    assert model.cv_results_["param_n_components"].tolist() == [2, 8]


@pytest.mark.parametrize("k1", [(), (0, 1), (1.5,)])
def test_bad_grid(make_classes, k1):
    with pytest.raises(ValueError, match="k1 must be a positive integer"):
        LDECV(k1=k1).fit(*make_classes())


def test_one_group_cannot_be_held_out(make_classes):
    X, y = make_classes()
    with pytest.raises(ValueError, match="one person"):
        LDECV().fit(X, y, np.zeros(len(X)))


@pytest.mark.parametrize("scoring", ["r2", make_angle_scorer(angle="yaw")])
def test_scoring_equals_that_of_a_grid_search(make_classes, scoring):
    X, classes = make_classes(spread=0.5)
    y = pd.DataFrame({"pitch": 10.0 * (classes % 2), "yaw": 22.5 * classes})
    search = GridSearchCV(
        Pipeline([("embed", LDE()), ("nearest", KNeighborsRegressor(1))]),
        {f"embed__{name}": values for name, values in GRID.items()},
        scoring=scoring,
        cv=KFold(3),
    ).fit(X, y)
    fast = LDECV(**GRID, cv=KFold(3), scoring=scoring).fit(X, y)
    expected = search.cv_results_["mean_test_score"]
    assert np.ptp(expected) > 0.05
    assert_allclose(fast.cv_results_["mean_test_score"], expected)
