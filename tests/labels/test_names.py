"""Columns named yaw, pitch and roll count everywhere, in any order and letter case."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_validate

from skpose import (
    AugmentedRegressor,
    HeadPoseEstimator,
    PoseRegressor,
    make_lde_pipeline,
)
from skpose.angles import to_rotation
from skpose.datasets import make_heads
from skpose.head import crop_boxes
from skpose.metrics import make_angle_scorer, mean_angle_error, snap_angles
from skpose.plot import plot_error_by_angle, plot_poses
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
