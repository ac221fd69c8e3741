import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skpose.datasets import make_heads
from skpose.video import PoseTracker
from skpose.video._people import _average_linkage
from tests import scenes

HEADS = [
    scenes.portrait()[20:420, 65:465],
    *make_heads(2, poses=[(20, 0)], size=(160, 160), color=True, random_state=0).images,
]


def scene(*people):
    """Return a frame with each (person, x, side)."""
    heads = [HEADS[person] for person, _, _ in people]
    centers, sides = [(x, 120) for _, x, _ in people], [side for *_, side in people]
    return scenes.compose(heads, centers, sides, (240, 480))


ALONE, WALL = [scene((person, 240, 180)) for person in range(3)], scene()


def numbers(frames, tracker=None, rate=10, **options):
    video = ((frame, index / rate) for index, frame in enumerate(frames))
    results = (tracker or PoseTracker()).follow(video, **options)
    return [faces.track.tolist() for faces in results]


@pytest.mark.parametrize(
    "between",
    [scenes.dissolve(*ALONE[:2], n) for n in (1, 6)] + [[0 * WALL] * 4],
    ids=["one blended frame", "dissolve", "black"],
)
def test_a_stranger_gets_a_new_number_however_the_picture_changes(between):
    first, *_, last = numbers([ALONE[0]] * 4 + between + [ALONE[1]] * 4)
    assert first == [0]
    assert last[0] > 0


def test_a_stranger_is_noticed_in_grey():
    first, second = (frame.mean(axis=2) for frame in ALONE[:2])
    assert numbers([first] * 3 + [second] * 3) == [[0]] * 3 + [[1]] * 3


def test_a_hand_and_a_change_of_exposure_keep_the_number():
    box = PoseTracker().update(ALONE[0]).boxes[0]
    frames = [ALONE[0], *scenes.passing_hand(ALONE[0], box, 8), ALONE[0] // 2]
    found = numbers(frames, rate=25)
    assert {number for own in found for number in own} == set(found[-1]) == {0}


def test_callers_keep_their_numbers_when_one_leaves_and_the_tiles_move():
    before = scene((0, 80, 170), (1, 240, 150), (2, 400, 130))
    after = scene((1, 100, 150), (2, 260, 130))
    first, *_, last = numbers([before] * 4 + [after] * 4)
    assert len(set(first)) == 3
    assert len(last) == 2
    assert all(
        n == own or n not in first for n, own in zip(last, first[1:], strict=True)
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        lambda f: f[..., ::-1],
        lambda f: f / 255,
        lambda f: f * np.uint16(200),
    ],
    ids=["RGB", "BGR", "floats", "16 bits"],
)
def test_visits_are_joined_into_people(convert):
    tracker, visits = PoseTracker(n_people=3, max_gap=0), [0, 1, 2, 1, 0, 2]
    frames = [
        convert(frame)
        for index, person in enumerate(visits)
        for frame in [scenes.rolled(ALONE[person], 4 * index - 10)] * 5 + [WALL] * 2
    ]
    assert numbers(frames, tracker)[4::7] == [[track] for track in range(6)]
    assert_array_equal(tracker.people(), visits)
    tracker.reset()
    assert tracker.people().shape == (0,)


@pytest.mark.parametrize(
    ("n_people", "expected"), [(1, [0, -1]), (2, [0, 1]), (5, [0, 1])]
)
def test_twins_who_share_a_frame_are_never_one_person(n_people, expected):
    tracker = PoseTracker(n_people=n_people)
    numbers(
        [scene((0, 120, 160))] * 5 + [scene((0, 120, 160), (0, 360, 160))] * 9, tracker
    )
    assert_array_equal(tracker.people(), expected)


def test_a_passer_by_fits_nobody():
    tracker = PoseTracker(n_people=1, max_gap=0)
    in_red = ALONE[1].copy()
    in_red[190:] = 200, 30, 30
    numbers([ALONE[0]] * 9 + [in_red] * 5 + [ALONE[0]] * 9, tracker)
    assert_array_equal(tracker.people(), [0, -1, 0])


def test_a_glimpse_does_not_make_two_like_people_share_a_number():
    distances = np.array([[np.inf, 0.3, 0.9], [0.3, np.inf, 0.9], [0.9, 0.9, np.inf]])
    people = _average_linkage(distances, np.array([10, 10, 0.2]), 2)
    assert_array_equal(people, [0, 1, -1])


def test_real_people_who_return_in_other_poses_are_joined(pointing_frames):
    data, tracker = pointing_frames, PoseTracker(n_people=15, max_gap=0)
    frames = [
        shown
        for pose in [(-30, 0), (15, 15)]
        for frame in data.images[(data.angles == pose).all(axis=1) & (data.series == 1)]
        for shown in [frame] * 4 + [0 * frame] * 2
    ]
    tracks = [own[0] for own in numbers(frames, tracker)[3::6]]
    first, second = tracker.people()[tracks].reshape(2, 15)
    assert np.mean((first == second) & (first >= 0)) > 0.7
    assert len(set(first)) > 12


@pytest.mark.parametrize("n_people", [None, 2])
def test_memory_does_not_grow_with_the_frames(n_people):
    tracker, sizes = PoseTracker(n_people=n_people), []
    for n_frames in (5, 50):
        for _ in range(n_frames):
            tracker.update(ALONE[0])
        sizes.append(len(pickle.dumps(tracker)))
    assert sizes[1] - sizes[0] < 1000


def test_largest_stays_with_one_of_two_people_of_like_size():
    frames = [scene((0, 120, side), (0, 360, 310 - side)) for side in (165, 145) * 4]
    away = [scene((0, 360, 160))] * 25
    found = numbers(frames + away + frames[:1] * 6, largest=True)
    assert found[:33] == [[0]] * 8 + [[]] * 25
    assert found[-1] == [2]


def test_largest_leaves_a_small_face_for_a_clearly_larger_one():
    poster, both = scene((0, 60, 80)), scene((0, 60, 80), (0, 300, 230))
    found = numbers([poster] * 4 + [both] * 6, largest=True)
    assert (found[0], found[-1]) == ([0], [1])
