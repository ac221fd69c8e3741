import pickle

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError

from skpose import (
    Camera,
    FaceDetector,
    HeadPoseEstimator,
    PoseKNeighbors,
    make_lde_pipeline,
    make_pose_pipeline,
)
from skpose._finding import SURE_LOGIT, Face, shipped_networks
from skpose.angles import from_rotation, to_rotation
from skpose.datasets import make_heads
from skpose.head import crop_boxes
from skpose.video import PoseTracker
from skpose.video._clock import Clock
from skpose.video._smoothing import OneEuroFilter
from tests import scenes

HEAD = scenes.portrait()[20:420, 65:465]
STILL = scenes.compose([HEAD], [(320, 240)], [240])
WALL = scenes.compose([], [], [])
OTHERS = make_heads(
    2, poses=[(20, 0)], size=(160, 160), color=True, random_state=0
).images


class Counting:
    """Another detector, which counts its searches."""

    n_searches = 0

    def detect(self, X):
        self.n_searches += 1
        return FaceDetector().detect(X)


class Doubting:
    """skpose's detector of the main face, with its logit set to one value."""

    def __init__(self, logit):
        self.logit = logit

    def detect(self, X):
        found = FaceDetector().detect(X, max_faces=1)
        for row in found.readings:
            row[:] = Face.from_row(row)._replace(logit=self.logit).to_row()
        return found


def track(frames, **params):
    tracker = PoseTracker(**params)
    return [tracker.update(frame) for frame in frames]


def angles_of(frames, **params):
    return np.vstack([faces.angles for faces in track(frames, **params)])


def assert_one_number_each(numbers):
    assert [len(set(own)) for own in numbers] == [1, 1, 1]
    assert len({own[0] for own in numbers}) == 3


@pytest.mark.parametrize("camera", [None, Camera(80)])
def test_the_first_frame_is_predict_faces(camera):
    estimator = HeadPoseEstimator(camera=camera)
    expected = estimator.predict_faces([STILL])
    faces = PoseTracker(estimator).update(STILL)
    assert set(faces) == {*expected, "track"}
    for name, column in expected.items():
        assert_allclose(faces[name], column, rtol=1e-12)


@pytest.mark.parametrize(("seed", "rate"), [(0, 30), (1, 30), (2, 12), (3, 12)])
def test_numbers_survive_crossings_and_occlusion(seed, rate):
    video = scenes.crossing([HEAD, *OTHERS], np.random.default_rng(seed), rate)
    assert_one_number_each(scenes.tracks_by_person(PoseTracker(), video))


def test_numbers_of_real_people_survive(pointing_frames):
    frontal = np.flatnonzero((pointing_frames.angles == 0).all(axis=1))[::2]
    for seed, rows in enumerate(frontal.reshape(5, 3)):
        heads = crop_boxes(
            pointing_frames.images[rows], pointing_frames.boxes[rows], scale=1.7
        )
        video = scenes.crossing(heads, np.random.default_rng(seed))
        assert_one_number_each(scenes.tracks_by_person(PoseTracker(), video))


def test_a_face_that_has_gone_gives_no_row_and_is_forgotten_in_time():
    tracker = PoseTracker()
    shown = [(STILL, 0), (WALL, 0), (WALL, 0), (STILL, 0.4), (WALL, 0.5), (STILL, 5)]
    numbers = [tracker.update(*item).track.tolist() for item in shown]
    assert numbers == [[0], [], [], [0], [], [1]]


