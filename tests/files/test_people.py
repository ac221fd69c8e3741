"""One series for each person, in the command."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skpose import FaceDetector
from skpose.files import predict_files, to_columns
from skpose.plot import draw_poses
from skpose.video import PoseTracker, read_frames
from tests.files.media import PHOTO, save
from tests.scenes import write_video

pytestmark = pytest.mark.usefixtures("in_empty_folder")
# The same face in other colours is someone else to the tracker.
OTHER, NOBODY = PHOTO[..., ::-1], 0 * PHOTO


def visits(name="a.mp4", **settings):
    """Two people take turns, twice, with three seconds between them."""
    turns = [PHOTO, OTHER, PHOTO, OTHER]
    frames = [shown for own in turns for shown in [own] * 6 + [NOBODY] * 2]
    times = [4 * turn + 0.1 * n for turn in range(4) for n in range(8)]
    return write_video(Path(name), frames, times=times, **settings)


def test_people_adds_a_column_and_changes_no_other(run):
    inputs = visits(), save("b.png")
    table = run(*inputs, "--people", 2, "--annotate", "out")
    assert list(table)[3:5] == ["track", "person"]
    assert table.drop(columns="person").equals(run(*inputs))
    assert table[:-1].groupby("track").person.first().tolist() == [0, 1, 0, 1]
    assert table.person.isna().tolist() == [*table.track[:-1].isna(), True]
    columns = to_columns(predict_files(inputs, tracker=PoseTracker(n_people=2)))
    assert_array_equal(columns["person"], table.person)
    assert len(list(read_frames("out/a.mp4"))) == 32


def test_a_track_that_fits_nobody_has_no_person(run):
    write_video(Path("a.mp4"), [np.hstack([PHOTO, OTHER])] * 6)
    people = run("a.mp4", "--people", 1).groupby("track").person.first()
    assert_array_equal(np.sort(people), [0, np.nan])
    run("a.mp4", "--people", 0, status=1)
    assert "people must be" in run.errors


def test_the_frames_before_damage_have_their_people(run):
    path = visits("a.mkv", gop_size=1)
    path.write_bytes(path.read_bytes()[: 3 * path.stat().st_size // 4])
    assert set(run(path, "--people", 2, status=1).person.dropna()) == {0, 1}
    assert "cut short" in run.errors


def test_a_copy_gives_a_person_one_label_for_all_their_tracks():
    def drawn(track, person):
        faces = {"boxes": [[80, 60, 100, 110]], "track": [track], "person": [person]}
        return draw_poses(PHOTO, faces)

    assert_array_equal(drawn(0, 1), drawn(5, 1))
    assert (drawn(1, 1) != drawn(1, -1)).any()


def test_a_track_starts_where_its_face_was_first_seen(run):
    blurred = [cv2.GaussianBlur(PHOTO, None, sigma) for sigma in np.arange(4, 24, 0.5)]
    faces = FaceDetector().detect(blurred)
    doubtful = blurred[faces.image_index[np.argmax(faces.scores < 0.94)]]
    path = write_video(Path("a.mkv"), [doubtful] * 20, 10, codec="ffv1")
    assert not len(PoseTracker().update(*next(read_frames(path))).track)
    table = run(path)
    assert (list(table.frame), list(table.track)) == ([*range(20)], [0] * 20)


def test_largest_follows_one_of_two_people_of_like_size(run):
    def scene(left, right):
        zoomed = [
            cv2.warpAffine(
                own, cv2.getRotationMatrix2D((128, 110), 0, zoom), (256, 300)
            )
            for own, zoom in ((PHOTO, left), (OTHER, right))
        ]
        return np.hstack(zoomed)

    swings = 0.12 * np.cos(np.arange(16) * np.pi / 4)
    write_video(Path("a.mp4"), [scene(1 + own, 1 - own) for own in swings], 10)
    assert run("a.mp4").drop_duplicates("frame").track.nunique() == 2
    table = run("a.mp4", "--largest")
    assert (len(table), table.track.nunique(), table.x.max() < 256) == (16, 1, True)


def test_frames_far_apart_still_show_their_person(run):
    write_video(Path("a.mp4"), [PHOTO] * 20, 1)
    table = run("a.mp4", "--every", 5, "--people", 1)
    assert (list(table.frame), list(table.person)) == ([0, 5, 10, 15], [0] * 4)
