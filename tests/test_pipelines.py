import numpy as np
import pytest
from sklearn import config_context
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    cross_val_score,
)

from skpose import (
    ContourletFeatures,
    make_contourlet_pipeline,
    make_lde_pipeline,
    make_pose_pipeline,
)
from skpose.datasets import make_heads
from skpose.head import crop_boxes
from skpose.metrics import exact_rate, make_angle_scorer, mean_angle_error, snap_angles


@pytest.fixture(scope="module")
def heads():
    return make_heads(6, random_state=0)


def test_lde_beats_its_paper_on_unseen_people(pointing):
    splits = GroupShuffleSplit(3, test_size=5, random_state=0)
    truth, predicted = [], []
    for train, test in splits.split(pointing.images, groups=pointing.subjects):
        model = make_lde_pipeline().fit(pointing.images[train], pointing.angles[train])
        truth += list(pointing.angles[test])
        predicted += list(model.predict(pointing.images[test]))
    assert (mean_angle_error(truth, predicted) < [10.09, 11.64]).all()
    assert (exact_rate(truth, predicted) > 0.47).all()


def test_contourlets_classify_unseen_people(pointing):
    yaw, pitch = pointing.angles.T
    kept = (pitch == 0) & (yaw % 30 == 0)
    scores = cross_val_score(
        make_contourlet_pipeline(),
        pointing.images[kept],
        pointing.target[kept],
        groups=pointing.subjects[kept],
        cv=GroupShuffleSplit(5, train_size=5, random_state=0),
    )
    assert scores.mean() > 0.8


def test_lde_in_a_parallel_grid_search(heads):
    search = GridSearchCV(
        make_lde_pipeline(),
        {"embed__n_components": [1, 30]},
        scoring=make_angle_scorer(),
        cv=GroupKFold(2),
        n_jobs=2,
    ).fit(heads.images, heads.angles, groups=heads.subjects)
    assert search.best_estimator_["embed"].n_components_ == 30
    assert search.best_score_ > -12


@pytest.mark.parametrize("make", [make_lde_pipeline, make_contourlet_pipeline])
def test_two_people_and_three_poses_are_enough(make):
    heads = make_heads(22, poses=[(-60, 0), (0, 0), (60, 0)], random_state=0)
    rows, yaw = heads.images.reshape(66, -1), heads.angles[:, 0]
    model = make(image_shape=(64, 64)).fit(rows[:6], yaw[:6])
    assert exact_rate(yaw[6:], model.predict(rows[6:])) > 0.8


@pytest.mark.parametrize("classifier", ["knn", "centroid"])
def test_the_contourlet_papers_settings_give_its_figures(heads, classifier):
    model = make_contourlet_pipeline(
        features=ContourletFeatures(),
        variance=0.95,
        n_components=3,
        shrinkage=None,
        classifier=classifier,
    ).fit(heads.images, heads.angles[:, 0])
    assert model["pca"].n_features_in_ == 2760
    assert np.cumsum(model["pca"].explained_variance_ratio_)[-1] >= 0.95
    assert model[:-1].transform(heads.images).shape == (len(heads.images), 3)


@pytest.fixture(scope="module")
def split(pointing):
    test = pointing.subjects % 5 == 1
    return ~test, test


@pytest.fixture(scope="module")
def pose_model(pointing, split):
    return make_pose_pipeline().fit(
        pointing.images[split[0]], pointing.angles[split[0]]
    )


@pytest.mark.cascade
def test_pose_on_unseen_people(pointing, split, pose_model):
    truth = pointing.angles[split[1]]
    angles, bounds = pose_model.predict(pointing.images[split[1]], return_interval=True)
    assert (mean_angle_error(truth, snap_angles(angles, truth)) < [6.4, 6.6]).all()
    assert 0.85 < ((bounds[..., 0] <= truth) & (truth <= bounds[..., 1])).mean() < 0.96
    assert np.ptp(bounds, axis=2).mean() < 45


@pytest.mark.cascade
@pytest.mark.parametrize(
    "change", [(0.1, 0, 1), (0, -0.1, 1), (0, 0, 1.1), (0, 0, 0.9)]
)
def test_pose_forgives_a_wrong_box(
    pointing, pointing_frames, split, pose_model, change
):
    chosen = np.flatnonzero(split[1])[::3]
    boxes = pointing.boxes[chosen]
    boxes[:, :2] += boxes[:, 2:] * change[:2]
    crops = crop_boxes(pointing_frames.images[chosen], boxes, scale=1.8 * change[2])
    moved = pose_model.predict(crops) - pose_model.predict(pointing.images[chosen])
    assert (abs(moved).mean(axis=0) < 3).all()


@pytest.mark.cascade
def test_pose_of_a_mirrored_face(pointing, split, pose_model):
    X = pointing.images[split[1]][::3]
    difference = pose_model.predict(X[:, :, ::-1]) * [-1, 1] - pose_model.predict(X)
    assert (abs(difference).mean(axis=0) < [8, 4]).all()


@pytest.mark.cascade
def test_pose_is_unsure_of_what_it_has_not_seen(pointing, pose_model, heads):
    noise = np.random.default_rng(0).random((5, 128, 128))
    for X in (0 * noise, noise, pointing.images[::90, ::-1], heads.images[::9]):
        _, bounds = pose_model.predict(X, return_interval=True)
        assert np.ptp(bounds, axis=2).mean() > 140


@pytest.mark.cascade
def test_pose_from_whole_frames(pointing_frames, split):
    X, y = pointing_frames.images, pointing_frames.angles
    model = make_pose_pipeline(locate=True, n_jobs=2).fit(X[split[0]], y[split[0]])
    assert (mean_angle_error(y[split[1]], model.predict(X[split[1]])) < [9, 10]).all()
    _, bounds = model.predict(0 * X[:1], return_interval=True)
    assert (np.ptp(bounds, axis=2) > 140).all()


@pytest.mark.cascade
@pytest.mark.parametrize("locate", [False, True])
def test_pose_from_rows_of_two_people_with_routed_groups(locate):
    heads = make_heads(3, poses=60, size=(96, 96), crop=not locate, random_state=0)
    rows = heads.images.reshape(180, -1)
    with config_context(enable_metadata_routing=True, transform_output="pandas"):
        model = make_pose_pipeline(locate=locate, image_shape=(96, 96))
        model.fit(rows[60:], heads.angles[60:], groups=heads.subjects[60:])
        angles, bounds = model.predict(rows[:60], return_interval=True)
    assert (mean_angle_error(heads.angles[:60], angles) < 10).all()
    assert bounds.shape == (60, 2, 2)
