"""Write the poses in files as CSV."""

import codecs
import csv
import io
import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skpose._io._outputs import table_writer
from skpose._io._paths import MEDIA_SUFFIXES, OnError, StrPath, expand_user, raise_error
from skpose._labels import ANGLE_NAMES
from skpose.files._inputs import Inputs, find_media
from skpose.files._predict import predict_media
from skpose.video import PoseTracker

_LANDMARKS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")
_COLUMNS = (
    *("file", "frame", "time", "track", "x", "y", "width", "height", "score"),
    *ANGLE_NAMES,
    *(f"{name}_{end}" for name in ANGLE_NAMES for end in ("low", "high")),
    *(f"{name}_{axis}" for name in _LANDMARKS for axis in "xy"),
    *(f"position_{axis}" for axis in "xyz"),
)
# How a table of any version starts.
_START = b"file,frame,time,track,"
# Of the box, the score, the angles with their bounds, landmarks and the position.
_DECIMALS = (1,) * 4 + (4,) + (3,) * 9 + (1,) * 10 + (4,) * 3


def save_poses(
    inputs: Inputs,
    output: StrPath | None = None,
    *,
    tracker: PoseTracker | None = None,
    largest: bool = False,
    annotate: StrPath | None = None,
    on_error: OnError = raise_error,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> Bunch:
    """Write a CSV row for each face in photos and videos, as soon as it is known.

    :ref:`command` describes the columns.

    Parameters
    ----------
    inputs : path or iterable of paths
        Photos, videos and folders.
    output : path, default=None
        The file to write. None is standard output. It replaces only a table, and only
        once the run has ended with some rows. Until then they go to a file beside it.
    tracker, largest, annotate, on_error, n_jobs, verbose
        As for :func:`predict_files`.

    Returns
    -------
    counts : :class:`~sklearn.utils.Bunch`
        ``n_files`` that gave rows, ``n_faces`` in all their frames, and ``skipped``:
        the files in folders that are of another type, or are annotated copies.

    Examples
    --------
    >>> from skpose.files import save_poses
    >>> save_poses("photos", "poses.csv", n_jobs=-1)  # doctest: +SKIP
    """
    media = find_media(inputs, annotate, on_error)
    counts = Bunch(n_files=0, n_faces=0, skipped=media.skipped)
    if not media.paths:
        return counts
    output = None if output is None else _check_output(expand_user(output), media.paths)
    is_new = output is None or not output.exists()
    results = predict_media(
        media, tracker, largest, annotate, on_error, n_jobs, verbose
    )
    with _noting(counts), closing(results), ExitStack() as stack:
        write: Callable[[str], None] = _print
        header = _as_csv([_COLUMNS])
        if output is not None:
            write = _in_utf8(stack.enter_context(table_writer(output)))
            # Without a byte order mark, Excel misreads every letter beyond ASCII.
            is_ascii = all(str(path).isascii() for path in media.paths)
            header = header if is_ascii else f"\ufeff{header}"
        # A file's empty row waits until the file has ended without a face.
        empty = ""
        for faces in results:
            counts.n_faces += len(faces.track)
            if faces.frame == 0:
                counts.n_files += 1
                write(header + empty)
                header, empty = "", _as_csv([_empty_row(faces)])
            if len(faces.track) or faces.is_photo:
                write(_as_csv(_rows(faces)) or empty)
                empty = ""
        write(header * is_new + empty)
    return counts


@contextmanager
def _noting(counts: Bunch) -> Iterator[None]:
    """Let whatever ends a run early say how far it came."""
    try:
        yield
    except BaseException as error:
        error.add_note(f"Stopped at file {counts.n_files}, face {counts.n_faces}.")
        raise


def _check_output(output: Path, inputs: list[Path]) -> Path:
    """Refuse a name that "-o *.jpg" would give, and any file that is not a table."""
    is_table = output.suffix.lower() not in MEDIA_SUFFIXES
    if output.is_file():
        with output.open("rb") as file:
            start = file.read(len(_START) + 3).removeprefix(codecs.BOM_UTF8)
        is_table &= (
            output.suffix.lower() == ".csv" or not start or start.startswith(_START)
        )
        is_table &= not any(path.exists() and output.samefile(path) for path in inputs)
    if not is_table:
        raise ValueError(
            f"The output '{output}' is an input, another file that is not a table, or "
            "is named like a photo or video. Choose a name such as poses.csv."
        )
    return output


def _print(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def _in_utf8(write: Callable[[bytes], None]) -> Callable[[str], None]:
    return lambda text: write(text.encode())


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _start(faces: Bunch) -> list[Any]:
    return [_as_text(faces.file), faces.frame, round(faces.time, 4)]


def _empty_row(faces: Bunch) -> list[Any]:
    return (_start(faces) + [""] * len(_COLUMNS))[: len(_COLUMNS)]


def _rows(faces: Bunch) -> Iterator[list[Any]]:
    numbers = np.column_stack(
        [
            *(faces.boxes, faces.scores, faces.angles, faces.bounds.reshape(-1, 6)),
            faces.landmarks.reshape(-1, 10),
            faces.get("positions", np.full((len(faces.track), 3), np.nan)),
        ]
    )
    for track, row in zip(faces.track.tolist(), numbers.tolist(), strict=True):
        yield [*_start(faces), track, *map(_format, row, _DECIMALS, strict=True)]


def _format(number: float, decimals: int) -> str:
    return "" if math.isnan(number) else f"{number:z.{decimals}f}"


def _as_text(path: Path) -> str:
    """Spell a path so that no spreadsheet runs it, and it still opens the file."""
    name = os.fsencode(path).decode(errors="backslashreplace").replace("\r", "\\r")
    is_plain = path.is_absolute() or name[0].isalnum() or name[0] in "._"
    return name if is_plain else f"./{name}"
