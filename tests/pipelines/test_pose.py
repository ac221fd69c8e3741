import pickle

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.datasets import load_sample_images
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from skpose import FaceDetector, make_pose_pipeline
from skpose.augment._relabel import roll_labels
from skpose.datasets import make_heads
from skpose.head import crop_boxes, predict_faces
from skpose.metrics import make_angle_scorer, mean_angle_error, snap_angles
from skpose.video import PoseTracker
from tests.scenes import rolled

pytestmark = pytest.mark.cascade


def covered(model, X, y):
    _, bounds = model.predict(X, return_interval=True)
    return ((bounds[..., 0] <= y) & (y <= bounds[..., 1])).mean(axis=0)


@pytest.fixture(scope="module")
def heads():
    return make_heads(6, random_state=0)


@pytest.fixture(scope="module")
def split(pointing):
    test = pointing.subjects % 5 == 1
    return ~test, test


@pytest.fixture(scope="module")
def pose_model(pointing, split):
    return make_pose_pipeline().fit(
        pointing.images[split[0]], pointing.angles[split[0]]
    )


def test_pose_on_unseen_people(pointing, split, pose_model):
    truth = pointing.angles[split[1]]
    angles, bounds = pose_model.predict(pointing.images[split[1]], return_interval=True)
    assert (mean_angle_error(truth, snap_angles(angles, truth)) < [6, 5.5]).all()
    assert 0.85 < ((bounds[..., 0] <= truth) & (truth <= bounds[..., 1])).mean() < 0.97
    assert np.ptp(bounds, axis=2).mean() < 38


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


def test_pose_of_a_mirrored_face(pointing, split, pose_model):
    X = pointing.images[split[1]][::3]
    difference = pose_model.predict(X[:, :, ::-1]) * [-1, 1] - pose_model.predict(X)
    assert (abs(difference).mean(axis=0) < [8, 5]).all()


def test_pose_is_unsure_of_what_it_has_not_seen(pointing, pose_model, heads):
    noise = np.random.default_rng(0).random((5, 128, 128))
    for X in (0 * noise, noise, pointing.images[::90, ::-1], heads.images[::9]):
        _, bounds = pose_model.predict(X, return_interval=True)
        assert np.ptp(bounds, axis=2).mean() > 140


def test_pose_from_whole_frames(pointing_frames, split):
    X, y = pointing_frames.images, pointing_frames.angles
    model = make_pose_pipeline(locate=True, n_jobs=2).fit(X[split[0]], y[split[0]])
    assert (
        mean_angle_error(y[split[1]], model.predict(X[split[1]])) < [8.5, 6.5]
    ).all()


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


def test_fifty_labels_are_enough(pointing, split):
    errors = []
    for seed in range(3):  # one draw of the labels can cost a degree
        rows = np.random.default_rng(seed).choice(np.flatnonzero(split[0]), 50, False)
        model = make_pose_pipeline().fit(pointing.images[rows], pointing.angles[rows])
        predicted = model.predict(pointing.images[split[1]])
        errors.append(mean_angle_error(pointing.angles[split[1]], predicted))
    assert (np.mean(errors, axis=0) < 9).all()


def test_negatives_are_learnt_as_well_as_photos(pointing, split):
    X, y = 255 - pointing.images, pointing.angles
    model = make_pose_pipeline().fit(X[split[0]][::2], y[split[0]][::2])
    assert (mean_angle_error(y[split[1]], model.predict(X[split[1]])) < 8).all()


def test_frontal_frames_cost_nothing(pointing, split):
    rng, y = np.random.default_rng(0), pointing.angles
    frontal = np.flatnonzero(split[0] & ~y.any(axis=1))
    turned = rng.choice(np.flatnonzero(split[0] & y.any(axis=1)), 100, replace=False)
    errors, test = [], (pointing.images[split[1]], y[split[1]])
    for n_frontal in (24, 1900):
        rows = np.r_[turned, np.resize(frontal, n_frontal)]
        X = [np.roll(pointing.images[i], rng.integers(-2, 3, 2), (0, 1)) for i in rows]
        model = make_pose_pipeline().fit(X, y[rows])
        errors.append(mean_angle_error(test[1], model.predict(test[0])))
    assert (errors[1] < errors[0] + 0.5).all()
    # The same 100 labels leave little to calibrate on.
    assert (covered(model, *test) > 0.8).all()
    assert np.ptp(model.predict(test[0], return_interval=True)[1], axis=2).mean() < 70


