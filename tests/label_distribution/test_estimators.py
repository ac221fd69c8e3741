import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge

from skpose import LabelDistributionClassifier, LabelDistributionRegressor
from skpose.label_distribution._kernel_ridge import fit_kernel_ridge


def people(n_people, n_each=40, seed=0):
    """Features that depend on two angles and on the person; labels biased by person."""
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(n_people), n_each)
    angles = rng.uniform(-1, 1, (len(groups), 2)) * (80, 40)
    mixing = np.random.default_rng(99).normal(size=(2, 30)) / 50
    X = (
        np.sin(angles @ mixing + np.arange(30))
        + 0.5 * rng.normal(size=(n_people, 30))[groups]
    )
    return X, angles + 4 * rng.normal(size=(n_people, 2))[groups], groups


def test_the_exact_solver_is_kernel_ridge():
    X, y, _ = people(5)
    weights = np.linspace(0.1, 3, 150)
    model = fit_kernel_ridge(X[50:], y[50:], weights, 0.2 * np.eye(30), 0.1, 1000)
    mean = np.average(y[50:], axis=0, weights=weights)
    expected = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.02).fit(
        X[50:], y[50:] - mean, weights
    )
    assert_allclose(model.predict(X[:50])[0], expected.predict(X[:50]) + mean)


def test_the_answer_is_the_median_of_the_distribution():
    X, y, _ = people(8)
    model = LabelDistributionRegressor().fit(X[40:], y[40:])
    distribution = model.predict_distribution(X[:40])
    assert distribution.shape == (40, *model.grid_.shape)
    for rows, grid, answers in zip(
        distribution.swapaxes(0, 1), model.grid_, model.predict(X[:40]).T, strict=True
    ):
        medians = [
            np.interp(0.5, row.cumsum(), grid + (grid[1] - grid[0]) / 2) for row in rows
        ]
        inside = (answers > answers.min()) & (answers < answers.max())
        assert_allclose(answers[inside], np.array(medians)[inside], atol=1e-6)


def test_two_profiles_that_look_alike_are_not_averaged():
    y = np.repeat([-90, 90, 0], [60, 40, 100])
    X = (y == 0)[:, None] + np.random.default_rng(0).normal(0, 0.01, (200, 2))
    assert LabelDistributionRegressor(alpha=10).fit(X, y).predict([[0, 0]])[0] < -60


@pytest.mark.parametrize(("scale", "offset"), [(np.pi / 180, 0), (1, 90), (-1, 20)])
def test_the_labels_convention_does_not_matter(scale, offset):
    X, y, groups = people(6)
    plain, moved = (
        LabelDistributionRegressor()
        .fit(X[40:], labels[40:], groups[40:])
        .predict(X[:40])
        for labels in (y, y * scale + offset)
    )
    assert_allclose((moved - offset) / scale, plain, atol=1e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e6)])
def test_the_features_scale_and_order_do_not_matter(scale, offset):
    X, y, _ = people(6)
    expected = LabelDistributionRegressor().fit(X[40:], y[40:]).predict(X[:40])
    X = X * scale + offset
    assert_allclose(
        LabelDistributionRegressor().fit(X[:39:-1], y[:39:-1]).predict(X[:40]),
        expected,
        atol=1e-4,
    )


@pytest.mark.parametrize("with_groups", [True, False])
@pytest.mark.parametrize("coverage", [0.6, 0.9])
def test_intervals_cover_new_people(with_groups, coverage):
    X, y, groups = people(20)
    model = LabelDistributionRegressor(coverage=coverage).fit(
        X, y, groups if with_groups else None
    )
    X, y, _ = people(200, n_each=5, seed=1)
    _, bounds = model.predict(X, return_interval=True)
    covered = ((bounds[..., 0] <= y) & (y <= bounds[..., 1])).mean()
    # They allow for few and for unfamiliar samples, so they hold somewhat more.
    assert coverage < covered < 1 - (1 - coverage) / 8


def test_intervals_allow_for_people_whose_labels_are_all_askew():
    """Eight people are a small sample of such errors, however many images they have."""
    covers = []
    for seed in range(12):
        rng, groups = np.random.default_rng(seed), np.repeat(np.arange(108), 30)
        angles = rng.uniform(-80, 80, (len(groups), 2))
        X = angles + rng.normal(0, 2, angles.shape)
        y, known = angles + rng.normal(0, 8, (108, 2))[groups], groups < 8
        model = LabelDistributionRegressor().fit(X[known], y[known], groups[known])
        _, bounds = model.predict(X[~known], return_interval=True)
        covers.append((bounds[..., 0] <= y[~known]) & (y[~known] <= bounds[..., 1]))
    assert 0.88 < np.mean(covers) < 0.98


