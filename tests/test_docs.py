"""The code blocks of the README and the guide run, given the files that they name.

Examples that start with ``>>>`` are run as doctests instead.
"""

import os
import re
import shutil
import textwrap
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from skpose.datasets import make_heads
from tests.scenes import write_video

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SKPOSE_DATA", "")).absolute()
YUNET = "face_detection_yunet_2023mar.onnx"
BLOCK = re.compile(
    r"```python\n(.*?)```|code-block:: python\n((?:\n|   [^\n]*\n)+)", re.S
)
PAGES = {
    page.name: [textwrap.dedent("".join(groups)) for groups in blocks]
    for page in [ROOT / "README.md", *sorted(ROOT.glob("doc/*.rst"))]
    if (blocks := BLOCK.findall(page.read_text("utf-8")))
}


@pytest.fixture
def users_data(tmp_path, monkeypatch):
    """Write a user's files, and return the variables that the pages assume."""
    poses = [(yaw, pitch) for yaw in range(-40, 41, 20) for pitch in (-20, 0, 20)]
    heads = make_heads(6, poses=poses, crop=False, color=True, random_state=0)
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(heads.angles, columns=["yaw", "pitch"])
    table.assign(
        file=[f"{row}.jpg" for row in table.index], person=heads.subjects
    ).to_csv("angles.csv")
    for folder in ("photos", "more_photos"):
        Path(folder).mkdir()
        for row, image in enumerate(heads.images):
            Image.fromarray(image).save(f"{folder}/{row}.jpg")
    Image.fromarray(heads.images[0]).save("photo.jpg")
    write_video(Path("clip.mp4"), heads.images[:3])
    return {
        **dict.fromkeys(["images", "new_images", "frames", "new_frames"], heads.images),
        **dict.fromkeys(["angles", "labels"], heads.angles),
        "people": heads.subjects,
    }


def test_the_blocks_are_found():
    assert len(PAGES["README.md"]) == 3
    assert len(PAGES["your_data.rst"]) == 3


@pytest.mark.cascade
@pytest.mark.parametrize("page", PAGES)
def test_a_page_runs_from_top_to_bottom(page, users_data):
    for block in PAGES[page]:
        if "dask" in block:
            pytest.importorskip("dask.distributed")
        if YUNET in block:
            if "SKPOSE_DATA" not in os.environ:
                pytest.skip(f"set SKPOSE_DATA to the folder that holds models/{YUNET}")
            shutil.copy(DATA / "models" / YUNET, YUNET)
        exec(block, users_data)
        if YUNET in block:
            assert len(set(users_data["crowd"].image_index)) > 80
