import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skpose import (
    AugmentedRegressor,
    CropRefiner,
    HeadCropper,
    HeadPoseEstimator,
    PixelFeatures,
)
from skpose.datasets import make_heads
from skpose.metrics import rotation_errors

HEADS = make_heads(6, poses=70, size=(32, 32), random_state=0)


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.seen_ = X, y, groups
        return self

    def predict(self, X):
        return np.zeros(len(X))


class GroupRecorder(Recorder):
    __metadata_request__fit = {"groups": True}


def test_copies_keep_their_label_and_group():
    X, y = HEADS.images[:10], np.arange(10.0)
    model = AugmentedRegressor(Recorder(), n_copies=3, max_copies=25, mirror=False)
    images, labels, groups = model.fit(X, y, groups=y + 100).estimator_.seen_
    assert len(images) == 35
    assert_array_equal(images[:10], X)
    assert_array_equal(groups, labels + 100)
    for copy, label in zip(images[10:], labels[10:], strict=True):
        distances = np.abs(X - copy.astype(float)).mean(axis=(1, 2))
        assert distances.argmin() == label
        assert distances.min() > 0


def test_rows_stay_rows():
    rows = HEADS.images.reshape(len(HEADS.images), -1)
    model = AugmentedRegressor(Ridge(1e6), image_shape=(32, 32))
    assert (
        model.fit(rows[70:], HEADS.angles[70:]).score(rows[:70], HEADS.angles[:70])
        > 0.3
    )


def test_nothing_is_mirrored_unless_that_is_asked_for():
    model = AugmentedRegressor(Recorder(), shift=0, scale=0)
    images, labels, _ = model.fit(HEADS.images[[5, 5]], [7, 7]).estimator_.seen_
    assert model.mirror_rule_ is None
    assert_array_equal(images[2], HEADS.images[5])
    assert_array_equal(labels, [7] * 4)


def test_mirrored_labels_stay_in_the_range_of_labels_that_wrap():
    y = np.array([350.0, 20, 30, 320])
    model = AugmentedRegressor(Recorder(), mirror=True).fit(HEADS.images[:4], y)
    assert sorted(model.estimator_.seen_[1][4:]) == [10, 40, 330, 340]


@pytest.mark.parametrize("search", [False, True])
def test_groups_reach_nested_steps(search):
    last = (
        GridSearchCV(Ridge(), {}, cv=LeaveOneGroupOut()) if search else GroupRecorder()
    )
    inner = make_pipeline(
        PixelFeatures(size=(8, 8)), make_pipeline("passthrough", last)
    )
    model = AugmentedRegressor(inner).fit(HEADS.images, HEADS.angles, HEADS.subjects)
    fitted = model.estimator_[-1][-1]
    assert (fitted.n_splits_ if search else len(set(fitted.seen_[2]))) == 6


def test_without_groups_copies_share_a_fold_with_their_originals():
    labels = np.arange(60.0)
    model = AugmentedRegressor(GroupRecorder()).fit(HEADS.images[::7], labels)
    images, labels, groups = model.estimator_.seen_
    assert images.shape == (120, 32, 32)
    assert_array_equal(groups, groups[labels.astype(int)])


def test_fitted_on_rows_it_takes_images_of_another_size():
    rows = HEADS.images.reshape(len(HEADS.images), -1)
    model = AugmentedRegressor(image_shape=(32, 32)).fit(rows, HEADS.angles)
    wider = model.predict(HEADS.images.repeat(2, axis=2))
    assert_allclose(wider, model.predict(rows), atol=0.01)


@pytest.mark.parametrize(
    ("mirror", "columns", "expected"),
    [
        (True, None, [-10, 20, -30]),
        (True, ["Pitch", "roll", "yaw"], [10, -20, -30]),
        (([1, -1, 1], [0, 180, 0]), None, [10, 160, 30]),
        (False, None, [10, 20, 30]),
    ],
)
def test_a_stated_mirror_rule(mirror, columns, expected):
    y = pd.DataFrame([[10, 20, 30]] * 2, columns=columns)
    model = AugmentedRegressor(Recorder(), mirror=mirror, shift=0, scale=0)
    images, labels, _ = model.fit(HEADS.images[[5, 5]], y).estimator_.seen_
    assert_array_equal(labels[2:], [expected] * 2)
    assert_array_equal(images[2], HEADS.images[5][:, :: -1 if mirror else 1])


@pytest.mark.parametrize("mirror", [([-1], [0]), ([2, 1], [0, 0]), (-1, 1), [[1], 2]])
def test_a_wrong_mirror_rule_shows_a_right_one(mirror):
    with pytest.raises(ValueError, match=r"\[180, 0\]"):
        AugmentedRegressor(mirror=mirror).fit(HEADS.images[:4], HEADS.angles[:4])