def test_strange_samples_get_the_whole_range():
    X, y, _ = people(10)
    model = LabelDistributionRegressor().fit(X, y[:, 0])
    _, bounds = model.predict(X[:3] + 5, return_interval=True)
    assert (bounds[:, 0] <= y[:, 0].min()).all()
    assert (bounds[:, 1] >= y[:, 0].max()).all()


def test_the_low_rank_form_is_nearly_as_good_in_linear_memory():
    X, y, _ = people(400, n_each=10)
    exact = LabelDistributionRegressor().fit(X[500:], y[500:])
    tracemalloc.start()
    low_rank = LabelDistributionRegressor(max_exact=600).fit(X[500:], y[500:])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    errors = [
        abs(model.predict(X[:500]) - y[:500]).mean() for model in (exact, low_rank)
    ]
    assert errors[1] < 1.15 * errors[0]
    assert peak < 3500**2 * 8 / 2


@given(
    X=arrays(
        np.float32,
        st.tuples(st.just(8), st.sampled_from([1, 3, 400])),
        elements=st.integers(-3, 3),
    ),
    y=arrays(np.int8, 8),
    max_exact=st.sampled_from([4, 100]),
)
def test_degenerate_data_gives_finite_answers(X, y, max_exact):
    regressor = LabelDistributionRegressor(max_exact=max_exact).fit(X, y)
    angles, bounds = regressor.predict(X, return_interval=True)
    assert np.isfinite(bounds).all()
    assert ((bounds[:, 0] <= angles) & (angles <= bounds[:, 1])).all()
    assert_allclose(
        LabelDistributionClassifier().fit(X, y % 3).predict_proba(X).sum(axis=1), 1
    )


def test_only_numeric_classes_teach_their_neighbours():
    y = np.repeat([-15, 0, 15], 10)
    X = np.eye(3).repeat(10, axis=0)
    numeric = LabelDistributionClassifier().fit(X, y).predict_proba(X[:1])[0]
    named = LabelDistributionClassifier().fit(X, y.astype(str)).predict_proba(X[:1])[0]
    expected = np.exp(-((np.arange(3) / 0.6) ** 2))
    assert_allclose(numeric, expected / expected.sum(), atol=0.01)
    assert_allclose(named, [1, 0, 0], atol=0.001)


def test_one_person_is_like_no_groups():
    X, y, groups = people(1)
    with_groups, without = (
        LabelDistributionRegressor().fit(X, y, g).predict(X, return_interval=True)[1]
        for g in (groups, None)
    )
    assert_array_equal(with_groups, without)


@pytest.mark.parametrize(
    ("relabel", "turn"),
    [
        (lambda y: y % 360, 360),
        (lambda y: (y + 360) % 360 - 180, 360),
        (lambda y: np.radians(y) % (2 * np.pi), 2 * np.pi),
    ],
)
def test_labels_that_wrap_are_answered_in_their_range(relabel, turn):
    X, y, groups = people(8)
    plain, wrapped = (
        LabelDistributionRegressor().fit(X[40:], labels[40:], groups[40:])
        for labels in (y, relabel(y))
    )
    angles, bounds = wrapped.predict(X[:40], return_interval=True)
    assert_allclose(angles, relabel(plain.predict(X[:40])), atol=1e-6 * turn)
    assert ((bounds[..., 0] <= angles) & (angles <= bounds[..., 1])).all()
    assert np.ptp(bounds, axis=2).max() < 0.51 * turn
    assert wrapped.score(X[:40], relabel(y[:40])) == pytest.approx(
        plain.score(X[:40], y[:40])
    )


@pytest.mark.parametrize("angles", [(-90, 90), (-100, 100), (0, 90, 180), (-3, 0, 3)])
def test_labels_that_are_only_far_apart_do_not_wrap(angles):
    y = np.repeat(angles, 10)
    model = LabelDistributionRegressor().fit(y[:, None], y)
    assert model.grid_.mean() == pytest.approx(np.mean(angles))


@pytest.mark.parametrize(
    ("unit", "label"),
    [(1, 9999), (1, -999), (np.pi / 180, 999), (np.pi / 180, -99), (1, np.nan)],
)
@pytest.mark.parametrize("count", [1, 50])
def test_an_impossible_label_is_named_by_its_row(unit, label, count):
    X, y, _ = people(3)
    y *= unit
    y[17 : 17 + count, 1] = label
    with pytest.raises(ValueError, match="in row 17 "):
        LabelDistributionRegressor().fit(X, y)


