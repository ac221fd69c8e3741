"""Results as the table's flat columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor

from skpose import FaceDetector, HeadPoseEstimator, PoseRegressor
from skpose.files import predict_files, to_columns
from skpose.head import predict_faces
from skpose.plot import draw_poses
from skpose.video import PoseTracker
from tests.files.media import PHOTO, save
from tests.scenes import write_video

FRAMES = [PHOTO, 0 * PHOTO, np.hstack([PHOTO, PHOTO])]


@pytest.mark.usefixtures("in_empty_folder")
def test_files_give_the_commands_table(run):
    inputs = save("=a.png"), write_video(Path("b.mp4"), [PHOTO, 0 * PHOTO])
    printed, columns = run(*inputs), to_columns(predict_files(inputs))
    pd.testing.assert_frame_equal(
        pd.DataFrame(columns), printed, check_dtype=False, atol=0.051
    )
    assert pl.DataFrame(columns)["file"].to_list() == list(printed.file)
    assert list(to_columns([])) == list(printed)


def test_photos_have_a_row_for_each_face():
    faces = HeadPoseEstimator().predict_faces(FRAMES)
    table = pl.DataFrame(to_columns(faces))
    assert table["image_index"].to_list() == [0, 2, 2]
    assert_array_equal(table["roll_low", "roll_high"], faces.bounds[:, 2])
    assert_array_equal(table["nose_x", "nose_y"], faces.landmarks[:, 2])
    found = pd.DataFrame(to_columns(FaceDetector().detect(FRAMES)))
    assert list(found) == table.columns
    assert_allclose(found.width, table["width"])


def test_a_trackers_frames_keep_their_empty_rows():
    tracker = PoseTracker()
    results = [tracker.update(frame) for frame in FRAMES[:2]]
    assert [len(to_columns(own)["track"]) for own in results] == [1, 0]
    table = to_columns({**own, "time": n / 5} for n, own in enumerate(results))
    assert list(table)[:3] == ["frame", "time", "track"]
    assert_array_equal([table["time"], table["track"]], [[0, 0.2], [0, np.nan]])


def test_a_models_angles_go_by_their_names():
    y = pd.DataFrame({"pitch": [10, 10], "yaw": [40, 40]})
    named = PoseRegressor(DummyRegressor()).fit([PHOTO] * 2, y)
    faces = predict_faces(named, [PHOTO], crop_scale=1.4)
    table = pd.DataFrame(to_columns(faces))
    assert_array_equal(table[["yaw", "pitch", "roll"]], [[40, 10, np.nan]])
    plain = {"boxes": faces.boxes, "landmarks": faces.landmarks, "angles": [[40, 10]]}
    assert_array_equal(draw_poses(PHOTO, faces), draw_poses(PHOTO, plain))
    faces = predict_faces(DummyRegressor().fit([0, 0], y), [PHOTO], crop_scale=1.4)
    with pytest.raises(ValueError, match="columns="):
        to_columns(faces)
    assert to_columns(faces, columns=["pitch", "yaw"])["yaw"] == [40]


def test_angles_alone_are_refused():
    with pytest.raises(TypeError, match="predict_faces"):
        to_columns(np.zeros((2, 3)))
