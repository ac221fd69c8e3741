"""Write the poses in files as CSV."""

import csv
import math
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._labels import ANGLE_NAMES
from skpose.datasets._files import StrPath, expand_user, raise_error
from skpose.files._inputs import MEDIA_SUFFIXES, Inputs, OnError, find_media
from skpose.files._predict import predict_paths
from skpose.video import PoseTracker

_LANDMARKS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")
_COLUMNS = (
    *("file", "frame", "time", "track", "x", "y", "width", "height", "score"),
    *ANGLE_NAMES,
    *(f"{name}_{end}" for name in ANGLE_NAMES for end in ("low", "high")),
    *(f"{name}_{axis}" for name in _LANDMARKS for axis in "xy"),
    *(f"position_{axis}" for axis in "xyz"),
)
# Of the box, the score, the angles with their bounds, landmarks and the position.
_DECIMALS = (1,) * 4 + (4,) + (3,) * 9 + (1,) * 10 + (4,) * 3


def save_poses(
    inputs: Inputs,
    output: StrPath | None = None,
    *,
    tracker: PoseTracker | None = None,
    annotate: StrPath | None = None,
    on_error: OnError = raise_error,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> None:
    """Write a CSV row for each face in photos and videos, as soon as it is known.

    :ref:`command` describes the columns.

    Parameters
    ----------
    inputs : path or iterable of paths
        Photos, videos and folders.
    output : path, default=None
        The file to write or replace. None is standard output. An input is refused, and
        so is any name of a photo or video.
    tracker, annotate, on_error, n_jobs, verbose
        As for :func:`predict_files`.

    Examples
    --------
    >>> from skpose.files import save_poses
    >>> save_poses("photos", "poses.csv", n_jobs=-1)  # doctest: +SKIP
    """
    paths = find_media(inputs, annotate, on_error)
    if not paths:
        return
    results = predict_paths(paths, tracker, annotate, on_error, n_jobs, verbose)
    with closing(results), ExitStack() as stack:
        file = sys.stdout
        if output is not None:
            output = expand_user(output)
            _check_output(output, paths)
            # Without a byte order mark, Excel misreads every letter beyond ASCII.
            is_ascii = all(str(path).isascii() for path in paths)
            encoding = "utf-8" if is_ascii else "utf-8-sig"
            file = stack.enter_context(output.open("w", encoding=encoding, newline=""))
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        for faces in results:
            writer.writerows(_rows(faces))
            file.flush()


def _check_output(output: Path, inputs: list[Path]) -> None:
    is_input = output.exists() and any(
        path.exists() and output.samefile(path) for path in inputs
    )
    # "-o *.jpg" makes the first photo the output, and leaves it out of the inputs.
    if is_input or output.suffix.lower() in MEDIA_SUFFIXES:
        raise ValueError(
            f"The output '{output}' is an input, or is named like a photo or video. "
            "Choose a name such as poses.csv."
        )


def _rows(faces: Bunch) -> Iterator[list[Any]]:
    start = [_as_text(faces.file), faces.frame, round(faces.time, 4)]
    if faces.is_photo and not len(faces.track):
        yield start + [""] * (len(_COLUMNS) - len(start))
    numbers = np.column_stack(
        [
            *(faces.boxes, faces.scores, faces.angles, faces.bounds.reshape(-1, 6)),
            faces.landmarks.reshape(-1, 10),
            faces.get("positions", np.full((len(faces.track), 3), np.nan)),
        ]
    )
    for track, row in zip(faces.track.tolist(), numbers.tolist(), strict=True):
        yield [*start, track, *map(_format, row, _DECIMALS)]


def _format(number: float, decimals: int) -> str:
    return "" if math.isnan(number) else f"{number:z.{decimals}f}"


def _as_text(path: Path) -> str:
    """Spell a path so that no spreadsheet runs it, and it still opens the file."""
    name = os.fsencode(path).decode(errors="backslashreplace").replace("\r", "\\r")
    is_plain = path.is_absolute() or name[0].isalnum() or name[0] in "._"
    return name if is_plain else f"./{name}"
