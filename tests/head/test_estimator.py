import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skpose import FaceDetector, HeadPoseEstimator
from skpose.angles import from_rotation, to_rotation
from skpose.datasets import make_heads
from skpose.metrics import mean_angle_error, rotation_errors
from tests.scenes import compose, portrait, rendered_turn, rolled

PHOTO = portrait()
BLANK = np.zeros((200, 300), np.uint8)
FACE = np.array([170, 125, 190, 215])
HEADS = make_heads(12, poses=5, max_roll=25, crop=False, random_state=0)
WIDEST = [[-180, 180], [-90, 90], [-180, 180]]


def predict(*images):
    angles = HeadPoseEstimator().predict(list(images))
    assert np.isfinite(angles).any()  # NumPy's asserts take NaN as equal to NaN
    return angles


def group():
    head = PHOTO[20:420, 65:465]
    return compose([head] * 3, [(90, 120), (300, 250), (540, 200)], [90, 260, 150])


def test_a_real_photo():
    faces = HeadPoseEstimator().predict_faces([BLANK, PHOTO])
    assert_array_equal(faces.image_index, [1])
    assert_allclose(faces.boxes, [FACE], atol=30)
    assert faces.scores[0] > 0.9
    assert_allclose(faces.angles, [[0, 0, 0]], atol=10)
    assert (np.diff(np.insert(faces.bounds, 1, faces.angles, axis=2)) > 1).all()


def test_landmarks():
    """Model-labelled by Face Mesh. A mirror swaps the paired ones."""
    expected = np.array([[222, 191], [304, 188], [266, 236], [230, 276], [302, 274]])
    estimator = HeadPoseEstimator()
    plain, mirrored = estimator.predict_faces([PHOTO, PHOTO[:, ::-1]]).landmarks
    assert_allclose(plain, expected, atol=8)
    assert_allclose(mirrored[[1, 0, 2, 4, 3]] * (-1, 1) + (512, 0), plain, atol=0.1)


@pytest.mark.parametrize("degrees", [60, 90, 135, 180, -90])
def test_a_large_face_is_found_and_read_at_any_roll(degrees):
    square = PHOTO[:470, 30:500]
    turned, estimator = rolled(square, degrees), HeadPoseEstimator()
    expected = from_rotation(
        to_rotation([0, 0, degrees]) @ to_rotation(predict(square))
    )
    assert rotation_errors(expected, estimator.predict_faces([turned]).angles) < 5
    given = estimator.predict_faces([turned], [[[135, 135, 200, 200]]])
    assert rotation_errors(expected, given.angles) < 5


def test_a_head_that_faces_away_is_never_taken_to_face_the_camera():
    yaws = np.array([130, 150, 165, 180, -170, -140])
    frames, box = rendered_turn(yaws)
    estimator = HeadPoseEstimator()
    faces = estimator.predict_faces(frames, [[box]] * len(frames))
    assert (abs(faces.angles[:, 0]) > 100).all()
    assert mean_angle_error(yaws, faces.angles[:, 0]) < 20
    assert not (abs(estimator.predict(frames)[:, 0]) < 90).any()


def test_rendered_heads_in_any_pose():
    angles, bounds = HeadPoseEstimator().predict(HEADS.images, return_interval=True)
    found = np.isfinite(angles[:, 0])
    assert found.mean() > 0.9
    assert (mean_angle_error(HEADS.angles[found], angles[found]) < 6).all()
    covered = (bounds[..., 0] <= HEADS.angles) & (HEADS.angles <= bounds[..., 1])
    assert covered[found].mean() > 0.8


def test_pointing04(pointing_frames):
    angles = HeadPoseEstimator(n_jobs=2).predict(pointing_frames.images[::5])
    assert np.isfinite(angles[:, 0]).mean() > 0.97
    assert (mean_angle_error(pointing_frames.angles[::5], angles) < (11, 17.5)).all()


