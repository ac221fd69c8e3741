"""The command, and skpose.files under it."""

import io
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import cv2
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from skpose import (
    Camera,
    FaceDetector,
    HeadPoseEstimator,
    PoseRegressor,
    make_lde_pipeline,
)
from skpose.__main__ import main
from skpose.datasets import load_images, make_heads
from skpose.files import predict_files
from skpose.video import PoseTracker, read_frames
from tests.files.media import PHOTO, names_in, save
from tests.scenes import portrait, rolled, write_video

ANGLES, BOX = ["yaw", "pitch", "roll"], ["x", "y", "width", "height"]


pytestmark = pytest.mark.usefixtures("in_empty_folder")


def start(*arguments):
    command = [sys.executable, "-m", "skpose", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_for_rows(process):
    rows = Path("poses.partial.csv")
    while process.poll() is None and not (
        rows.exists() and rows.read_bytes().count(b"\n") > 2
    ):
        time.sleep(0.02)
    return rows


def test_landmarks_and_positions_follow_the_other_columns(run):
    large = cv2.resize(PHOTO, None, fx=12, fy=12, interpolation=cv2.INTER_CUBIC)
    path = save("large.jpg", np.pad(large, [(0, 0), (0, 2000), (0, 0)]))
    plain, placed = run(path), run(path, "--fov", 80)
    assert list(plain)[17:20] == ["roll_high", "right_eye_x", "right_eye_y"]
    assert plain.filter(like="position").isna().all(axis=None)
    faces = HeadPoseEstimator(camera=Camera(80)).predict_faces(load_images(path).images)
    assert_allclose(
        placed.iloc[0, 18:28].astype(float), faces.landmarks.ravel(), atol=25
    )
    assert_allclose(placed.filter(like="position"), faces.positions, atol=0.01)
    assert_allclose(placed[ANGLES], faces.angles, atol=2)
    assert placed.yaw[0] < plain.yaw[0] - 10
    run(path, "--fov", 200, status=1)
    assert "fov must be" in run.errors


def test_photos_folders_and_videos(run):
    save("a.png", np.hstack([PHOTO, PHOTO]))
    save("more/empty.JPG", 0 * PHOTO)
    Path("more/notes.txt").write_text("skipped")
    write_video(Path("more/clip.mp4"), [PHOTO, PHOTO, 0 * PHOTO, PHOTO])
    save("b.gif", save_all=True, append_images=[Image.fromarray(PHOTO[:, ::-1])])
    table = run("a.png", "more", "b.gif")
    assert run.errors == "skpose: 4 files, 7 faces, 0 errors, 1 skipped (1 .txt)\n"
    assert [Path(name).name for name in table.file] == [
        *["a.png"] * 2,
        *["clip.mp4"] * 4,
        "empty.JPG",
        *["b.gif"] * 2,
    ]
    assert_array_equal(table.frame, [0, 0, 0, 1, 2, 3, 0, 0, 1])
    assert_array_equal(table.time, [0, 0, 0, 0.04, 0.08, 0.12, 0, 0, 0.1])
    assert_array_equal(table.track, [0, 1, 0, 0, np.nan, 0, np.nan, 0, 0])
    assert table.iloc[[4, 6], 3:].isna().all(axis=None)
    faces = HeadPoseEstimator().predict_faces(load_images("a.png").images)
    assert_allclose(table[ANGLES][:2], faces.angles, atol=1e-3)
    assert_allclose(table[BOX][:2], faces.boxes, atol=0.06)
    assert_allclose(
        table[["pitch_low", "pitch_high"]][:2], faces.bounds[:, 1], atol=1e-3
    )


def test_a_large_rotated_jpeg_has_boxes_in_its_full_upright_size(run):
    large = cv2.resize(portrait(), None, fx=5, fy=5)
    exif = Image.Exif()
    exif[0x0112] = 6
    save("a.jpg", np.rot90(large), exif=exif)
    table = run("a.jpg", "--annotate", "out")
    faces = HeadPoseEstimator().predict_faces([large])
    assert_allclose(table[BOX], faces.boxes, atol=30)
    assert_allclose(table[ANGLES], faces.angles, atol=2)
    assert load_images("out").images[0].shape == large.shape


def test_unreadable_inputs_are_named_and_the_rest_is_done(run):
    Path("cut.jpg").write_bytes(save("good.jpg").read_bytes()[:3000])
    video = write_video(Path("cut.avi"), [PHOTO] * 10, gop_size=1)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    Path("empty").mkdir()
    bad = ["absent.jpg", "cut.jpg", "cut.avi", "empty"]
    table = run(*bad, "good.jpg", status=1)
    assert all(f"'{name}'" in run.errors for name in bad)
    assert list(table.file.unique()) == ["cut.avi", "good.jpg"]


def test_names_stay_text_and_still_open(run):
    names = ["=1+1.jpg", "~old.jpg", "Zoë, 北京.jpg"]
    run(*map(save, names), "-o", "poses.csv")
    assert Path("poses.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    files = list(pd.read_csv("poses.csv").file)
    assert files == ["./=1+1.jpg", "./~old.jpg", names[2]]
    assert len(load_images(files).images) == 3


def test_nothing_is_overwritten(run):
    originals = {path: path.read_bytes() for path in map(save, ["a/x.jpg", "b/X.jpg"])}
    Path("link").hardlink_to("a/x.jpg")
    for output in ("a/x.jpg", "b/X.jpg", "link"):
        run("a", "-o", output, status=1)
        assert output in run.errors
    Path("old.csv").write_text("kept")
    for bad in (["absent"], ["a", "-j", "0"]):
        run(*bad, "-o", "old.csv", status=1)
    assert Path("old.csv").read_text() == "kept"
    run("a", "b", "--annotate", "a")
    run("a/x.jpg", "--annotate", "a")
    drawn = {path.as_posix() for path in Path("a").rglob("*.jpg")}
    assert drawn == {"a/x.jpg", "a/x-2.jpg", "a/a/x.jpg", "a/b/X.jpg"}
    assert all(path.read_bytes() == content for path, content in originals.items())


def test_annotated_copies_are_not_taken_for_inputs(run):
    save("a.png")
    write_video(Path("b.avi"), [PHOTO] * 9, rate=20)
    first = run(".", "--annotate", "out")
    assert first.equals(run(".", "--annotate", "out"))
    drawn = load_images("out/a.png").images[0]
    assert 0.01 < (drawn != PHOTO).any(axis=2).mean() < 0.2
    assert_allclose([t for _, t in read_frames("out/b.mp4")], np.arange(9) / 20)


def test_nor_are_copies_that_lie_among_the_inputs(run):
    save("in/a.png"), save("in/b.jpg"), write_video(Path("in/c.mp4"), [PHOTO] * 2)
    first = run("in", "--annotate", "in")
    assert first.equals(run("in", "--annotate", "in"))
    assert "3 skipped" in run.errors
    assert len(run("in/c-2.mp4")) >= 2


def test_a_model_of_the_user(run):
    heads = make_heads(3, random_state=0)
    y = heads.angles + np.array([500, 0])
    joblib.dump(PoseRegressor(make_lde_pipeline()).fit(heads.images, y), "m.joblib")
    table = run(save("a.jpg"), "--model", "m.joblib")
    assert table.yaw[0] > 400
    assert table.roll.isna().all()
    joblib.dump(make_lde_pipeline().fit(heads.images, y), "plain.joblib")
    run("a.jpg", "--model", "plain.joblib", status=1)
    assert "--columns pitch,yaw" in run.errors
    stated = "--columns", "pitch,yaw", "--crop-scale", "1.4", "--threshold", "0.6"
    table = run("a.jpg", "--model", "plain.joblib", *stated, "--fov", 40)
    assert table.pitch[0] > 400
    assert 0.2 < table.position_z[0] < 2
    run("a.jpg", "--model", "m.joblib", "-o", "m.joblib", status=1)
    run("a.jpg", "--model", "a.jpg", status=1)
    assert "Cannot load the model 'a.jpg'" in run.errors


def test_the_help_warns_of_pickles(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    assert "runs code from that file" in " ".join(capsys.readouterr().out.split())


def test_a_closed_pipe_is_quiet():
    save("a.jpg")
    with start(*["a.jpg"] * 3000) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_keeps_whole_rows():
    write_video(Path("a.mp4"), [PHOTO] * 100)
    with start(*["a.mp4"] * 500, "-o", "poses.csv") as process:
        output = wait_for_rows(process)
        process.send_signal(signal.SIGINT)
        printed, said = process.communicate()
    assert not printed
    assert re.match(rb"skpose: Stopped at file \d+, face \d+\. The new rows are", said)
    assert not Path("poses.csv").exists()
    assert process.returncode == 130
    table = pd.read_csv(output)
    assert 0 < len(table) < 50_000
    assert table.iloc[:, :-3].notna().all(axis=None)


def test_python_users_get_errors_and_the_same_rows_from_any_number_of_threads():
    paths = [save(f"{index}.png", PHOTO[index:]) for index in range(12)]
    one, two = ([f.angles for f in predict_files(paths, n_jobs=n)] for n in (1, 2))
    assert_array_equal(one, two)
    with pytest.raises(FileNotFoundError, match="absent"):
        list(predict_files("absent"))


def test_files_without_a_known_suffix(run):
    save("a.jpg").rename("photo")
    write_video(Path("a.mp4"), [PHOTO] * 2).rename("video")
    assert list(run("photo", "video").file) == ["photo", "video", "video"]


@pytest.mark.parametrize(("n_jobs", "camera"), [(1, None), (2, Camera(70))])
def test_a_videos_rows_are_exactly_the_trackers(n_jobs, camera):
    still = cv2.resize(portrait()[20:260, 70:390], (320, 240))
    write_video(Path("a.mp4"), [rolled(still, degrees) for degrees in range(17)], 8)
    tracker = PoseTracker(camera=camera)
    results = list(predict_files("a.mp4", tracker=tracker, n_jobs=n_jobs))
    for faces, shown in zip(results, read_frames("a.mp4"), strict=True):
        assert faces.track.tolist() == [0]
        for name, column in tracker.update(*shown).items():
            assert_array_equal(faces[name], column)


def test_another_detector_gets_ordinary_frames_that_it_may_keep():
    class Keeping(FaceDetector):
        def detect(self, X):
            kept.append(X[0])
            return super().detect(X)

    kept = []
    write_video(Path("a.mp4"), [rolled(PHOTO, degrees) for degrees in range(9)])
    tracker = PoseTracker(detector=Keeping(), search_interval=0)
    list(predict_files("a.mp4", tracker=tracker, n_jobs=2))
    assert all(frame.flags.c_contiguous for frame in kept)
    assert_array_equal(kept, [frame for frame, _ in read_frames("a.mp4")])


def test_an_annotated_video_keeps_a_pause(run):
    pages = [Image.fromarray(PHOTO).rotate(n) for n in range(1, 14)]
    save("a.gif", save_all=True, append_images=pages, duration=[50] * 12 + [2000, 50])
    run("a.gif", "--annotate", "out")
    given, drawn = (
        [t for _, t in read_frames(name)] for name in ("a.gif", "out/a.mp4")
    )
    assert_allclose(drawn, given)
    with av.open("out/a.mp4") as video:
        codec = video.streams.video[0].cctx
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")


def test_an_annotated_video_shortens_a_pause_that_mp4_cannot_hold(run):
    write_video(Path("a.mkv"), [PHOTO] * 3, times=[0, 86_400, 86_401], codec="ffv1")
    run("a.mkv", "--annotate", "out")
    assert_allclose([t for _, t in read_frames("out/a.mp4")], [0, 21_600, 21_601])


def test_annotated_videos_keep_their_folders_and_colours_at_any_size(run):
    for person in ("p01", "p02"):
        Path(person).mkdir()
        write_video(Path(person, "cam.mkv"), [PHOTO[:-1, :-1]] * 2, codec="ffv1")
    run("p01/cam.mkv", "p02/cam.mkv", "--annotate", "out")
    for person in ("p01", "p02"):
        (frame, _), _ = read_frames(f"out/{person}/cam.mp4")
        assert np.abs(frame[200:-2].astype(int) - PHOTO[200:-2]).mean() < 8
        assert frame[1:3, 1:40].mean() > 200  # the frame's number, on white


def test_every_frame_that_was_looked_at_has_a_row(run):
    write_video(Path("empty.mp4"), [0 * PHOTO] * 5)
    write_video(Path("late.mp4"), [0 * PHOTO] * 5 + [PHOTO] * 7)
    table = run("empty.mp4", "late.mp4")
    assert list(table.frame) == [*range(5), *range(12)]
    assert table[:10].iloc[:, 3:].isna().all(axis=None)
    assert table.track.iloc[-1] == 0


def test_a_part_of_a_video_keeps_its_frames_and_times(run):
    write_video(Path("a.mp4"), [rolled(PHOTO, n) for n in range(30)], 10, gop_size=5)
    part = "--start", 1.2, "--end", 2.7, "--every", 0.5
    table = run("a.mp4", save("b.png"), *part, "--no-smooth", "--annotate", "out")
    assert list(table.frame) == [12, 17, 22, 0]
    assert list(table.time) == [1.2, 1.7, 2.2, 0]
    assert_allclose(table.roll[:3] - table.roll[3], [12, 17, 22], atol=5)
    assert len(list(read_frames("out/a.mp4"))) == 3
    assert run("a.mp4", "--end", 0, status=1) is None
    assert "end must be" in run.errors


def test_each_folder_of_a_sequence_is_one_video(run):
    for number in (1, 2, 10):
        save(f"in/take.1/{number}.png", rolled(PHOTO, 2 * number))
        save(f"in/take.2/{number}.png")
    Path("in/take.2/2.png").write_text("spoilt")
    options = "--sequence", "--rate", 2, "--no-smooth"
    table = run("in", *options, "--annotate", "out", status=1)
    assert "2.png" in run.errors
    assert [Path(name).name for name in table.file] == ["take.1"] * 3 + ["take.2"] * 2
    assert list(table.time) == [0, 0.5, 1, 0, 1]
    assert table.roll[2] > table.roll[1] + 10
    assert names_in("out") == ["take.1.mp4", "take.2.mp4"]
    as_a_shell_sorts = sorted(Path("in/take.1").iterdir())
    assert run(*as_a_shell_sorts, *options, "--annotate", "one").equals(table[:3])
    assert names_in("one") == ["take.1.mp4"]
    run("in", "--sequence", status=1)
    assert "--rate" in run.errors


def test_streams_that_are_not_read_are_counted(run):
    with av.open("a.mkv", "w") as video:
        streams = [video.add_stream("ffv1", 25, width=256, height=300) for _ in "ab"]
        for shown, stream in zip((0 * PHOTO, PHOTO.copy()), streams, strict=True):
            video.mux(
                stream.encode(av.VideoFrame.from_ndarray(shown)) + stream.encode()
            )
    assert run("a.mkv").yaw.isna().all()
    assert "1 further video stream not read" in run.errors
    assert run("a.mkv", "--stream", 1).yaw.notna().all()


def test_one_field_of_view_serves_upright_and_landscape_shots(run):
    save("upright.png", np.pad(PHOTO, [(150, 150), (32, 32), (0, 0)]))
    save("landscape.png", np.pad(PHOTO, [(10, 10), (172, 172), (0, 0)]))
    table = run(".", "--fov", 70, "--fov-across", "longer")
    assert table.position_z[0] == pytest.approx(table.position_z[1], rel=0.05)
    with pytest.raises(SystemExit):
        run(".", "--fov-across", "longer")


def test_a_calibration_fits_a_jpeg_that_is_decoded_smaller():
    path = save("a.jpg", cv2.resize(PHOTO, None, fx=6, fy=6))
    size = 1800, 1536
    matrix, detector = Camera(40).matrix_for(size), FaceDetector(min_size=0.2)
    places = [
        next(predict_files(path, tracker=PoseTracker(detector=detector, camera=own)))
        for own in (Camera(40), Camera(matrix=matrix), Camera(matrix=matrix, size=size))
    ]
    for faces in places[1:]:
        assert_allclose(faces.positions, places[0].positions, atol=0.03)


def test_threshold_and_largest(run):
    save(
        "a.png", np.hstack([np.pad(PHOTO[::2, ::2], [(0, 150), (0, 0), (0, 0)]), PHOTO])
    )
    both = run("a.png")
    assert len(both) == 2
    assert run("a.png", "--largest").equals(both[:1])
    assert run("a.png", "--threshold", 1 - 1e-15).yaw.isna().all()
    with pytest.raises(SystemExit):
        run("a.png", "--threshold", 50)


def test_the_output_replaces_only_a_table_and_only_with_rows(run):
    save("a.jpg")
    Path("bad.jpg").write_text("no picture")
    for name in ("first.MOD", "notes.txt", "model"):
        Path(name).write_text("kept")
        run("a.jpg", "-o", name, status=1)
        assert Path(name).read_text() == "kept"
    for name in ("poses.csv", "poses.txt"):
        run("a.jpg", "a.jpg", "-o", name)
        run("bad.jpg", "-o", name, status=1)
        assert len(pd.read_csv(name)) == 2
        run("a.jpg", "-o", name)
        assert len(pd.read_csv(name)) == 1
    assert not list(Path().glob("*partial*"))


def test_originals_in_the_folder_of_copies_are_counted(run):
    save("in/a.jpg"), save("in/out/original.jpg")
    run("in", "--annotate", "in/out")
    assert "1 skipped (1 .jpg)" in run.errors


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's names and limits")
class TestOnLinux:
    def test_a_name_that_is_not_utf8_overwrites_nothing(self, run):
        Path("in").mkdir()
        content = write_video(Path("in/picture.mp4"), [PHOTO] * 2).read_bytes()
        Path(os.fsdecode(b"in/\xff\xfe.mp4")).write_bytes(content)
        assert len(run("in", "--annotate", "in")) == 4
        assert Path("in/picture.mp4").read_bytes() == content
        assert len(list(Path("in").iterdir())) == 4

    def test_a_pipe_and_an_endless_strip_are_named_and_passed_over(self, run):
        save("in/a.jpg"), save("in/strip.png", np.zeros((17, 500_000), np.uint8))
        for name in ("pipe.jpg", "pipe.png", "pipe.mp4"):
            os.mkfifo(f"in/{name}")
        assert len(run("in", status=1)) == 1
        assert "strip.png" in run.errors
        assert run.errors.count("not an ordinary file") == 3

    def test_a_full_disk_is_an_error_and_loses_nothing(self):
        import resource

        write_video(Path("a.mp4"), [np.roll(PHOTO, n, 1) for n in range(40)])
        Path("old.csv").write_text("kept")
        for options in (["-o", "old.csv"], ["--annotate", "out"]):
            done = subprocess.run(
                [sys.executable, "-B", "-m", "skpose", "a.mp4", *options],
                capture_output=True,
                preexec_fn=lambda: resource.setrlimit(
                    resource.RLIMIT_FSIZE, (3000,) * 2
                ),
            )
            assert (done.returncode, b"Cannot write" in done.stderr) == (1, True)
            assert b"Traceback" not in done.stderr
        assert not list(Path("out").iterdir())
        assert Path("old.csv").read_text() == "kept"
        assert pd.read_csv("old.partial.csv").left_mouth_y.notna().all()
        assert len(pd.read_csv(io.BytesIO(done.stdout))) == 40

    def test_sigterm_leaves_a_playable_video_and_the_earlier_table(self):
        write_video(Path("a.mp4"), [PHOTO] * 100)
        Path("poses.csv").write_text("kept")
        with start(*["a.mp4"] * 200, "-o", "poses.csv", "--annotate", "out") as process:
            wait_for_rows(process)
            # A copy begins only after its first row.
            while process.poll() is None and not any(
                path.stat().st_size for path in Path().glob("out/*")
            ):
                time.sleep(0.02)
            process.terminate()
            assert b"poses.partial.csv" in process.communicate()[1]
        assert process.returncode == 143
        assert Path("poses.csv").read_text() == "kept"
        assert min(len(list(read_frames(path))) for path in Path("out").iterdir()) > 0


def test_progress_only_on_a_terminal(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(save("a.jpg"))
    assert "1/1" in run.errors
