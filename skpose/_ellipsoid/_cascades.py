"""Viola-Jones cascades that are safe under threads and pickling."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2

from skpose._utils._opencv import require_opencv
from skpose._utils._pool import Pool
from skpose._utils._typing import Array

FRONTAL = "haarcascade_frontalface_alt.xml"
_SCALE_FACTOR = 1.1  # section 3.3
_PREFIX_FOLDERS = ("share/opencv4/haarcascades", "Library/etc/haarcascades")


def check_cascade(cascade: str | os.PathLike[str]) -> str:
    """Check that a cascade loads, and return its name, or its absolute path."""
    require_opencv("CascadeClassifier")
    path = Path(os.path.expanduser(cascade))  # noqa: PTH111 - Path's raises on '~name'
    if path.is_file():
        cascade = path.resolve()
        _CASCADES.clear()  # the file may have changed since it was loaded
    window_side(str(cascade))
    return str(cascade)


def window_side(cascade: str) -> int:
    """Return the width of the smallest face that the cascade can see."""
    with _CASCADES.borrow(cascade) as classifier:
        return int(classifier.getOriginalWindowSize()[0])


def detect(
    cascade: str, images: Iterable[Array], sides: tuple[int, int], min_neighbors: int
) -> list[Any]:
    """Search each uint8 image alone, and return its boxes."""
    smallest, largest = ((side, side) for side in sides)
    with _CASCADES.borrow(cascade) as classifier:
        return [
            classifier.detectMultiScale(
                image, _SCALE_FACTOR, min_neighbors, minSize=smallest, maxSize=largest
            )
            for image in images
        ]


def find_cascade(cascade: str) -> Path:
    """Return the file of a cascade, given its path or the name of one of OpenCV's."""
    # The wheels keep them in cv2.data; conda and Linux keep them under a prefix.
    folders = [cv2.data.haarcascades] if hasattr(cv2, "data") else []
    folders += [Path(sys.base_prefix, folder) for folder in _PREFIX_FOLDERS]
    for folder in folders:
        if (path := Path(folder, cascade)).is_file():
            return path
    raise FileNotFoundError(
        f"There is no cascade file '{cascade}'. Give a path, or the name of a file "
        f"in '{folders[0]}'."
    )


def _load(cascade: str) -> Any:
    classifier, path = require_opencv("CascadeClassifier")(), find_cascade(cascade)
    problem = f"'{cascade}' is not an OpenCV cascade. Use a file such as '{FRONTAL}'."
    try:
        # On Windows, OpenCV cannot open a path that is not ASCII.
        flags = cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY
        storage = cv2.FileStorage(path.read_text("latin-1"), flags)
        if not classifier.read(storage.getFirstTopLevelNode()):
            classifier.load(str(path))  # only this reads the format of OpenCV 1
    except (cv2.error, SystemError) as error:
        raise ValueError(problem) from error
    if classifier.empty():
        raise ValueError(problem)
    return classifier


# Estimators hold only a name, since a cascade cannot be pickled.
_CASCADES = Pool(_load, 16)
