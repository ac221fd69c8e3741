"""The camera's geometry against analytic cases, and poses off its axis."""

import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skpose import Camera, HeadPoseEstimator
from skpose._windows import Lens, Window, cut
from skpose.angles import from_rotation, to_rotation
from skpose.metrics import rotation_errors
from tests.head.test_estimator import BLANK, FACE, PHOTO
from tests.scenes import compose, seen_off_axis

FRAME = np.zeros((720, 1280), np.float32)
MATRIX = [[600, 0, 650], [0, 590, 350], [0, 0, 1]]
BARREL = Camera(matrix=MATRIX, distortion=[-0.2, 0.05, 0.002, -0.001, 0])
PLACES = given(st.floats(100, 1180), st.floats(80, 640), st.floats(-3, 3))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "either"),
        ({"fov": 60, "matrix": MATRIX}, "either"),
        *(
            ({"fov": fov}, "degrees")
            for fov in (0, -60, 1.2, 180, np.nan, "70", MATRIX)
        ),
        ({"fov": 60, "distortion": [0] * 5}, "needs the matrix"),
        ({"matrix": np.transpose(MATRIX)}, "cx"),
        ({"matrix": np.eye(2)}, "cx"),
        ({"matrix": np.diag([0, 600, 1])}, "positive"),
        ({"matrix": MATRIX, "distortion": [0.1, 0.2]}, "coefficients"),
        ({"fov": 60, "across": "height"}, "longer"),
        ({"matrix": MATRIX, "across": "longer"}, "goes with fov"),
        ({"fov": 60, "size": (720, 1280)}, "needs the matrix"),
        *(({"matrix": MATRIX, "size": s}, "height, w") for s in (720, (0, 9), "ab")),
    ],
)
def test_an_impossible_camera(params, message):
    with pytest.raises(ValueError, match=message):
        Camera(**params)


@pytest.mark.parametrize(
    "size", [(1080, 1920), (900, 1600), (576, 1024), (480, 640), (1280, 720)]
)
def test_a_matrix_that_does_not_fit_the_frame(size):
    with pytest.raises(ValueError, match="about 1300 pixels wide"):
        HeadPoseEstimator(camera=BARREL).predict([np.zeros(size)])


def test_a_calibration_is_scaled_to_frames_of_its_shape():
    camera = Camera(matrix=MATRIX, distortion=BARREL.distortion, size=FRAME.shape)
    assert_array_equal(camera.matrix_for(FRAME.shape), MATRIX)
    assert_allclose(
        camera.matrix_for((1440, 2560))[:2], [[1200, 0, 1300.5], [0, 1180, 700.5]]
    )
    assert camera.matrix_for((480, 854))[0, 0] == pytest.approx(400, abs=0.5)
    frame = compose([PHOTO[20:420, 65:465]], [(950, 300)], [260], FRAME.shape)
    larger = cv2.resize(frame, None, fx=4 / 3, fy=4 / 3)
    faces = HeadPoseEstimator(camera=camera).predict_faces([frame, larger])
    assert_allclose(*faces.angles, atol=2)
    assert_allclose(*faces.positions, atol=0.015)
    for size in [(960, 1280), (1280, 720)]:
        with pytest.raises(ValueError, match="another shape"):
            camera.matrix_for(size)


def test_with_its_size_a_calibration_may_be_off_centre():
    matrix = [[600, 0, 400], [0, 600, 350], [0, 0, 1]]
    assert Camera(matrix=matrix, size=(720, 1280)).matrix_for((720, 1280))[0, 2] == 400


@pytest.mark.parametrize("size", [None, (720, 1280)])
@pytest.mark.parametrize("focal", [0.9, 4.2, 50, 200])
def test_a_focal_length_in_millimetres(focal, size):
    camera = Camera(matrix=[[focal, 0, 640], [0, focal, 360], [0, 0, 1]], size=size)
    with pytest.raises(ValueError, match="millimetres"):
        HeadPoseEstimator(camera=camera).predict([FRAME])


@pytest.mark.parametrize(("across", "focal"), [("longer", 200), ("diagonal", 250)])
def test_one_field_of_view_serves_upright_and_landscape_shots(across, focal):
    for size in [(300, 400), (400, 300)]:
        matrix = Camera(90, across=across).matrix_for(size)
        assert_allclose(matrix.diagonal(), [focal, focal, 1])


@pytest.mark.parametrize("camera", [Camera(70), BARREL])
def test_a_camera_that_was_saved_without_a_size_still_works(camera):
    old = pickle.loads(pickle.dumps(camera))
    del old.size, old.across
    saved = pickle.loads(pickle.dumps(old))
    assert clone(HeadPoseEstimator(camera=saved)).camera == camera
    assert_array_equal(saved.matrix_for(FRAME.shape), camera.matrix_for(FRAME.shape))


def test_a_camera_is_a_plain_parameter():
    estimator = HeadPoseEstimator(camera=BARREL)
    assert clone(estimator).camera == pickle.loads(pickle.dumps(BARREL)) == BARREL
    assert repr(Camera(70)) == "Camera(fov=70)"
    with pytest.raises(ValueError, match="camera"):
        HeadPoseEstimator(camera=70).predict([PHOTO])