@pytest.mark.parametrize("degrees", [-40, -20, 20, 40])
def test_turning_the_photo_adds_roll(degrees):
    upright, turned = predict(PHOTO, rolled(PHOTO, degrees))
    assert abs(turned[2] - upright[2] - degrees) < 3


def test_a_mirror_negates_yaw_and_roll():
    images = [PHOTO, PHOTO[:-1, 3:], group(), *HEADS.images[:20]]
    mirrored = predict(*(image[:, ::-1] for image in images))
    assert_allclose(mirrored * [-1, 1, -1], predict(*images), atol=0.05)


@pytest.mark.parametrize(
    "form",
    [
        lambda rgb: rgb[..., ::-1],
        lambda rgb: np.dstack([rgb, rgb[..., :1]]),
        lambda rgb: rgb.astype(np.uint16) * 257,
        lambda rgb: rgb.astype(np.int64),
        lambda rgb: rgb / 255,
        lambda rgb: rgb * 1e-6,
        lambda rgb: 290 + rgb / 25,
        np.asfortranarray,
    ],
)
def test_the_form_of_the_pixels_does_not_matter(form):
    assert_allclose(predict(form(PHOTO)), predict(PHOTO), atol=0.1)


def test_grey_only_moves_the_finders_window_a_little():
    grey = PHOTO.mean(axis=2)
    assert_allclose(predict(grey), predict(PHOTO), atol=2)
    for form in (grey[..., None], np.dstack([grey] * 3)):
        assert_allclose(predict(form), predict(grey), atol=0.1)


