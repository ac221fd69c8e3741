"""What becomes of a table when a run fails, stops or goes on."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skpose import Camera
from skpose.files import _run, _table, predict_files, save_poses
from skpose.video import PoseTracker, read_frames
from tests.files.media import PHOTO, names_in, save
from tests.scenes import write_video

pytestmark = pytest.mark.usefixtures("in_empty_folder")
TABLE, PARTIAL = Path("poses.csv"), Path("poses.partial.csv")


@pytest.fixture
def archive():
    save("in/a.png"), save("in/c, Zoë.jpg"), save("in/d.png", 0 * PHOTO)
    write_video(Path("in/b.mp4"), [PHOTO] * 3)
    return "in"


@pytest.fixture
def read(monkeypatch):
    """The names of the files that have been read."""
    names, is_photo = [], _run.is_photo
    monkeypatch.setattr(
        _run, "is_photo", lambda path: names.append(path.name) or is_photo(path)
    )
    return names


def stop_after(n_results, *arguments, **options):
    """Press Ctrl-C in save_poses, once it has written so many photos and frames."""
    written, csv_rows = [], _table.csv_rows

    def interrupting(faces):
        if len(written) == n_results:
            raise KeyboardInterrupt
        written.append(faces)
        return csv_rows(faces)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_table, "csv_rows", interrupting)
        with pytest.raises(KeyboardInterrupt):
            save_poses(*arguments, **options)


@pytest.mark.parametrize("bad", ["mistyped.png", "spoilt.png"])
def test_a_run_with_an_error_replaces_no_table(run, bad):
    Path("spoilt.png").write_text("no picture")
    run(save("a.png"), bad, "-o", TABLE, status=1)
    assert len(pd.read_csv(TABLE)) == 1  # there was none to replace
    run("a.png", "a.png", "a.png", "-o", TABLE)
    run("a.png", bad, "-o", TABLE, status=1)
    assert f"rows are in '{PARTIAL}'" in run.errors
    assert "1 error," in run.errors
    counts = save_poses(["a.png", "a.png", bad], TABLE, on_error=print)
    assert counts.output == Path("poses.partial-2.csv")
    assert [len(pd.read_csv(own)) for own in (TABLE, PARTIAL, counts.output)] == [
        3,
        1,
        2,
    ]


def test_a_write_protected_table_is_refused(run):
    TABLE.write_text("kept")
    TABLE.chmod(0o444)
    run(save("a.png"), "-o", TABLE, status=1)
    assert "write-protected" in run.errors
    assert TABLE.read_text() == "kept"


def test_a_folder_that_is_not_there(run):
    run(save("a.png"), "-o", "absent/poses.csv", status=1)
    assert "folder must exist" in run.errors


@pytest.mark.skipif(os.name != "posix", reason="needs links and devices")
def test_a_link_stays_one_and_so_does_a_device(run):
    TABLE.symlink_to("real.csv")
    for _ in range(2):
        run(save("a.png"), "-o", TABLE)
    run("a.png", "-o", os.devnull)
    assert TABLE.is_symlink()
    assert len(pd.read_csv("real.csv")) == 1
    assert names_in() == ["a.png", "poses.csv", "real.csv"]


def no_folder(monkeypatch):
    Path("out").write_text("in the way")


def full_disk(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: (10**12, 10**12, 10**6))


def short_of_memory(monkeypatch):
    def draw_poses(frame, faces, caption="", **options):
        if caption == "frame 0":
            return frame
        raise MemoryError

    monkeypatch.setattr("skpose.files._copies.draw_poses", draw_poses)


@pytest.mark.parametrize("spoil", [no_folder, full_disk, short_of_memory])
def test_a_copy_that_fails_costs_that_copy_alone(run, archive, monkeypatch, spoil):
    whole = run(archive)
    spoil(monkeypatch)
    TABLE.write_text("earlier")
    run(archive, "-o", TABLE, "--annotate", "out", status=1)
    assert run.errors.count("Cannot write the annotated copy") == 4
    assert pd.read_csv(TABLE).equals(whole)
    assert not list(Path("out").rglob("*.*"))


def test_in_python_a_failed_copy_is_raised_after_the_last_row(archive):
    no_folder(None)
    results = []
    with pytest.raises(OSError, match=r"annotated copy.*a\.png"):
        results.extend(predict_files(archive, annotate="out"))
    with pytest.raises(OSError, match="annotated copy"):
        save_poses(archive, TABLE, annotate="out")
    assert len(results) == len(pd.read_csv(TABLE)) == 6


def test_a_video_too_wide_to_copy_still_has_its_rows(run):
    write_video(Path("a.mkv"), np.zeros((2, 16, 17_000, 3), np.uint8), codec="ffv1")
    table = run("a.mkv", save("b.png"), "--annotate", "out", "--min-size", 1, status=1)
    assert list(table.file) == ["a.mkv", "a.mkv", "b.png"]
    assert "16,384" in run.errors
    assert names_in("out") == ["b.png"]


def test_any_error_of_a_decoder_names_its_file(run, monkeypatch):
    monkeypatch.setattr(_run, "movie_frames", lambda *_: 1 / 0)
    write_video(Path("a.mp4"), [PHOTO])
    assert list(run("a.mp4", save("b.png"), status=1).file) == ["b.png"]
    assert "In 'a.mp4': division by zero" in run.errors


def test_a_file_that_may_not_be_read_is_not_called_absent(run, monkeypatch):
    def stat(path, *arguments, real=os.stat, **options):
        if "locked" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", stat)
    assert len(run("locked/a.mp4", save("b.png"), status=1)) == 1
    assert "Permission denied: 'locked" in run.errors
    with pytest.raises(PermissionError):
        read_frames("locked/a.mp4")


@pytest.mark.parametrize(
    ("stops", "n_left"), [([0], 4), ([2], 3), ([5], 1), ([2, 4], 1)]
)
def test_a_resumed_table_equals_an_unbroken_one(archive, read, stops, n_left):
    whole = save_poses(archive, "whole.csv")
    for n_results in stops:
        stop_after(n_results, archive, TABLE, resume=True)
        assert not TABLE.exists()
    read.clear()
    assert save_poses(archive, TABLE, resume=True) == whole | {"output": TABLE}
    assert len(read) == n_left
    assert TABLE.read_bytes() == Path("whole.csv").read_bytes()
    assert names_in() == ["in", "poses.csv", "whole.csv"]


def test_resuming_reads_again_what_has_changed_or_failed(run, archive, read):
    TABLE.write_text("earlier")
    Path("in/e.png").write_text("no picture")
    run(archive, "-o", TABLE, status=1)
    save("in/e.png"), save("in/a.png", 0 * PHOTO)
    PARTIAL.write_bytes(PARTIAL.read_bytes().replace(b"d.png,0", b"d.png,7"))
    read.clear()
    run(archive, "-o", TABLE, "--resume")
    assert sorted(read) == ["a.png", "d.png", "e.png"]
    assert pd.read_csv(TABLE).equals(run(archive))


def test_a_run_with_other_settings_is_not_resumed(run, archive):
    stop_after(4, archive, TABLE, tracker=PoseTracker(camera=Camera(70.0)))
    for options, name in [([], "camera"), (["--fov", 70, "--every", 1], "every")]:
        run(archive, "-o", TABLE, "--resume", *options, status=1)
        assert f"had another {name}." in run.errors
    run(archive, "-o", TABLE, "--resume", "--fov", 70)
    run(archive, "--resume", status=1)
    assert "-o poses.csv" in run.errors


def test_resuming_keeps_rows_of_files_that_it_was_not_given(archive):
    stop_after(4, archive, TABLE)
    rows = PARTIAL.read_bytes()
    save_poses("in/a.png", TABLE, resume=True)
    assert PARTIAL.read_bytes() == rows