def test_the_edge_of_the_frame_is_half_the_field_of_view_away():
    view = Lens.of(Camera(100), FRAME).view(Window(0, 360, 10))
    assert_allclose(view.turn, to_rotation([-50, 0]), atol=1e-9)


def test_a_shrunk_frame_has_the_same_rays():
    whole = Lens.of(BARREL, FRAME).view(Window(1000, 200, 80))
    half = Lens.of(BARREL, FRAME[::2, ::2], zoom=0.5).view(Window(500, 100, 40))
    assert_allclose(half.turn, whole.turn, atol=1e-6)
    assert_allclose(half.side, whole.side, rtol=1e-5)


@PLACES
def test_a_view_looks_along_the_ray_of_its_window(x, y, tilt):
    window = Window(x, y, 90, tilt)
    view = Lens.of(BARREL, FRAME).view(window)
    zeros, ray = np.zeros(3), view.turn[None, :, 2].copy()
    pixel = cv2.projectPoints(ray, zeros, zeros, BARREL.matrix, BARREL.distortion)[0]
    assert_allclose(pixel.ravel() + 0.5, (x, y), atol=0.01)
    assert_allclose(view.moved(0, 0, 0, 0), window, atol=0.01)


@PLACES
def test_a_view_is_sampled_where_it_says(x, y, tilt):
    view = Lens.of(BARREL, FRAME).view(Window(x, y, 40, tilt))
    ramps = np.mgrid[:720, :1280][::-1] + 0.5
    sampled = np.dstack([view.cut(ramp, 32, 1.2) for ramp in ramps])
    grid = (np.dstack(np.mgrid[:32, :32][::-1]) - 15.5) * 1.2 / 32
    assert_allclose(
        sampled.reshape(-1, 2), view.to_image(grid.reshape(-1, 2)), atol=0.1
    )


def test_on_the_axis_a_view_is_a_plain_window():
    window = Window(256, 300, 70, 0.4)
    view = Lens.of(Camera(60), PHOTO).view(window)
    assert abs(view.cut(PHOTO, 64, 1.35) - cut(PHOTO, window, 64, 1.35)).mean() < 0.5


@pytest.mark.parametrize("camera", [Camera(100), BARREL])
@pytest.mark.parametrize("around", [0, 2.7])
def test_turning_the_camera_turns_the_pose_and_the_position(camera, around):
    frames, turn = seen_off_axis(PHOTO, FACE, camera, 35, around)
    estimator = HeadPoseEstimator(camera=camera)
    found = estimator.predict_faces(frames)
    for faces in (found, estimator.predict_faces(frames, found.boxes[:, None])):
        assert_array_equal(faces.image_index, [0, 1])
        expected = from_rotation(turn @ to_rotation(faces.angles[:1]))
        assert rotation_errors(expected, faces.angles[1:]) < 3
        first, second = faces.positions
        assert np.linalg.norm(turn @ first - second) < 0.04 * first[2]
        assert_allclose(faces.bounds.mean(axis=2), faces.angles, atol=1e-9)


def test_a_position_is_between_the_eyes_of_an_adult():
    camera = Camera(30)
    faces = HeadPoseEstimator(camera=camera).predict_faces([BLANK, PHOTO])
    matrix, eyes = camera.matrix_for(PHOTO.shape), faces.landmarks[0, :2]
    x, y, depth = matrix @ faces.positions[0]
    assert_allclose([x / depth, y / depth], eyes.mean(axis=0), atol=5)
    assert 0.057 < np.linalg.norm(eyes[0] - eyes[1]) * depth / matrix[0, 0] < 0.07


def test_positions_only_with_a_camera():
    assert "positions" not in HeadPoseEstimator().predict_faces([PHOTO])
    faces = HeadPoseEstimator(camera=Camera(60)).predict_faces([BLANK])
    assert faces.positions.shape == (0, 3)


def test_where_a_calibration_folds_back_the_pose_is_unknown():
    camera = Camera(matrix=MATRIX, distortion=[-0.3, 0, 0, 0])
    frame = compose(
        [PHOTO[20:420, 65:465]] * 2, [(700, 380), (1180, 620)], [200, 180], FRAME.shape
    )
    estimator = HeadPoseEstimator(camera=camera)
    faces = estimator.predict_faces([frame])
    assert_array_equal(np.isfinite(faces.positions[:, 2]), [True, False])
    assert_array_equal(np.ptp(faces.bounds[:, 0], axis=1) == 360, [False, True])
    plain = HeadPoseEstimator().predict_faces([frame])
    assert_allclose(faces.landmarks, plain.landmarks, atol=12)
    boxes = [[(970, 460, 400, 400), (-5000, -5000, 11000, 11000)]]
    for estimator.camera in (camera, Camera(170)):
        assert np.isfinite(estimator.predict_faces([frame], boxes).angles).all()