def test_the_interval_reaches_a_profile_beyond_the_labels(pointing, split):
    X, y = pointing.images, pointing.angles
    train, test = split[0] & (abs(y[:, 0]) <= 45), split[1] & (abs(y[:, 0]) >= 75)
    assert (
        covered(make_pose_pipeline().fit(X[train], y[train]), X[test], y[test])[0] > 0.9
    )


def test_intervals_hold_for_hard_people_another_camera_and_roll(pointing):
    test = pointing.subjects % 3 == 0
    model = make_pose_pipeline().fit(pointing.images[~test], pointing.angles[~test])
    X, y = pointing.images[test][::2], pointing.angles[test][::2]
    coarse = [
        cv2.resize((x / 255) ** 1.8, (32, 32), None, 0, 0, cv2.INTER_AREA) for x in X
    ]
    # The intervals hold 90 % on average. These people are the hardest of all.
    for images in (X, coarse):
        assert (covered(model, images, y) > [0.85, 0.8]).all()
    turned = roll_labels(y, ["yaw", "pitch"], np.full(len(y), 20))
    assert (covered(model, [rolled(x, 20) for x in X], turned) > 0.75).all()


@pytest.mark.parametrize(
    "name", ["pointing", pytest.param("qmul", marks=pytest.mark.qmul)]
)
def test_intervals_hold_on_average_over_people(request, name):
    data, covers = request.getfixturevalue(name), []
    for fold in range(3):
        X, y, test = data.images, data.angles, data.subjects % 3 == fold
        model = make_pose_pipeline().fit(X[~test], y[~test])
        covers.append(test.mean() * covered(model, X[test], y[test]))
    assert (sum(covers) > 0.88).all()


def test_a_crop_of_a_wall_gets_about_the_widest_interval():
    """Among crops with all kinds of background, only the network finds a wall odd."""
    rng, photo = np.random.default_rng(0), load_sample_images().images[0].mean(axis=2)
    heads = make_heads(20, poses=rng.uniform(-1, 1, (15, 2)) * (60, 30), random_state=0)
    corners = rng.integers(0, 360, (300, 2))
    walls = np.array([photo[y : y + 64, x : x + 64] for y, x in corners])
    model = make_pose_pipeline().fit(heads.images + walls / 6, heads.angles)
    bare = np.repeat([0, 0.2, 1], 10)[:, None, None] * np.arange(64)
    bare = bare + rng.normal(0, 2, (30, 64, 64))
    _, bounds = model.predict([*bare, *walls[:30]], return_interval=True)
    shares = np.ptp(bounds, axis=2) / np.ptp(heads.angles, axis=0)
    assert (shares[:30] > 1 - 1e-9).all()
    assert (np.median(shares[30:], axis=0) > 0.8).all()


FRAMES = make_heads(5, poses=30, size=(120, 160), crop=False, random_state=0)
EMPTY = [
    np.zeros((120, 160), np.uint8),
    np.random.default_rng(0).integers(0, 256, (120, 160), np.uint8),
    cv2.resize(load_sample_images().images[0], (160, 120))[..., 1],
]


@pytest.fixture(scope="module")
def located():
    return make_pose_pipeline(locate=True).fit(FRAMES.images[30:], FRAMES.angles[30:])


def test_no_face_gives_nan_for_that_frame_alone(located):
    assert type(located) is Pipeline
    results = located.predict(
        [FRAMES.images[0], *EMPTY], return_interval=True, return_distribution=True
    )
    for result in results:
        assert np.isfinite(result[0]).all()
        assert np.isnan(result[1:]).all()
    assert_allclose(results[0][:1], located.predict(FRAMES.images[:1]), atol=1e-3)


def test_no_face_costs_a_fixed_penalty_in_score(located):
    X, y = [*FRAMES.images[:29], EMPTY[0]], FRAMES.angles[:30]
    errors = np.nan_to_num(located.predict(X) - y, nan=90)
    expected = 1 - np.mean((errors**2).mean(axis=0) / y.var(axis=0))
    assert located.score(X, y) == pytest.approx(expected)


@pytest.mark.parametrize("scoring", [None, make_angle_scorer()])
def test_no_face_breaks_no_search(scoring):
    X = [*EMPTY, *FRAMES.images[3:60]]
    search = GridSearchCV(
        make_pose_pipeline(locate=True),
        {"pose__estimator__regress__alpha": [0.1]},
        scoring=scoring,
        cv=GroupKFold(2),
        error_score="raise",
    )
    with pytest.warns(UserWarning, match=r"3 of [36]0 images .* left out"):
        search.fit(X, FRAMES.angles[:60], groups=FRAMES.subjects[:60])
    assert np.isfinite(search.best_score_)


