"""The shipped detector, and others in its place."""

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV

from skpose import EllipsoidYawEstimator, FaceDetector, HeadCropper, HeadPoseEstimator
from skpose.datasets import make_heads
from skpose.metrics import make_angle_scorer
from skpose.video import PoseTracker
from tests.head.test_estimator import BLANK, FACE, HEADS, PHOTO, group
from tests.scenes import compose


def test_stopping_at_the_main_face_gives_the_largest_sure_one_of_a_full_search():
    rng = np.random.default_rng(0)
    for _ in range(12):
        sides = np.exp(rng.uniform(np.log(40), np.log(300), 3)).astype(int).tolist()
        centers = [(160 + 320 * i, rng.uniform(160, 320)) for i in range(3)]
        photo = compose([PHOTO[20:420, 65:465]] * 3, centers, sides, size=(480, 960))
        faces = FaceDetector().detect([photo])
        sure = faces.boxes[faces.scores > 0.982]
        assert_array_equal(FaceDetector().transform([photo]), sure[:1])


def test_min_size_and_threshold():
    def count(image, **params):
        return len(FaceDetector(**params).detect([image]).scores)

    assert count(group(), min_size=0.3) == 1
    far = np.pad(HEADS.images[0, ::2, ::2], 450, "edge")
    assert (count(far, min_size=0.1), count(far)) == (0, 1)
    assert count(PHOTO, threshold=1 - 1e-12) == 0
    with pytest.raises(ValueError, match="min_size"):
        HeadPoseEstimator(detector=FaceDetector(min_size=40)).predict([PHOTO])


def test_a_class_photo(pointing_frames):
    """It has 4000 x 3000 pixels, and faces about 130 high."""
    is_near_frontal = (abs(pointing_frames.angles) <= (15, 0)).all(axis=1)
    people = pointing_frames.images[is_near_frontal][:60]
    seats = np.pad(people, [(0, 0), (106, 106), (8, 8), (0, 0)], "edge")
    photo = np.vstack([np.hstack(row) for row in np.split(seats, 6)])
    faces = FaceDetector().detect([photo])
    seats = (faces.boxes[:, :2] + faces.boxes[:, 2:] / 2) // (400, 500)
    assert len(seats) == len(np.unique(seats, axis=0)) == 60


def test_a_smaller_search_only_adds_smaller_faces():
    sides = [40, 55, 75, 100, 140, 190, 270, 380, 520]
    centers = [(60 + 150 * i, 1050) for i in range(6)] + [
        (200, 700),
        (600, 700),
        (1150, 400),
    ]
    photo = compose([PHOTO[20:420, 65:465]] * 9, centers, sides, size=(1200, 1500))
    everything = FaceDetector(min_size=0.01).detect([photo]).boxes
    assert len(everything) == len(sides)
    for min_size in (0.02, 0.03, 0.05, 0.08, 0.13, 0.2, 0.5):
        boxes = FaceDetector(min_size=min_size).detect([photo]).boxes
        n_large = np.sum(everything[:, 3] >= min_size * 1200)
        assert len(boxes) >= n_large
        assert_array_equal(boxes, everything[: len(boxes)])


def test_a_mask_a_hat_and_dark_glasses():
    mask, hat, glasses = (PHOTO.copy() for _ in range(3))
    cv2.ellipse(mask, ((266, 275), (175, 125), 0), (170, 205, 230), -1)
    cv2.ellipse(hat, ((262, 105), (330, 130), 0), (200, 180, 120), -1)
    for x in (222, 304):
        cv2.ellipse(glasses, ((x, 192), (70, 50), 0), (15, 15, 15), -1)
    assert_allclose(FaceDetector().transform([mask, hat, glasses]), [FACE] * 3, atol=35)


def test_any_detector():
    small = [10, 450, 90, 90]
    detector = Fixed(image_index=[2, 0, 2], boxes=[small, FACE, FACE], scores=[1, 2, 3])
    estimator, images = HeadPoseEstimator(detector=detector), [PHOTO] * 3
    faces = estimator.predict_faces(images)
    assert_array_equal(faces.boxes, [FACE, FACE, small])
    assert_array_equal(faces.scores, [2, 3, 1])
    assert_array_equal(
        estimator.predict(images), [faces.angles[0], [np.nan] * 3, faces.angles[1]]
    )
    detector.columns = {"image_index": [1], "boxes": [[-50, 0, 50, 50]], "scores": [1]}
    assert np.isnan(estimator.predict(images)).all()
    detector.columns = {"image_index": [], "boxes": [], "scores": []}
    assert np.isnan(estimator.predict(images)).all()
    detector.columns = {"boxes": []}
    with pytest.raises(ValueError, match=r"Fixed\.detect must return"):
        estimator.predict(images)


def test_a_subclass_is_asked_through_its_own_detect():
    class Blind(FaceDetector):
        def detect(self, X):
            return super().detect([BLANK])

    assert np.isnan(HeadPoseEstimator(detector=Blind()).predict([PHOTO])).all()


class Plain(FaceDetector):
    def detect(self, X):
        return super().detect(X)


class Wrapper:
    def detect(self, X):
        return dict(FaceDetector().detect(X))


@pytest.mark.parametrize("detector", [Plain(), Wrapper()])
@pytest.mark.parametrize(
    "owner",
    [
        HeadPoseEstimator,
        HeadCropper,
        pytest.param(EllipsoidYawEstimator, marks=pytest.mark.cascade),
    ],
)
def test_a_detector_that_only_passes_the_table_on_changes_nothing(owner, detector):
    frames = make_heads(
        1, poses=[(0, 0), (30, 10), (80, 0)], crop=False, random_state=0
    ).images
    assert_array_equal(
        owner(detector=detector).transform(frames), owner().transform(frames)
    )


def test_the_tracker_follows_such_a_detector_alike():
    plain, wrapped = PoseTracker(), PoseTracker(detector=Wrapper())
    for frame in (PHOTO, PHOTO, BLANK, PHOTO):
        assert_array_equal(wrapped.update(frame).angles, plain.update(frame).angles)


@pytest.mark.cascade
def test_any_detector_may_give_poses():
    def yaw(**poses):
        detector = Fixed(image_index=[0], boxes=[FACE], scores=[1], **poses)
        return EllipsoidYawEstimator(detector=detector).predict([PHOTO])

    assert np.isnan(yaw(angles=[[80, 0]]))
    assert np.isfinite(yaw())
    assert yaw(angles=[[np.nan] * 3]) == yaw()


def test_the_table_has_the_angles_and_stops_at_max_faces():
    faces = FaceDetector().detect([group()])
    assert_array_equal(
        faces.angles, HeadPoseEstimator().predict_faces([group()]).angles
    )
    assert len(faces.boxes) > 1
    assert_array_equal(
        FaceDetector().detect([group()], max_faces=1).boxes, faces.boxes[:1]
    )


def test_a_search_over_the_detector():
    search = GridSearchCV(
        HeadPoseEstimator(detector=FaceDetector()),
        {"detector__min_size": [1, 0.2]},
        scoring=make_angle_scorer(),
        cv=2,
    ).fit(HEADS.images[:10], HEADS.angles[:10, :2])
    assert search.best_params_ == {"detector__min_size": 0.2}


class Fixed:
    """Another detector, which lists its faces in no order."""

    def __init__(self, **columns):
        self.columns = columns

    def detect(self, X):
        return self.columns
