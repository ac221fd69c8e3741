"""A table of boxes in place of the search."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skpose import HeadPoseEstimator
from skpose.files._box_file import read_box_file
from tests.files.media import PHOTO, save
from tests.scenes import write_video

pytestmark = pytest.mark.usefixtures("in_empty_folder")
HEADER, BOX = "file,x,y,width,height\n", "80,55.5,100,110"


def boxes(text):
    Path("boxes.csv").write_bytes(text.encode())
    return Path("boxes.csv")


def test_one_row_comes_out_for_each_row_in(run):
    save("in/a.png"), save("in/b.png", PHOTO[:, ::-1]), save("in/unnamed.png")
    table = run(
        "in",
        "--boxes",
        boxes(
            f"{HEADER}b.png,,,,\nb.png,{BOX}\na.png,{BOX}\na.png,900,0,50,50\n"
            f"a.png,80,55,0,0\nb.png,{BOX}\nin/a.png,NA,1,2,3\n"
        ),
    )
    assert [Path(name).stem for name in table.file] == list("bbaaaba")
    assert_array_equal(table.track, [np.nan, 1, 0, np.nan, np.nan, 2, np.nan])
    assert table.iloc[[0, 3, 4, 6], 3:].isna().all(axis=None)
    given = [[[80, 55.5, 100, 110]]] * 2
    faces = HeadPoseEstimator().predict_faces([PHOTO[:, ::-1], PHOTO], given)
    assert_allclose(table[["yaw", "pitch", "roll"]][1:3], faces.angles, atol=1e-3)
    assert table.y[1] == 55.5
    assert "2 files, 3 faces, 0 errors, 1 skipped" in run.errors


def test_a_photo_that_cannot_be_read_keeps_its_rows(run):
    save("p/a.png"), save("q/a.png"), write_video(Path("p/clip.mp4"), [PHOTO] * 2)
    Path("p/cut.png").write_text("no picture")
    names = "absent.png", "a.png", "cut.png", "clip.mp4", "Q\\A.PNG"
    text = HEADER + "".join(f"{name},{BOX}\n" for name in names)
    table = run("p", "q", "--boxes", boxes(text), status=1)
    assert table.yaw.notna().tolist() == [False] * 4 + [True]
    assert Path(table.file[4]) == Path("q/a.png")
    for reason in ("not among the inputs", "more of its path", "cut.png", "a video"):
        assert reason in run.errors


def test_the_commands_own_table_gives_boxes_and_is_not_overwritten(run):
    save("=a.png"), save("empty.png", 0 * PHOTO)
    first = run(".")
    run(".", "-o", "poses.csv")
    again = run(".", "--boxes", "poses.csv")
    assert again.iloc[:, :8].equals(first.iloc[:, :8])
    for options in (["-o", "poses.csv"], ["--largest"]):
        assert run(".", "--boxes", "poses.csv", *options, status=1) is None


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "é.png,1200,2.5,30,40",
        "\ufeffFile;X;Y;Width;Height\r\n;;;;\r\né.png;1200;2,5;30;40\r\n\r\n",
        "sep=;\nfile;x;y;width;height\né.png;1.200,0;2,500;30;40\n",
        "Study 1\n\nwho\theight\twidth\ty\tx\tfile\nAl\t40\t30\t2.5\t1 200\té.png\n",
        '"file", "x", "y", "width", "height",\r"é.png", "1,200.0", 2.500, 3e1, 40,\r',
        f"{HEADER}é.png,1200,2.5,30,40\n{HEADER}",
    ],
)
def test_boxes_as_spreadsheets_save_them(text):
    assert read_box_file(boxes(text)) == [("é.png", (1200, 2.5, 30, 40))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header"),
        ("file,x1,y1,x2,y2\na,1,2,3,4", "needs a header"),
        (HEADER, "no rows"),
        (HEADER + "\na,1,2,wide,4", "line 3.*'wide' is not a number"),
        (HEADER + ",1,2,3,4", "line 2.*file is empty"),
        (HEADER + "a,1,5,2,3,4", "line 2 has more cells"),
        (HEADER + 'a,"1,200",2,3,4', "fraction or thousands"),
        ("file;x;y;width;height\na;1.200;2;3;4", "fraction or thousands"),
    ],
)
def test_a_table_that_is_unclear_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        read_box_file(boxes(text))