def test_rolled_copies_have_the_labels_of_their_pictures():
    poses = [(0, 0, 0), (50, 10, 5), (-60, -10, 0)]
    heads = make_heads(4, poses=poses, size=(128, 128), random_state=0)
    model = AugmentedRegressor(Recorder(), n_copies=3, roll=30, mirror=True)
    images, labels, _ = model.fit(heads.images, heads.angles).estimator_.seen_
    assert labels[12:, 2].std() > 10
    assert rotation_errors(labels, HeadPoseEstimator().predict(images)).mean() < 7


def test_roll_refuses_radians():
    with pytest.raises(ValueError, match="leave roll at 0"):
        AugmentedRegressor(roll=10).fit(HEADS.images, np.radians(HEADS.angles))


@pytest.mark.parametrize("option", [{"roll": 10}, {"mirror": True}])
def test_labels_are_changed_only_if_their_meaning_is_known(option):
    y = pd.DataFrame(HEADS.angles, columns=["tilt", "pan"])
    with pytest.raises(ValueError, match="must be named yaw"):
        AugmentedRegressor(**option).fit(HEADS.images, y)


class Flatten(BaseEstimator):
    """A step without fit_transform."""

    def fit(self, X, y=None):
        self.is_fitted_ = True
        return self

    def transform(self, X):
        return np.reshape(X, (len(X), -1))


class WeightRecorder(Recorder):
    __metadata_request__fit = {"sample_weight": True}

    def fit(self, X, y, sample_weight=None):
        self.seen_ = y, sample_weight
        return self


def test_the_estimator_runs_as_it_would_alone(tmp_path):
    inner = TransformedTargetRegressor(
        make_pipeline(Flatten(), Ridge(1e6), memory=str(tmp_path)),
        transformer=StandardScaler(),
    )
    model = AugmentedRegressor(inner, n_copies=0).fit(HEADS.images, HEADS.angles)
    assert any(tmp_path.rglob("output.pkl"))
    expected = clone(inner).fit(HEADS.images, HEADS.angles).predict(HEADS.images)
    assert_allclose(model.predict(HEADS.images), expected)


@pytest.mark.parametrize("request_", [True, False, "people"])
def test_routed_groups_go_where_they_are_requested(request_):
    X, y, name = HEADS.images[:10], np.arange(10.0), request_
    with config_context(enable_metadata_routing=True):
        last = Recorder().set_fit_request(groups=request_)
        model = AugmentedRegressor(make_pipeline(PixelFeatures(), last))
        model.fit(X, y, **{True: {"groups": y}, False: {}}.get(name, {"people": y}))
    _, labels, groups = model.estimator_[-1].seen_
    assert_array_equal(groups, labels if request_ else None)


def test_routed_groups_reach_a_search():
    with config_context(enable_metadata_routing=True):
        inner = make_pipeline(PixelFeatures(size=(8, 8)), Ridge())
        model = AugmentedRegressor(GridSearchCV(inner, {}, cv=LeaveOneGroupOut()))
        model.fit(HEADS.images, HEADS.angles, groups=HEADS.subjects)
    assert model.estimator_.n_splits_ == 6


@pytest.mark.parametrize("name", ["sample_weight", "weightrecorder__sample_weight"])
def test_a_copy_has_the_weight_of_its_original(name):
    y = np.arange(10.0)
    model = AugmentedRegressor(make_pipeline(PixelFeatures(), WeightRecorder()))
    model.fit(HEADS.images[:10], y, **{name: pd.Series(y + 1, index=y[::-1])})
    labels, weights = model.estimator_[-1].seen_
    assert_array_equal(weights, labels + 1)


def test_weights_that_no_step_takes_are_an_error():
    with pytest.raises(TypeError, match="sample_weight"):
        AugmentedRegressor(Recorder()).fit(
            HEADS.images[:2], [0, 1], sample_weight=[1, 2]
        )


@pytest.mark.parametrize("rows", [False, True])
def test_a_first_step_that_is_not_skposes_gets_the_form_of_x(rows):
    X = HEADS.images.reshape(420, -1) if rows else HEADS.images
    first = FunctionTransformer(lambda batch: batch.reshape(-1, *X.shape[1:]) / 255)
    inner = make_pipeline(first, PixelFeatures(image_shape=(32, 32)), Ridge(100))
    model = AugmentedRegressor(inner, image_shape=(32, 32)).fit(X, HEADS.angles)
    assert model.score(X, HEADS.angles) > 0.8


@pytest.mark.cascade
def test_crops_stay_images_under_pandas_output():
    inner = make_pipeline(CropRefiner(), PixelFeatures(), Ridge())
    with config_context(transform_output="pandas"):
        model = make_pipeline(HeadCropper(), AugmentedRegressor(inner))
        X = make_heads(2, poses=5, crop=False, random_state=0).images
        assert model.fit(X, HEADS.angles[:10]).predict(X).shape == (10, 2)
