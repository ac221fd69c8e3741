import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline

from skpose import AugmentedRegressor, PixelFeatures
from skpose.augment._windows import compose, cut
from skpose.datasets import make_heads

HEADS = make_heads(6, poses=70, size=(32, 32), random_state=0)


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.seen_ = X, y, groups
        return self

    def predict(self, X):
        return np.zeros(len(X))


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


@pytest.mark.parametrize(
    ("relabel", "signs", "offsets"),
    [
        (lambda y: y, [-1, 1], [0, 0]),
        (lambda y: y + 90, [-1, 1], [180, 0]),
        (lambda y: y - np.array([20, 0]), [-1, 1], [-40, 0]),
        (lambda y: y[:, ::-1], [1, -1], [0, 0]),
        (lambda y: y[:, 1], [1], [0]),
    ],
)
def test_the_mirror_rule_is_read_from_the_data(relabel, signs, offsets):
    rule = AugmentedRegressor().fit(HEADS.images, relabel(HEADS.angles)).mirror_rule_
    assert_array_equal(rule[0], signs)
    assert_allclose(rule[1], offsets, atol=2)


def test_nothing_is_mirrored_if_no_rule_holds():
    one_sided = HEADS.angles[:, 0] > 20
    assert (
        AugmentedRegressor().fit(HEADS.images, HEADS.angles.sum(axis=1)).mirror_rule_
        is None
    )
    model = AugmentedRegressor().fit(HEADS.images[one_sided], HEADS.angles[one_sided])
    assert model.mirror_rule_ is None


def test_windows_compose_like_repeated_cuts():
    ramp = np.add.outer(np.arange(200.0), 2 * np.arange(200.0))
    first, second = np.array([[0.1, -0.05, -0.4]]), np.array([[-0.1, 0.2, -0.7]])
    twice = cut(cut(ramp, first[0], (200, 200)), second[0], (50, 50))
    assert_allclose(cut(ramp, compose(first, second)[0], (50, 50)), twice, atol=0.2)


@pytest.mark.parametrize("offset", [0, 4])
def test_mirrored_labels_stay_on_the_grid(offset):
    heads = make_heads(3, size=(32, 32), random_state=0)
    model = AugmentedRegressor().fit(heads.images, heads.angles + np.array([offset, 0]))
    assert_array_equal(model.mirror_rule_[1], [2 * offset, 0])


@pytest.mark.parametrize("search", [False, True])
def test_groups_reach_nested_steps(search):
    last = GridSearchCV(Ridge(), {}, cv=LeaveOneGroupOut()) if search else Recorder()
    inner = make_pipeline(
        PixelFeatures(size=(8, 8)), make_pipeline("passthrough", last)
    )
    model = AugmentedRegressor(inner).fit(HEADS.images, HEADS.angles, HEADS.subjects)
    fitted = model.estimator_[-1][-1]
    assert (fitted.n_splits_ if search else len(set(fitted.seen_[2]))) == 6


def test_without_groups_copies_share_a_fold_with_their_originals():
    labels = np.arange(60.0)
    model = AugmentedRegressor(Recorder(), mirror=False).fit(HEADS.images[::7], labels)
    images, labels, groups = model.estimator_.seen_
    assert images.shape == (120, 32, 32)
    assert_array_equal(groups, groups[labels.astype(int)])


@pytest.mark.parametrize("estimator", [None, Ridge(1e6)])
def test_fitted_on_rows_it_takes_images_of_another_size(estimator):
    rows = HEADS.images.reshape(len(HEADS.images), -1)
    model = AugmentedRegressor(estimator, image_shape=(32, 32)).fit(rows, HEADS.angles)
    wider = model.predict(HEADS.images.repeat(2, axis=2))
    assert_allclose(wider, model.predict(rows), atol=0.01)