def test_every_face_and_own_boxes_are_cropped_as_in_training(located):
    frames = FRAMES.images[:2]
    expected, pair = located.predict(frames), np.hstack(frames)
    alone = predict_faces(located, frames)
    assert_allclose(alone.angles, expected, atol=1e-3)
    faces = predict_faces(located, [EMPTY[0], pair])
    assert faces.image_index.tolist() == [1, 1]
    assert_allclose(faces.angles[faces.boxes[:, 0].argsort()], expected, atol=5)
    for grow in (-0.1, 0.3):
        boxes = FRAMES.boxes[:2] + grow * FRAMES.boxes[:2, [2, 3, 2, 3]] * (
            -1,
            -1,
            2,
            2,
        )
        given = predict_faces(located, frames, boxes[:, None])
        assert_array_equal(given.boxes, boxes)
        assert_allclose(given.angles, expected, atol=6)
    assert predict_faces(located, EMPTY).bounds.shape == (0, 2, 2)


class LooseDetector:
    """Draws the whole head, in negatives too."""

    def detect(self, X):
        faces = FaceDetector().detect([x if x[0, 0] < 300 else 1000 - x for x in X])
        faces.boxes += 0.3 * faces.boxes[:, [2, 3, 2, 3]] * (-1, -1, 2, 2)
        return faces


@pytest.mark.parametrize("negative", [False, True])
def test_a_detector_of_the_user(negative):
    X = 1000 - FRAMES.images.astype(int) if negative else FRAMES.images
    model = make_pose_pipeline(locate=True, detector=LooseDetector())
    model = pickle.loads(pickle.dumps(model.fit(X[30:], FRAMES.angles[30:])))
    expected = model.predict(X[:30])
    assert (mean_angle_error(FRAMES.angles[:30], expected) < 8).all()
    boxes = LooseDetector().detect(X[:5]).boxes[:, None]
    for given in (None, boxes):
        assert_allclose(
            predict_faces(model, X[:5], given).angles, expected[:5], atol=1e-3
        )
    if not negative:
        tracked = [PoseTracker(model).update(frame).angles[0, :2] for frame in X[:10]]
        assert (mean_angle_error(expected[:10], tracked) < 5).all()


def test_a_model_of_crops_answers_for_whole_frames():
    crops = crop_boxes(FRAMES.images, FRAMES.boxes, scale=2)
    model = make_pose_pipeline().fit(crops[30:], FRAMES.angles[30:])
    faces = predict_faces(model, FRAMES.images[:30])
    assert (mean_angle_error(FRAMES.angles[faces.image_index], faces.angles) < 6).all()


def test_the_distribution_passes_through_the_pipeline(located):
    angles, distribution = located.predict(FRAMES.images[:9], return_distribution=True)
    assert_array_equal(
        located["pose"].predict_distribution(FRAMES.images[:9]), distribution
    )
    assert_allclose((distribution * located["pose"].grid_).sum(axis=2), angles, atol=3)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_pass_through_the_pipeline(heads, routing):
    is_wrong = np.arange(130) % 2 == 1
    y = np.where(is_wrong[:, None], 0, heads.angles[:130])
    weights = {"sample_weight" if routing else "pose__sample_weight": 1.0 - is_wrong}
    with config_context(enable_metadata_routing=routing):
        model = make_pose_pipeline().set_params(pose__mirror=True)
        model.fit(heads.images[:130], y, **weights)
        assert model.score(heads.images[130:], heads.angles[130:]) > 0.9


def test_a_refit_that_fails_leaves_no_half_new_model(heads):
    model = make_pose_pipeline().fit(heads.images[:65], heads.angles[:65])
    with pytest.raises(ValueError, match="alpha"):
        model.set_params(pose__estimator__regress__alpha=-1).fit(
            heads.images[65:130], heads.angles[65:130]
        )
    with pytest.raises(NotFittedError):
        model.predict(heads.images[:1])


@pytest.mark.parametrize("convert", [np.int64, np.float32, lambda X: X / 255])
def test_the_dtype_of_frames_does_not_matter(located, convert):
    X = FRAMES.images[:30]
    # Crops keep the frames' dtype, so integers are rounded.
    assert np.abs(located.predict(convert(X)) - located.predict(X)).mean() < 0.1
