"""scikit-learn's callbacks pass through the meta-estimators and LDECV."""

import pickle

import pytest
from sklearn import config_context
from sklearn.callback import AutoPropagatedCallbackMixin, FitCallback, ScoringMonitor
from sklearn.linear_model import Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_callback_support

from skpose import (
    LDECV,
    AugmentedRegressor,
    PixelFeatures,
    PoseRegressor,
    PosesAsClasses,
    make_pose_pipeline,
)
from skpose.datasets import make_heads

HEADS = make_heads(4, poses=[(-40, 0), (0, 0), (40, 0)], random_state=0)
ROWS = PixelFeatures(size=(4, 4)).fit_transform(HEADS.images)


class Recorder(AutoPropagatedCallbackMixin, FitCallback):
    def __init__(self, depth):
        self.max_propagation_depth, self.ended = depth, []

    def on_fit_task_end(self, estimator, context):
        self.ended.append((context.estimator_name, context.task_name))


def regressor():
    return make_pipeline(PixelFeatures(size=(4, 4)), Ridge())


@pytest.mark.parametrize(
    "cls", [AugmentedRegressor, PoseRegressor, PosesAsClasses, LDECV]
)
@pytest.mark.filterwarnings("ignore:X has rows of")
def test_scikit_learns_check(cls):
    check_callback_support(cls.__name__, cls())


@pytest.mark.cascade
@pytest.mark.filterwarnings("error:The auto-propagated")
def test_they_reach_the_steps_inside_the_pose_pipeline():
    recorder = Recorder(depth=2)
    model = make_pose_pipeline().set_callbacks(recorder).fit(HEADS.images, HEADS.angles)
    assert ("Pipeline", "fit-transform-refine") in recorder.ended
    assert recorder.ended[-2:] == [("PoseRegressor", "fit"), ("Pipeline", "fit")]
    assert b"Recorder" not in pickle.dumps(model["pose"])


@pytest.mark.filterwarnings("error:The auto-propagated")
def test_they_reach_the_child_of_poses_as_classes():
    recorder = Recorder(depth=1)
    PosesAsClasses(StandardScaler()).set_callbacks(recorder).fit(ROWS, HEADS.angles)
    assert recorder.ended == [("StandardScaler", "fit"), ("PosesAsClasses", "fit")]


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.filterwarnings("error:The auto-propagated")
def test_ldecv_reports_each_fold(n_jobs):
    recorder = Recorder(depth=1)
    model = Pipeline([("embed", LDECV(n_jobs=n_jobs))]).set_callbacks(recorder)
    model.fit(ROWS, HEADS.angles, embed__groups=HEADS.subjects)
    assert recorder.ended.count(("LDECV", "score-fold")) == 4


@pytest.mark.parametrize("cls", [AugmentedRegressor, PoseRegressor])
def test_a_monitor_scores_the_fitted_model_on_routed_images(cls):
    others = [HEADS.images[0], HEADS.images[1, 2:, 2:], HEADS.images[2]]
    with config_context(enable_metadata_routing=True):
        monitor = ScoringMonitor(scoring_val="r2")
        model = cls(regressor(), mirror=True).set_callbacks(monitor)
        model.fit(HEADS.images, HEADS.angles, X_val=others, y_val=HEADS.angles[:3])
    (entry,) = monitor.get_logs().val_scores
    assert entry["r2"] == pytest.approx(model.score(others, HEADS.angles[:3]))
