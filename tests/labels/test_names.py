"""Columns named yaw, pitch and roll count everywhere, in any order and letter case."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_validate

from skpose import (
    AugmentedRegressor,
    HeadPoseEstimator,
    PoseRegressor,
    make_lde_pipeline,
)
from skpose.angles import convert, relative_to, to_rotation
from skpose.datasets import make_heads
from skpose.head import crop_boxes
from skpose.metrics import (
    angle_errors,
    exact_rate,
    make_angle_scorer,
    mean_angle_error,
    rotation_errors,
    snap_angles,
)
from skpose.plot import plot_error_by_angle, plot_poses, plot_worst_predictions
from skpose.video import PoseTracker

POSES = [(yaw, pitch, pitch / 2) for yaw in (-40, 0, 40) for pitch in (-15, 15)]
HEADS = make_heads(4, poses=POSES, crop=False, random_state=0)
CROPS = crop_boxes(HEADS.images, HEADS.boxes, scale=1.4)
TABLE = pd.DataFrame(HEADS.angles, columns=["Yaw", "PITCH", "roll"])
SHUFFLED = TABLE[["PITCH", "roll", "Yaw"]]


def test_metrics_match_columns_by_name():
    predicted = TABLE + np.array([1, 2, 3])
    assert mean_angle_error(SHUFFLED, predicted).tolist() == [2, 3, 1]
    assert not mean_angle_error(TABLE.assign(id=1), SHUFFLED.assign(id=1)).any()
    assert mean_angle_error(TABLE["PITCH"], predicted) == 2
    assert_array_equal(snap_angles(predicted, SHUFFLED), TABLE)
    with pytest.raises(ValueError, match="y_pred holds"):
        mean_angle_error(TABLE[["Yaw"]], predicted[["roll"]])


@pytest.mark.parametrize("make", [AugmentedRegressor, PoseRegressor, HeadPoseEstimator])
def test_scores_do_not_depend_on_the_order_of_columns(make):
    model = make().fit(CROPS[6:], SHUFFLED[6:])
    for scorer in (
        lambda model, X, y: model.score(X, y),
        make_angle_scorer(),
        make_angle_scorer("rotation"),
        make_angle_scorer(angle="yaw"),
    ):
        scores = [scorer(model, CROPS[:6], y[:6]) for y in (TABLE, SHUFFLED)]
        assert scores[0] == pytest.approx(scores[1])
        assert scores[0] > -10


def test_several_scorers_at_once():
    scoring = {name: make_angle_scorer(angle=name) for name in ("yaw", "roll")}
    plain, named = (
        cross_validate(HeadPoseEstimator(), CROPS, y, scoring=scoring, cv=2)
        for y in (HEADS.angles, SHUFFLED)
    )
    assert_allclose(named["test_roll"], plain["test_roll"])


def test_the_tracker_puts_a_models_columns_in_their_places():
    model = PoseRegressor(make_lde_pipeline()).fit(CROPS, TABLE[["PITCH", "Yaw"]])
    tracker = PoseTracker(model)
    assert_array_equal(tracker.update(HEADS.images[0]).angles, [[-40, -15, np.nan]])


def test_rotations_and_plots():
    assert_array_equal(to_rotation(SHUFFLED), to_rotation(HEADS.angles))
    assert plot_poses(CROPS[:1], SHUFFLED[:1]).captions[0].get_text().startswith("-40")
    lines = plot_error_by_angle(SHUFFLED, TABLE).lines
    assert [line.get_label() for line in lines] == ["pitch", "roll", "yaw"]
    assert not any(line.get_ydata().any() for line in lines)


def test_predictions_may_have_other_columns_and_missing_values():
    truth = pd.DataFrame({"yaw": [10, 0], "pitch": [20, 0]})
    answers = pd.DataFrame({"pitch": [20, 0], "yaw": [10, None], "score": [0.5, 0]})
    errors = mean_angle_error(truth, answers.astype("Float64"))
    assert errors.tolist() == [45, 0]


STILL = pd.DataFrame({"pitch": [20.0] * 3, "yaw": 0.0, "roll": 5.0})


@pytest.mark.parametrize("neutral", [STILL.median(), STILL.iloc[0], STILL, [0, 20, 5]])
def test_a_still_head_is_zeroed_by_a_row_of_its_table(neutral):
    assert_allclose(relative_to(STILL, neutral), np.zeros((3, 3)), atol=1e-9)


@pytest.mark.parametrize(
    "call",
    [
        to_rotation,
        lambda angles: convert(angles, "skpose", "300w-lp"),
        lambda angles: relative_to(angles, [10, 20]),
        lambda angles: relative_to([10, 20], angles),
        lambda angles: rotation_errors(angles, angles + 1),
    ],
)
def test_other_columns_are_passed_over_and_a_missing_angle_is_named(call):
    timed = TABLE.assign(time=3.0)[["time", "PITCH", "Yaw"]]
    assert_allclose(call(timed), call(HEADS.angles[:, :2]))
    for incomplete in (TABLE[["Yaw", "roll"]], TABLE["Yaw"][:3]):
        with pytest.raises(ValueError, match="one named 'pitch'"):
            call(incomplete)
    with pytest.raises(ValueError, match="one named 'yaw'"):
        call(TABLE.assign(yaw=0))


def test_metrics_take_rows_and_whole_tables_of_the_command():
    assert not angle_errors(SHUFFLED.iloc[0], TABLE.iloc[0]).any()
    rows = TABLE.assign(file="a.jpg")
    assert not mean_angle_error(rows, SHUFFLED).any()
    assert not mean_angle_error(rows, HEADS.angles).any()
    assert exact_rate(TABLE["PITCH"], TABLE + 1, grid=SHUFFLED) == 1


@pytest.mark.parametrize("labels", ["array", "other names"])
def test_scores_go_by_the_columns_that_a_model_was_told(labels):
    y = TABLE[["PITCH", "Yaw"]].to_numpy()
    if labels == "other names":
        y = pd.DataFrame(y, columns=["tilt", "pan"])
    model = PoseRegressor(columns=["pitch", "yaw"]).fit(CROPS[6:], y[6:])
    truth, angles = HEADS.angles[:6, :2], model.predict(CROPS[:6])[:, ::-1]
    for given in (y[:6], TABLE[["Yaw", "PITCH"]][:6]):
        assert model.score(CROPS[:6], given) == pytest.approx(r2_score(truth, angles))
        for scorer, error in [
            (make_angle_scorer(), mean_angle_error(truth, angles).mean()),
            (make_angle_scorer(angle="yaw"), mean_angle_error(truth, angles)[0]),
            (make_angle_scorer("rotation"), rotation_errors(truth, angles).mean()),
        ]:
            assert scorer(model, CROPS[:6], given) == pytest.approx(-error)


def test_a_scorer_takes_some_of_a_models_angles_and_refuses_others():
    model = AugmentedRegressor().fit(CROPS, SHUFFLED)
    errors = mean_angle_error(SHUFFLED, model.predict(CROPS))
    score = make_angle_scorer()(model, CROPS, TABLE[["Yaw", "PITCH"]])
    assert score == pytest.approx(-errors[[0, 2]].mean())
    model.fit(CROPS, TABLE["PITCH"])
    with pytest.raises(ValueError, match="one named 'yaw'"):
        make_angle_scorer(angle="yaw")(model, CROPS, TABLE)


def test_plots_put_each_angle_in_its_place():
    some = TABLE[["roll", "PITCH"]].assign(time=1.0)[:1]
    assert plot_poses(CROPS[:1], some).captions[0].get_text() == "?, -15°, -8°"
    artists = plot_worst_predictions(CROPS[:1], some, some.to_numpy() + 1)
    assert artists.captions[0].get_text() == "true ?, -15°, -8°\npredicted ?, -14°, -6°"
