import io
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

from skpose.__main__ import main


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))


@pytest.fixture
def run(capsys):
    """Run the command, and return the table that it prints."""

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        out, run.errors = capsys.readouterr()
        return pd.read_csv(io.StringIO(out)) if out else None

    return run


@pytest.fixture(scope="session")
def level(pointing_frames):
    """The ellipsoid paper's frames: series 1, pitch 0, yaw within 45 degrees."""
    data = pointing_frames
    kept = (
        (data.series == 1) & (data.angles[:, 1] == 0) & (abs(data.angles[:, 0]) <= 45)
    )
    return data.images[kept], data.angles[kept, 0], data.boxes[kept]


@pytest.fixture(scope="session")
def paste():
    def paste(frame, box, center, scale=1.0, roll=0.0, scene=None, radius=1):
        """Put the face's surroundings at ``center`` of a 480x640 scene of clutter."""
        if scene is None:
            blocks = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
            scene = blocks.repeat(40, axis=0).repeat(40, axis=1)
        face = box[:2] + box[2:] / 2
        move = cv2.getRotationMatrix2D(face.tolist(), -roll, scale)
        move[:, 2] += center - face
        mask = cv2.circle(
            np.zeros(frame.shape, np.uint8),
            face.astype(int).tolist(),
            int(radius * box[3]),
            (1, 1, 1),
            -1,
        )
        moved, inside = (
            cv2.warpAffine(image, move, (640, 480)) for image in (frame, mask)
        )
        return np.where(inside, moved, scene)

    return paste