@pytest.mark.parametrize("zoom", [0.15, 0.5, 6])
def test_any_size_of_photo(zoom):
    resized = cv2.resize(PHOTO, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert_allclose(predict(resized), predict(PHOTO), atol=5)


def test_a_tight_crop_and_a_panorama():
    x, y, width, height = FACE
    strip = np.pad(PHOTO[::4, ::4, 0], [(0, 0), (33000, 0)], constant_values=90)
    angles = predict(PHOTO[y : y + height, x : x + width], strip)
    assert_allclose(angles, predict(PHOTO, PHOTO), atol=6)


def test_a_hot_pixel_changes_little():
    clean = PHOTO[..., 1] * np.uint16(4)
    hot = clean.copy()
    hot[250, 220] = 65535
    assert_allclose(predict(hot), predict(clean), atol=3)


def test_the_detectors_boxes_can_be_passed_on():
    images = [BLANK, PHOTO]
    boxes = FaceDetector().transform(images)[:, None]
    faces = HeadPoseEstimator().predict_faces(images, boxes)
    assert_array_equal(faces.image_index, [1])


def test_no_face_gives_nan_or_no_row():
    noise = np.random.default_rng(0).integers(0, 256, (240, 320, 3))
    empty = [BLANK, BLANK + 255, noise, np.ones((1, 1)), noise[:13], PHOTO[400:]]
    angles, bounds = HeadPoseEstimator().predict(empty, return_interval=True)
    assert np.isnan(angles).all()
    assert np.isnan(bounds).all()
    assert np.isnan(FaceDetector().transform(empty)).all()
    faces = HeadPoseEstimator().predict_faces(empty)
    assert {name: column.shape for name, column in faces.items()} == {
        "image_index": (0,),
        "boxes": (0, 4),
        "scores": (0,),
        "angles": (0, 3),
        "bounds": (0, 3, 2),
        "landmarks": (0, 5, 2),
    }


def test_faces_come_largest_first_and_predict_gives_the_first():
    images = [group(), BLANK, PHOTO]
    faces = HeadPoseEstimator().predict_faces(images)
    assert_array_equal(faces.image_index, [0, 0, 0, 2])
    assert_allclose(
        faces.boxes[:3, 0] + faces.boxes[:3, 2] / 2, [300, 540, 90], atol=12
    )
    assert_array_equal(predict(*images)[[0, 2]], faces.angles[[0, 3]])
    assert_array_equal(FaceDetector().detect(images).boxes, faces.boxes)
    assert_array_equal(FaceDetector().transform(images)[[0, 2]], faces.boxes[[0, 3]])


@pytest.mark.parametrize("scale", [0.6, 0.9, 1.1, 1.6, 2.2])
@pytest.mark.parametrize("shift", [(0, 0), (0.1, -0.1), (-0.2, 0.15)])
def test_loose_tight_and_shifted_boxes(scale, shift):
    sides = scale * FACE[2:]
    box = np.r_[FACE[:2] + FACE[2:] * np.add(shift, 0.5) - sides / 2, sides]
    faces = HeadPoseEstimator().predict_faces([PHOTO], [[box]])
    assert_array_equal(faces.boxes, [box])
    assert rotation_errors(predict(PHOTO), faces.angles) < 6


def test_one_row_for_each_box_and_the_widest_bounds_without_a_face():
    boxes = [[[10, 450, 90, 90], FACE], [], [[-20, -20, 90, 90]]]
    faces = HeadPoseEstimator().predict_faces([PHOTO, PHOTO, BLANK], boxes)
    assert_array_equal(faces.image_index, [0, 0, 2])
    assert_array_equal(faces.scores > 0.5, [False, True, False])
    assert_array_equal(faces.bounds[[0, 2]], [WIDEST] * 2)
    assert np.ptp(faces.bounds[1], axis=1).max() < 30


def test_intervals_widen_on_a_hard_face():
    hard = cv2.GaussianBlur(PHOTO, (0, 0), 9)
    hard[250:, :] = 128
    bounds = HeadPoseEstimator().predict_faces([PHOTO, hard], [[FACE]] * 2).bounds
    easy_width, hard_width = np.ptp(bounds, axis=2)
    assert (hard_width > 1.2 * easy_width).all()


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([[FACE]], "each of the 2 images"),
        ([FACE, FACE], r"\[:, None\]"),
        ([[], [FACE / 600]], r"boxes\[1\].*0\.\.1"),
        ([[], [[900, 0, 50, 50]]], r"boxes\[1\].*overlap"),
        ([[[0, 0, np.nan, 50]], []], r"boxes\[0\]"),
    ],
)
def test_bad_boxes(boxes, message):
    with pytest.raises(ValueError, match=message):
        HeadPoseEstimator().predict_faces([PHOTO, PHOTO], boxes)


def test_score_takes_any_of_the_angles_and_charges_for_nan():
    (yaw, pitch, roll), score = predict(PHOTO)[0], HeadPoseEstimator().score
    assert_allclose(score([PHOTO, BLANK], [yaw + 10, 0]), -50)
    assert_allclose(score([PHOTO], [[yaw, pitch + 4]]), -2)
    table = pd.DataFrame({"Roll": [roll + 3], "yaw": [yaw], "pitch": [pitch]})
    assert_allclose(score([PHOTO], table), -1)


@pytest.mark.parametrize("cls", [FaceDetector, HeadPoseEstimator])
def test_the_same_answers_however_they_are_asked_for(cls):
    images, estimator = HEADS.images[:12], cls()
    expected = estimator.transform(images)
    assert np.isfinite(expected).all()
    for other in (pickle.loads(pickle.dumps(estimator)), clone(estimator).fit(images)):
        assert_array_equal(other.transform(images[::-1]), expected[::-1])
    with ThreadPoolExecutor(4) as pool:
        singly = list(pool.map(estimator.transform, images[:, None]))
    assert_allclose(np.vstack(singly), expected)
    rows = cls(image_shape=images.shape[1:]).transform(images.reshape(12, -1))
    assert_array_equal(rows, expected)


def test_named_columns_without_fit():
    table = HeadPoseEstimator().set_output(transform="pandas").transform([PHOTO])
    assert list(table) == ["yaw", "pitch", "roll"]
