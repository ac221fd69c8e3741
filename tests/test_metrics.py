import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import GridSearchCV

from skpose.metrics import (
    angle_errors,
    exact_rate,
    make_angle_scorer,
    mean_angle_error,
    mean_rotation_error,
    rotation_errors,
    snap_angles,
)

TRUE = np.array([[0, 0], [15, 30], [-30, 30], [45, 0]])
PREDICTED = np.array([[0, 10], [20, 30], [np.nan, 30], [45, 0]])


class Echo(RegressorMixin, BaseEstimator):
    def __init__(self, abstain_from=np.inf):
        self.abstain_from = abstain_from

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.where(np.abs(X) >= self.abstain_from, np.nan, X)


def test_error_per_angle_charges_nan():
    assert_allclose(mean_angle_error(TRUE, PREDICTED), [95 / 4, 10 / 4])
    assert mean_angle_error(TRUE[:, 0], PREDICTED[:, :1], nan_penalty=3) == 2
    assert_allclose(
        mean_angle_error(TRUE, PREDICTED, sample_weight=[1, 1, 0, 0]), [2.5, 5]
    )


def test_exact_rate_per_angle_never_counts_nan():
    assert_allclose(exact_rate(TRUE, PREDICTED), [0.5, 0.75])
    assert_allclose(exact_rate(TRUE, PREDICTED, grid=TRUE), [0.75, 1])


@given(st.floats(-200, 200), st.lists(st.integers(-90, 90), min_size=1))
def test_snapping_picks_the_nearest(angle, grid):
    (snapped,) = snap_angles([angle], grid)
    assert snapped in grid
    assert abs(snapped - angle) == pytest.approx(min(abs(g - angle) for g in grid))


def test_scorers():
    scores = [
        make_angle_scorer(*args, **options)(Echo(), PREDICTED, TRUE)
        for args, options in [
            ((), {}),
            ((), {"angle": "pitch"}),
            (("exact",), {"angle": "yaw", "grid": range(-90, 91, 15)}),
        ]
    ]
    assert_array_equal(scores, [-105 / 8, -2.5, 0.75])


def test_a_search_does_not_reward_abstaining():
    truth = np.linspace(-45, 45, 20)
    search = GridSearchCV(
        Echo(), {"abstain_from": [10, np.inf]}, scoring=make_angle_scorer(), cv=2
    ).fit(1.5 * truth, truth)
    assert search.best_params_ == {"abstain_from": np.inf}
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mean_angle_error(TRUE, PREDICTED[:, 0]), r"angles\[:, 0\]"),
        (lambda: mean_angle_error(PREDICTED, TRUE), "y_true contains NaN"),
        (lambda: snap_angles([1], 15), "must list"),
        (lambda: make_angle_scorer(angle="tilt"), "'yaw', 'pitch'"),
        (lambda: make_angle_scorer("rotation", angle="yaw"), "all angles"),
        (lambda: rotation_errors([1], [2]), "angle_errors"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_scorers_follow_column_names():
    table = pd.DataFrame(TRUE[:, ::-1], columns=["pitch", "yaw"])
    assert make_angle_scorer(angle="pitch")(Echo(), PREDICTED[:, ::-1], table) == -2.5


def test_rotation_error_is_the_angle_of_the_relative_rotation():
    true, predicted = np.random.default_rng(0).uniform(-170, 170, (2, 50, 3))
    first, second = (
        Rotation.from_euler("YXZ", angles * [1, -1, 1], degrees=True)
        for angles in (true, predicted)
    )
    expected = np.degrees((first.inv() * second).magnitude())
    assert_allclose(rotation_errors(true, predicted), expected)
    predicted[0], expected[0] = np.nan, 90
    assert_allclose(mean_rotation_error(true, predicted), expected.mean())
    scorer = make_angle_scorer("rotation")
    assert_allclose(scorer(Echo(), predicted, true), -expected.mean())


def test_roll_is_scored_only_where_it_has_a_true_value():
    predicted = np.array([[11.0, 22, 34]])
    assert make_angle_scorer(angle="roll")(Echo(), predicted, [[10, 20, 30]]) == -4
    assert_array_equal(mean_angle_error([[10, 20]], predicted), [1, 2])
    assert mean_angle_error([10], predicted) == 1
    table = pd.DataFrame({"Pitch": [20], "Yaw": [10]})
    assert_array_equal(mean_angle_error(table, predicted), [2, 1])
    assert mean_angle_error(table["Pitch"], predicted) == 2
    assert make_angle_scorer(angle="yaw")(Echo(), predicted, table) == -1
    expected = rotation_errors([[10, 20]], predicted)
    assert_allclose(rotation_errors(table, predicted), expected)


def test_errors_go_the_short_way_round():
    errors = angle_errors([359, -179, 0, 90], [1, 179, 180, -90])
    assert errors.tolist() == [2, 2, 180, 180]
    assert angle_errors([359, 400], [1, 30]).tolist() == [2, 10]
