"""The table's flat columns, as arrays and as lines of CSV."""

import csv
import io
import math
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skpose._labels import ANGLE_NAMES
from skpose._labels._faces import in_pose_columns
from skpose._utils._typing import Array

type Faces = Mapping[str, Any]

_LANDMARKS = ("right_eye", "left_eye", "nose", "right_mouth", "left_mouth")
# What is measured of a face, with its decimals in a file.
_MEASURES = {
    **dict.fromkeys(("x", "y", "width", "height"), 1),
    "score": 4,
    **dict.fromkeys(ANGLE_NAMES, 3),
    **{f"{name}_{end}": 3 for name in ANGLE_NAMES for end in ("low", "high")},
    **{f"{name}_{axis}": 1 for name in _LANDMARKS for axis in "xy"},
    **{f"position_{axis}": 4 for axis in "xyz"},
}
# The columns that number a face, and those that say where its frame is.
_LABELS = ("track", "person")
_PLACES = {"file": object, "frame": np.intp, "time": np.float64}


def to_columns(
    faces: Faces | Iterable[Faces], *, columns: Sequence[str] | None = None
) -> dict[str, Array]:
    """Turn results into the flat columns of :ref:`the command's table <command>`.

    ``pandas.DataFrame`` and ``polars.DataFrame`` take them as they are.

    Parameters
    ----------
    faces : Bunch or iterable of Bunches
        What ``predict_faces``, ``detect``, :meth:`~skpose.video.PoseTracker.update` or
        :func:`predict_files` gave, or several such results of one kind.
    columns : sequence of str, default=None
        What the columns of ``angles`` are, such as ``["pitch", "yaw"]``. It is needed
        only for a model that has not recorded them.

    Returns
    -------
    table : dict of str to ndarray of shape (n_rows,)
        One row for each face, with NaN for what is not known. The first columns are
        the results' ``file``, ``frame``, ``time``, ``track`` and ``person``, or else
        their ``image_index``. Several results without a ``frame`` get one, counted from
        0. A frame without a face has one row of NaN, so ``track`` holds floats.

    Examples
    --------
    >>> import pandas as pd
    >>> from skpose import HeadPoseEstimator
    >>> from skpose.datasets import make_heads
    >>> from skpose.files import to_columns
    >>> frames = make_heads(2, poses=[(30, 0)], crop=False, random_state=0).images
    >>> table = pd.DataFrame(to_columns(HeadPoseEstimator().predict_faces(frames)))
    >>> table.image_index.tolist(), bool(table.yaw.between(20, 40).all())
    ([0, 1], True)
    """
    results: Iterable[Faces] = (
        [faces]
        if isinstance(faces, Mapping)
        else ({"frame": n, **_checked(own)} for n, own in enumerate(faces))
    )
    places: dict[str, list[Any]] = {}
    labels, blocks = None, []
    for own in map(_checked, results):
        if labels is None:
            labels = _labels(own)
            places = {name: [] for name in _PLACES if name in own}
        blocks.append(_numbers(own, labels, columns, has_empty_row=bool(places)))
        for name, values in places.items():
            value = _as_text(Path(own[name])) if name == "file" else own[name]
            values += [value] * len(blocks[-1])
    if labels is None:
        labels, places = ["track"], {name: [] for name in _PLACES}
    names = [*labels, *_MEASURES]
    numbers = np.concatenate(blocks or [np.empty((0, len(names)))]).T.copy()
    table = {name: np.array(values, _PLACES[name]) for name, values in places.items()}
    table |= dict(zip(names, numbers, strict=True))
    if "image_index" in table and not places:
        table["image_index"] = table["image_index"].astype(np.intp)
    return table


def csv_header(has_people: bool) -> str:
    """Return the table's first line."""
    return _as_csv([[*_PLACES, *_LABELS[: 1 + has_people], *_MEASURES]])


def csv_rows(faces: Faces) -> str:
    """Return the lines for one result of ``predict_files``."""
    place = _as_text(faces["file"]), faces["frame"], round(faces["time"], 4)
    labels = _labels(faces)
    decimals = [0] * len(labels) + list(_MEASURES.values())
    return _as_csv(
        [*place, *map(_format, row, decimals, strict=True)]
        for row in _numbers(faces, labels, None, has_empty_row=True).tolist()
    )


def _checked(faces: Any) -> Faces:
    if not (isinstance(faces, Mapping) and "boxes" in faces):
        raise TypeError(
            "faces must be what predict_faces, PoseTracker.update or predict_files "
            f"gives, with the column boxes; got {type(faces).__name__}."
        )
    return faces


def _labels(faces: Faces) -> list[str]:
    return [name for name in _LABELS if name in faces] or ["image_index"]


def _numbers(
    faces: Faces,
    labels: Sequence[str],
    columns: Sequence[str] | None,
    has_empty_row: bool,
) -> Array:
    """Return each face's labels and measures. A row without a box is all NaN."""
    if not (n_faces := len(faces["boxes"])):
        return np.full((int(has_empty_row), len(labels) + len(_MEASURES)), np.nan)
    unknown = np.full((n_faces, 10), np.nan)
    parts = [
        *(faces.get(name, unknown[:, 0]) for name in labels),
        faces["boxes"],
        faces.get("scores", unknown[:, 0]),
        *in_pose_columns(faces, columns),
        faces.get("landmarks", unknown),
        faces.get("positions", unknown[:, :3]),
    ]
    numbers = np.hstack([np.reshape(part, (n_faces, -1)) for part in parts])
    numbers[np.isnan(numbers[:, len(labels)])] = np.nan
    owners = numbers[:, : len(labels)]
    owners[owners < 0] = np.nan  # a track that fits nobody
    return numbers


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _format(number: float, decimals: int) -> str:
    return "" if math.isnan(number) else f"{number:z.{decimals}f}"


def _as_text(path: Path) -> str:
    """Spell a path so that no spreadsheet runs it, and it still opens the file."""
    name = os.fsencode(path).decode(errors="backslashreplace").replace("\r", "\\r")
    is_plain = path.is_absolute() or name[0].isalnum() or name[0] in "._"
    return name if is_plain else f"./{name}"