@pytest.mark.parametrize("rate", [3, 12, 30])
@pytest.mark.parametrize("arrival", [1, 2, 7])
def test_a_newcomer_is_found_within_half_a_second(rate, arrival):
    both = scenes.compose([HEAD, HEAD], [(320, 240), (90, 100)], [240, 130])
    results = track([STILL] * arrival + [both] * max(rate // 2, 1), frame_rate=rate)
    assert_array_equal(results[-1].track, [0, 1])


@pytest.mark.parametrize(
    ("n_large", "interval", "n_frames"), [(1, 0.45, 14), (0, 0.45, 4), (1, 0, 1)]
)
def test_a_small_newcomer_is_found_by_the_next_search(n_large, interval, n_frames):
    heads, places = [HEAD] * 2, [(90, 100), (400, 240)]
    before = scenes.compose(heads[:n_large], places[1:][:n_large], [400][:n_large])
    n_heads = n_large + 1
    after = scenes.compose(heads[:n_heads], places[:n_heads], [70, 400][:n_heads])
    results = track([before] + [after] * n_frames, search_interval=interval)
    assert_array_equal(results[-1].track, range(n_heads))


@pytest.mark.parametrize(("side", "turns"), [(130, 0), (400, 0), (300, 1), (300, 2)])
def test_a_search_beside_a_known_face_finds_what_a_whole_one_does(side, turns):
    frame = np.hstack(
        [STILL, scenes.compose([np.rot90(HEAD, turns).copy()], [(320, 240)], [side])]
    )
    frame, networks = cv2.resize(frame, None, fx=2.25, fy=2.25), shipped_networks()
    known, new = sorted(networks.search(frame, 0.1), key=lambda face: face.window.x)
    (found,) = networks.search(frame, 0.1, known=[known.window])
    assert found.window.distance(new.window) < 0.05
    assert_allclose(found.matrix, new.matrix, atol=0.05)


def test_a_large_face_is_followed_as_from_all_its_pixels():
    large = cv2.resize(HEAD[:260, 30:290], (1400, 1400))
    rng = np.random.default_rng(0)
    frames = [scenes.with_noise(scenes.rolled(large, d), rng) for d in range(-6, 6)]
    # These are too small to be sampled, and each of their pixels is a mean of 16.
    small = [cv2.resize(f, (350, 350), interpolation=cv2.INTER_AREA) for f in frames]
    sparse, whole = (angles_of(own, smooth=False) for own in (frames, small))
    assert np.abs(sparse - whole).mean() < 0.75


def test_a_cut_is_noticed_in_any_frame_after_a_still_head():
    first, second = (
        scenes.compose([head], [(320, 240)], [240]) for head in (HEAD, OTHERS[0])
    )
    for n_before in range(6, 15):
        assert_array_equal(track([first] * n_before + [second])[-1].track, [1])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("color", [False, True])
def test_a_track_lasts_while_every_frame_has_another_light_and_backdrop(seed, color):
    poses = np.outer(np.sin(np.linspace(0, 6, 40)), (40, 10))
    heads = make_heads(1, poses=poses, size=(160, 160), color=color, random_state=seed)
    assert_array_equal([faces.track for faces in track(heads.images)], [[0]] * 40)


def test_most_frames_are_not_searched_with_any_detector():
    detector = Counting()
    results = track([STILL] * 60, detector=detector)
    assert [faces.track.tolist() for faces in results] == [[0]] * 60
    assert 4 <= detector.n_searches <= 7


def test_a_jolt_of_the_camera_is_followed_at_once():
    moved = scenes.compose([HEAD], [(120, 240)], [240])
    assert [f.track.tolist() for f in track([STILL, STILL, moved])] == [[0]] * 3


def test_a_face_that_stops_while_hidden_keeps_its_number():
    walking = [scenes.compose([HEAD], [(x, 240)], [130]) for x in range(400, 581, 9)]
    results = track([*walking, *[WALL] * 15, *[walking[-1]] * 4])
    assert_array_equal(results[-1].track, [0])


def test_a_stranger_elsewhere_gets_a_new_number():
    first, second = (
        scenes.compose([head], [(x, 240)], [160])
        for head, x in [(HEAD, 150), (OTHERS[0], 420)]
    )
    results = track([first] * 3 + [WALL] * 30 + [second] * 4)
    assert_array_equal(results[-1].track, [1])


def test_smoothing_steadies_a_still_head():
    rng = np.random.default_rng(0)
    frames = [scenes.with_noise(STILL, rng) for _ in range(70)]
    smooth, raw = (angles_of(frames, smooth=s)[30:].std(axis=0) for s in (True, False))
    assert (smooth < 0.1).all()
    assert (smooth < 0.6 * raw).all()


@pytest.mark.parametrize("rate", [10, 30, 120])
def test_lag_depends_on_time_and_not_on_frames(rate):
    """The turn passes a roll of 180, where angles wrap round."""
    rolls = 120 + 60 * np.arange(2 * rate) / rate
    smoother = OneEuroFilter(to_rotation([0, 0, rolls[0]]))
    for roll in rolls[1:]:
        smoother.update(to_rotation([0, 0, roll]), 1 / rate)
    lag = rolls[-1] - from_rotation(smoother.value)[2] % 360
    assert_allclose(lag, 60 / (2 * np.pi * (0.3 + 0.08 * 60**2)), rtol=0.02)


@pytest.mark.parametrize("rate", [25, 60])
def test_smoothing_keeps_a_small_quick_movement(rate):
    wave = np.sin(2 * np.pi * 3 * np.arange(2 * rate) / rate)
    frames = [scenes.rolled(STILL, degrees) for degrees in wave]
    smooth, raw = (
        angles_of(frames, smooth=s, frame_rate=rate)[rate:, 2].std()
        for s in (True, False)
    )
    assert raw > 0.5
    assert smooth > 0.8 * raw


def test_a_stranger_in_the_same_place_gets_a_new_number():
    first, second = (
        scenes.compose([head], [(320, 240)], [240]) for head in (HEAD, OTHERS[0])
    )
    numbers = [faces.track.tolist() for faces in track([first] * 5 + [second] * 5)]
    assert numbers == [[0]] * 5 + [[1]] * 5


@pytest.mark.parametrize("shift", [-90, -60, 70, 130])
def test_no_track_starts_on_what_a_cut_leaves_in_a_faces_place(pointing_frames, shift):
    frame = pointing_frames.images[(pointing_frames.angles == (45, 0)).all(axis=1)][0]
    moved = cv2.warpAffine(
        frame, np.float32([[1, 0, shift], [0, 1, 0]]), (520, 288), None, 1, 1
    )
    frame = np.pad(frame, [(0, 0), (0, 136), (0, 0)], "edge")
    expected = HeadPoseEstimator().predict([moved])
    for faces in track([frame] * 5 + [moved] * 5, smooth=False)[5:]:
        assert_allclose(faces.angles, expected, atol=6)


def test_two_callers_whose_tiles_swap_do_not_swap_numbers():
    tiles = [cv2.resize(HEAD, (160, 160)), OTHERS[0]]
    before, after = np.hstack(tiles), np.hstack(tiles[::-1])
    results = track([before] * 5 + [after] * 5)
    first, last = (
        f.track[np.argsort(f.boxes[:, 0])] for f in (results[0], results[-1])
    )
    assert len(last) == 2
    assert (first != last).all()


def test_real_people_get_a_new_number_after_a_cut_but_not_after_a_turn(pointing_frames):
    data = pointing_frames
    first, turned = (
        data.images[(data.angles == (yaw, 0)).all(axis=1) & (data.series == 1)]
        for yaw in (0, 15)
    )

    def share_of_new(seconds):
        pairs = zip(first, seconds, strict=True)
        return np.mean([track([a] * 3 + [b])[-1].track[0] for a, b in pairs])

    assert share_of_new(np.roll(first, 1, axis=0)) > 0.85
    assert share_of_new(turned) < 0.15


def test_a_face_that_is_hidden_for_a_second_and_a_half_keeps_its_number():
    results = track([STILL] * 5 + [WALL] * 45 + [scenes.rolled(STILL, 15)] * 4)
    assert_array_equal(results[-1].track, [0])


@pytest.mark.parametrize("rate", [5, 30])
@pytest.mark.parametrize("logit", [0.1, SURE_LOGIT - 0.1])
def test_a_doubtful_face_is_confirmed_by_four_searches(logit, rate):
    results = track([STILL] * 12, detector=Doubting(logit), frame_rate=rate)
    assert [faces.track.tolist() for faces in results[:3]] == [[]] * 3
    assert results[-1].track.tolist() == [0]


def test_frames_far_apart_need_no_confirming():
    results = track([WALL, STILL], detector=Doubting(1), frame_rate=1)
    assert results[-1].track.tolist() == [0]


def test_a_doubtful_flash_gets_no_row_and_uses_no_number():
    tracker = PoseTracker(detector=Doubting(1))
    frames = [STILL] * 2 + [WALL] * 8 + [STILL] * 15
    numbers = [f.track.tolist() for f in tracker.follow((f, None) for f in frames)]
    assert numbers[:10] == [[]] * 10
    assert numbers[-1] == [0]


def test_a_face_that_only_a_search_is_sure_of_has_a_row_in_every_frame():
    (found,) = shipped_networks().search(STILL, 0.03, only_main=True)
    alone = shipped_networks().reader.read(STILL, found.window).logit
    strict = FaceDetector(threshold=expit(min(found.logit, alone + 1) - 0.1))
    for faces in track([STILL] * 6, detector=strict):
        assert faces.track.tolist() == [0]
        assert faces.scores[0] >= strict.threshold


def test_a_recording_gets_a_tracks_first_rows_and_is_read_only_a_little_ahead():
    frames = iter([(STILL, None)] * 40)
    results = PoseTracker(detector=Doubting(1)).follow(frames)
    assert next(results).track.tolist() == [0]
    assert len(list(frames)) > 25
    assert {faces.track[0] for faces in results} == {0}


def test_a_damaged_recording_gives_its_frames_before_the_error():
    def frames():
        yield from [(STILL, None)] * 2
        raise OSError("cut short")

    results = PoseTracker(detector=Doubting(1)).follow(frames())
    assert [next(results).angles.shape for _ in range(2)] == [(0, 3)] * 2
    with pytest.raises(OSError, match="cut short"):
        next(results)


def test_following_sure_faces_is_updating():
    frames = [STILL, scenes.rolled(STILL, 5), WALL, STILL]
    results = PoseTracker().follow((frame, None) for frame in frames)
    for faces, expected in zip(results, track(frames), strict=True):
        assert_equal(dict(faces), dict(expected))


@pytest.mark.parametrize(
    "time_of", [lambda n: 0.0, lambda n: n // 10, lambda n: n // 2]
)
def test_angles_follow_although_times_repeat(time_of):
    frames = [scenes.rolled(STILL, degrees) for degrees in range(-30, 30, 2)]
    results = PoseTracker().follow((own, time_of(n)) for n, own in enumerate(frames))
    numbers, angles = zip(*((f.track[0], f.angles[0]) for f in results), strict=True)
    assert set(numbers) == {0}
    assert_allclose(np.array(angles)[:, 2], angles_of(frames)[:, 2], atol=2)


def test_one_repeated_time_does_not_change_the_pace():
    clock, steps = Clock(30), []
    for time in np.array([0, 1, 1, 2, 3, 4]) / 120:
        clock.advance(time)
        steps.append(clock.step)
    assert_allclose(steps[-3:], 1 / 120)


@pytest.mark.parametrize("zoom", [0.5, 2])
def test_a_change_of_resolution_keeps_the_number(zoom):
    resized = cv2.resize(STILL, None, fx=zoom, fy=zoom)
    results = track([STILL] * 3 + [resized] * 3 + [STILL])
    assert [faces.track.tolist() for faces in results] == [[0]] * 7


def test_whatever_another_detector_finds_is_followed():
    class Bright:
        def detect(self, X):
            box = cv2.boundingRect(np.uint8(X[0] > 0))
            return {"image_index": [0], "boxes": [box], "scores": [1]}

    frames = [
        cv2.rectangle(np.zeros((120, 160), np.uint8), (x, 30, 40, 50), 255, -1)
        for x in range(20, 80, 3)
    ]
    results = track(frames, detector=Bright())
    assert [faces.track.tolist() for faces in results] == [[0]] * 20
    x, _, width, _ = results[-1].boxes[0]
    assert abs(x + width / 2 - 97) < 1
    assert_array_equal(results[-1].bounds[0, 0], [-180, 180])


def test_a_head_is_followed_all_the_way_round():
    yaws = np.arange(0, 361, 4)
    results = track(scenes.rendered_turn(yaws)[0])
    assert [faces.track.tolist() for faces in results] == [[0]] * len(yaws)
    angles, bounds = (
        np.vstack([f[name] for f in results]) for name in ("angles", "bounds")
    )
    assert abs(np.unwrap(angles[:, 0], period=360) - yaws).max() < 35
    assert_allclose(bounds[:, 0].mean(axis=1), angles[:, 0], atol=1e-9)


def test_positions_are_smoothed_and_keep_up():
    rng, camera = np.random.default_rng(0), Camera(70)

    def positions(frames, smooth):
        return np.vstack(
            [f.positions for f in track(frames, camera=camera, smooth=smooth)]
        )

    still = [scenes.with_noise(STILL, rng, 6) for _ in range(70)]
    smooth, raw = (
        np.diff(positions(still, s)[30:], axis=0).std(axis=0) for s in (True, False)
    )
    assert (smooth < 0.5 * raw).all()
    moving = [scenes.compose([HEAD], [(x, 240)], [160]) for x in range(150, 500, 8)]
    lag = positions(moving, False) - positions(moving, True)
    assert 0 < lag[10:, 0].mean() < 0.015


def test_a_turning_head_lags_little():
    frames = [scenes.rolled(STILL, degrees) for degrees in range(-30, 30, 2)]
    lag = angles_of(frames, smooth=False) - angles_of(frames)
    assert 0 < lag[10:, 2].mean() < 0.3


@pytest.mark.cascade
@pytest.mark.parametrize("locate", [False, True])
def test_a_model_of_the_user_answers_for_every_face(locate):
    heads = make_heads(8, poses=40, crop=not locate, random_state=1)
    model = make_pose_pipeline(locate=locate).fit(heads.images, 100 + heads.angles)
    poses = [(30, 0), (-30, 15)]
    two = make_heads(1, poses=poses, crop=False, random_state=5).images
    *_, faces, gone = track([np.hstack(two)] * 3 + [WALL], model=model)
    left_first = np.argsort(faces.boxes[:, 0])
    assert_allclose(faces.angles[left_first, :2], np.add(poses, 100), atol=10)
    assert np.isnan(faces.angles[:, 2]).all()
    assert (faces.bounds[:, :2, 0] < faces.angles[:, :2]).all()
    assert gone.angles.shape == (0, 3)


@pytest.mark.cascade
@pytest.mark.parametrize(("scale", "size"), [(1.0, (64, 64)), (2.4, (96, 72))])
def test_faces_are_framed_as_the_training_crops_were(scale, size):
    """These crops are off centre, and more so as the head turns."""
    poses = np.random.default_rng(0).uniform(-1, 1, (30, 2)) * (50, 25)
    heads = make_heads(8, poses=poses, crop=False, random_state=1)
    boxes = heads.boxes.copy()
    boxes[:, 0] += boxes[:, 2] * (0.1 - heads.angles[:, 0] / 400)
    crops = crop_boxes(heads.images, boxes, size=size, scale=scale)
    model = make_pose_pipeline().fit(crops[30:], heads.angles[30:])
    learnt, fixed = (
        np.abs(
            [
                PoseTracker(model, crop_scale=given).update(frame).angles[0, :2]
                for frame in heads.images[:30]
            ]
            - poses
        ).mean()
        for given in (None, 1.4)
    )
    assert learnt < min(5, fixed)


def test_a_model_without_intervals():
    heads = make_heads(3, random_state=0)
    model = make_lde_pipeline().fit(heads.images, heads.angles[:, 0])
    faces = PoseTracker(model, columns=["yaw"], crop_scale=1.4).update(STILL)
    assert_array_equal(np.isnan(faces.angles), [[False, True, True]])
    assert np.isnan(faces.bounds).all()


def test_a_pickled_tracker_carries_on():
    tracker, turned = PoseTracker(), scenes.rolled(STILL, 5)
    tracker.update(STILL)
    twin = pickle.loads(pickle.dumps(tracker))
    assert_array_equal(twin.update(turned).angles, tracker.update(turned).angles)


def test_bad_input_loses_nothing():
    tracker = PoseTracker()
    tracker.update(STILL, 1)
    for arguments, message in [
        ((STILL, 0.5), "reset"),
        ((STILL, np.nan), "finite"),
        ((STILL[None],), "one frame"),
        (((STILL, 2),), "Unpack"),
    ]:
        with pytest.raises(ValueError, match=message):
            tracker.update(*arguments)
    with pytest.raises(ValueError, match="pairs of a frame and its time"):
        next(tracker.follow([STILL]))
    assert_array_equal(tracker.update(STILL).track, [0])
    tracker.reset()
    assert_array_equal(tracker.update(STILL, 0).track, [0])


def test_bad_parameters():
    with pytest.raises(NotFittedError):
        PoseTracker(make_lde_pipeline())
    with pytest.raises(TypeError, match="fitted estimator"):
        PoseTracker("pose.joblib")
    with pytest.raises(TypeError, match="classifier"):
        PoseTracker(DummyClassifier().fit([[0]], [0]))
    with pytest.raises(TypeError, match="classifier"):
        PoseTracker(PoseKNeighbors(1).fit([[0], [1]], ["left", "right"]))
    with pytest.raises(ValueError, match="frame_rate"):
        PoseTracker(frame_rate=0)
    with pytest.raises(ValueError, match="n_people"):
        PoseTracker(n_people=0)
    with pytest.raises(ValueError, match="n_people"):
        PoseTracker().people()
