"""What the loaders of public data sets share."""

import os
import re
from collections.abc import Sequence
from numbers import Real
from pathlib import Path

from skpose._intake import check_size
from skpose._io._paths import StrPath, expand_user, find_files
from skpose._utils._sklearn import Interval
from skpose._utils._typing import Array, Size
from skpose._windows import fit_boxes
from skpose.datasets._files import read_images

CROP_CONSTRAINTS = {
    "crop": ["boolean"],
    "size": ["array-like"],
    "scale": [Interval(Real, 0, None, closed="neither")],
}


def data_folder(
    name: str, folder: StrPath | None = None, home: StrPath | None = None
) -> Path:
    """Return ``folder``, or else where the data set of this name is kept."""
    home = home or os.environ.get("SKPOSE_DATA") or "~/skpose_data"
    return expand_user(folder or Path(home, name))


def match_files(
    folder: Path, pattern: re.Pattern[str], example: str
) -> list[tuple[Path, re.Match[str]]]:
    """List the files below a folder whose names fit a pattern; there must be some.

    The largest come last, so that in a dict a file replaces a thumbnail of its name.
    """
    files = [
        (p, match) for p in find_files(folder) if (match := pattern.fullmatch(p.name))
    ]
    if not files:
        raise FileNotFoundError(
            f"'{folder}' holds no files named like {example}. Unpack the data there."
        )
    return sorted(files, key=lambda file: file[0].stat().st_size)


def read_faces(
    paths: Sequence[Path],
    boxes: Array,
    crop: bool,
    size: Size,
    scale: float,
    n_jobs: int | None,
    verbose: int,
) -> Array:
    """Read grey crops around the boxes, or whole RGB images."""
    if not crop:
        return read_images(paths, n_jobs=n_jobs, verbose=verbose)
    size = check_size(size)
    regions = fit_boxes(boxes, size, scale)
    return read_images(
        paths, regions, size=size, grey=True, n_jobs=n_jobs, verbose=verbose
    )