def test_a_crowded_pose_costs_the_others_nothing():
    X, y, groups = people(30)
    turned, rng = np.flatnonzero(groups >= 10)[::8], np.random.default_rng(0)
    frontal = np.sin(np.arange(30)) + 0.5 * rng.normal(size=(12, 30))
    errors = []
    for n_frontal in (12, 1900):
        crowd = np.resize(frontal, (n_frontal, 30)) + rng.normal(
            0, 0.02, (n_frontal, 30)
        )
        model = LabelDistributionRegressor().fit(
            np.r_[X[turned], crowd], np.r_[y[turned], rng.normal(0, 1, (n_frontal, 2))]
        )
        errors.append(abs(model.predict(X[:400]) - y[:400]).mean())
    assert errors[1] < 1.07 * errors[0]


@pytest.mark.parametrize("max_exact", [100, 6000])
def test_weights_silence_wrong_labels(max_exact):
    X, y, _ = people(12)
    is_wrong = np.arange(len(y)) % 2 == 1
    labels = np.where(is_wrong[:, None], -y, y)
    model = LabelDistributionRegressor(max_exact=max_exact)
    weighted, blind = (
        abs(
            model.fit(X[80:], labels[80:], None, weights).predict(X[:80]) - y[:80]
        ).mean()
        for weights in (np.where(is_wrong[80:], 1e-3, 1), None)
    )
    assert weighted < blind / 2


def test_a_feature_that_follows_the_angle_makes_few_labels_enough():
    rng = np.random.default_rng(0)
    y, X = rng.uniform(-90, 90, 230), rng.normal(size=(230, 500))
    X[:, 123] = (y + rng.normal(0, 3, 230)) / 1000
    model = LabelDistributionRegressor().fit(X[:30], y[:30])
    assert abs(model.predict(X[30:]) - y[30:]).mean() < 5


@pytest.mark.parametrize(
    "cls", [LabelDistributionRegressor, LabelDistributionClassifier]
)
@pytest.mark.parametrize("params", [{}, {"alpha": -1}])
def test_a_refit_that_fails_leaves_no_model(cls, params):
    X, y = np.eye(6), np.arange(6) % 2
    model = cls().fit(X, y).set_params(**params)
    with pytest.raises(ValueError, match=r"inconsistent|alpha"):
        model.fit(X, y[:4])
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_weights_that_sum_to_one_are_like_any_others():
    X, y, groups = people(4)
    plain, weighted = (
        LabelDistributionRegressor()
        .fit(X, y, groups, w)
        .predict(X, return_interval=True)[1]
        for w in (None, np.full(160, 1 / 160))
    )
    assert_allclose(weighted, plain, atol=1e-6)


def test_one_of_many_equally_good_features_gives_no_guess():
    rng = np.random.default_rng(0)
    y = rng.uniform(-90, 90, 240)
    X = np.sin(y[:, None] / 50 + rng.uniform(0, 7, 500)) + rng.normal(
        0, 0.5, (240, 500)
    )
    model = LabelDistributionRegressor().fit(X[:40], y[:40])
    assert model._guide.blur > 1
    assert abs(model.predict(X[40:]) - y[40:]).mean() < 6


def test_without_its_additions_it_is_the_published_method():
    """With one feature, the learnt metric is only a scale."""
    rng = np.random.default_rng(0)
    y = np.linspace(-60, 60, 80)
    X = (y + rng.normal(0, 5, 80))[:, None]
    model = LabelDistributionRegressor(first_guess=False, calibrate=False).fit(X, y)
    soft = np.exp(-((y[:, None] - model.grid_) ** 2) / 2 / (0.3 * y.std()) ** 2)
    ridge = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / (2 * X.var()))
    scores = ridge.fit(X, soft - soft.mean(axis=0)).predict(X) + soft.mean(axis=0)
    expected = scores.clip(0) ** 2
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(model.predict_distribution(X), expected, atol=1e-6)


def test_uncalibrated_intervals_are_the_middle_of_the_distribution():
    X, y, _ = people(6)
    y, new = y[40:, 0], X[:40]
    model = LabelDistributionRegressor(calibrate=False, coverage=0.5).fit(X[40:], y)
    angles, bounds, distribution = model.predict(new, True, True)
    assert_array_equal(angles, LabelDistributionRegressor().fit(X[40:], y).predict(new))
    edges = model.grid_ + np.diff(model.grid_)[0] / 2
    expected = np.array(
        [np.interp([0.25, 0.75], row.cumsum(), edges) for row in distribution]
    )
    inside = (angles > y.min()) & (angles < y.max())
    assert_allclose(bounds[inside], expected[inside], atol=1e-6)


def test_a_first_guess_mixes_features_where_the_labels_do():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(240, 50))
    y = 30 * X[:, :2] @ [[0.9, 0], [0.4, 1]] + rng.normal(0, 2, (240, 2))
    guide = LabelDistributionRegressor().fit(X[:40], y[:40])._guide
    assert_allclose(guide.slopes, [[27, 0], [12, 30]], atol=1.5)
    assert guide.slopes[0, 1] == 0
