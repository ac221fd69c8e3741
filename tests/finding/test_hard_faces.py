"""Faces that a search loses easily, and things that it easily takes for faces."""

from itertools import islice

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skpose import FaceDetector
from skpose.datasets import load_images
from skpose.video import PoseTracker, read_frames
from tests.head.test_estimator import PHOTO
from tests.scenes import compose, with_noise


def test_dark_faces_beside_a_bright_jacket(faults):
    photo = load_images(faults / "bright_jacket.png").images
    assert len(FaceDetector().detect(photo).scores) == 2


def test_dark_faces_beside_a_lamp(pointing_frames):
    frames = pointing_frames.images[(abs(pointing_frames.angles) < 50).all(axis=1)][
        ::35
    ]
    dark = frames // 6
    dark[:, 200:, :120] = 255
    expected = FaceDetector().transform(frames)
    assert_allclose(FaceDetector().transform(dark), expected, atol=30)


def test_large_grainy_grey_profiles(pointing_frames):
    rng = np.random.default_rng(0)
    rows = np.flatnonzero((abs(pointing_frames.angles) == (90, 0)).all(axis=1))[::2]
    close = [
        with_noise(cv2.resize(frame[24:264, 72:312], (720, 720)), rng, 25).mean(axis=2)
        for frame in pointing_frames.images[rows]
    ]
    assert (FaceDetector().transform(close)[:, 3] > 250).all()


@pytest.mark.parametrize("color", [(170, 205, 230), (250, 250, 250), (15, 15, 15)])
def test_a_mask_on_a_face_that_fills_the_picture(color):
    masked = cv2.ellipse(PHOTO.copy(), ((266, 280), (175, 125), 0), color, -1)
    close = cv2.resize(masked[90:370, 130:400], None, fx=3, fy=3)
    assert FaceDetector().transform([close])[0, 3] > 500


def test_a_face_wins_over_a_larger_skull_on_its_sweater(faults):
    frames = [frame for frame, _ in islice(read_frames(faults / "visits.mkv"), 20)]
    boxes = FaceDetector().transform(frames)
    assert (boxes[:, 1] + boxes[:, 3] / 2 < len(frames[0]) / 2).all()


def test_three_people_who_come_twice(faults):
    """A bystander leans in below them, and may get a track but no person."""
    tracker = PoseTracker(n_people=3)
    results = list(tracker.follow(read_frames(faults / "visits.mkv")))
    highest = [faces.track[faces.boxes[:, 1].argmin()] for faces in results]
    six, people = np.unique(highest), tracker.people()
    assert_array_equal(highest, six.repeat(20))
    assert_array_equal(people[six], [0, 1, 2] * 2)
    assert np.delete(people, six).tolist() in ([], [-1])


def test_a_still_video_shows_every_face_that_its_photo_shows():
    rng, n_doubtful = np.random.default_rng(0), 0
    for noise in np.linspace(20, 110, 80):
        still = compose([PHOTO[20:420, 65:465]], [(80, 60)], [50], size=(120, 160))
        still = with_noise(still, rng, noise)
        if len(scores := FaceDetector().detect([still]).scores):
            n_doubtful += scores[0] < 0.996
            results = PoseTracker().follow((still, None) for _ in range(20))
            assert all(len(faces.track) for faces in results), scores
    assert n_doubtful >= 5


@pytest.mark.parametrize(
    "convert",
    [
        lambda rgb: rgb[..., ::-1],
        lambda rgb: rgb * np.uint16(257),
        lambda rgb: rgb.mean(axis=2),
        lambda rgb: rgb[..., 0] * np.uint16(4) + 3000,
    ],
    ids=["BGR", "16 bits", "grey", "like near infrared"],
)
def test_other_kinds_of_pixel(pointing_frames, convert):
    frames = pointing_frames.images[abs(pointing_frames.angles[:, 1]) < 60][::60]
    boxes = FaceDetector().transform([convert(frame) for frame in frames])
    assert_allclose(boxes, FaceDetector().transform(frames), atol=20)
