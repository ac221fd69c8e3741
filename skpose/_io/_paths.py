"""Find files, and tell their kinds by their names."""

import os
import re
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]
OnError = Callable[[Exception], object]

IMAGE_SUFFIXES = frozenset(
    [
        *(".avif", ".bmp", ".dib", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2"),
        *(".jpe", ".jpeg", ".jpg", ".mpo", ".pbm", ".pgm", ".png", ".pnm", ".ppm"),
        *(".ras", ".sr", ".tif", ".tiff", ".webp"),
    ]
)
ANIMATION_SUFFIXES = frozenset(
    [".apng", ".avif", ".gif", ".png", ".tif", ".tiff", ".webp"]
)
VIDEO_SUFFIXES = frozenset(
    [
        *(".3g2", ".3gp", ".asf", ".avi", ".divx", ".dv", ".f4v", ".flv", ".h264"),
        *(".h265", ".hevc", ".m1v", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg"),
        *(".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv"),
        *(".qt", ".tod", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
    ]
)
MEDIA_SUFFIXES = IMAGE_SUFFIXES | ANIMATION_SUFFIXES | VIDEO_SUFFIXES


def file_mode(path: Path) -> int:
    """Return a path's mode, or 0 if there is none. Raise if it may not be looked at."""
    try:
        return path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return 0


def check_regular(path: Path) -> None:
    """Refuse a pipe or a device, since opening one may wait for ever."""
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError(f"'{path}' is not an ordinary file. Save its content to one.")


def expand_user(path: StrPath) -> Path:
    """Expand ``~``. Unlike ``Path.expanduser``, accept a name such as ``~old.jpg``."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def raise_error(error: Exception) -> None:
    """Stop at an input that cannot be read."""
    raise error


def find_files(folder: StrPath, on_error: OnError = raise_error) -> list[Path]:
    """List the visible files below a folder, in natural order."""
    folder = expand_user(folder)
    if not stat.S_ISDIR(file_mode(folder)):
        raise FileNotFoundError(f"There is no folder '{folder}'.")
    files = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and os.path.realpath(Path(parent, name)) not in visited
        ]
        directory = Path(parent)
        files += [directory / name for name in names if name[0] != "."]
    return sorted(files, key=natural_key)


def natural_key(path: Path) -> tuple[list[list[Any]], str]:
    """Order names by their numbers, so that 2.jpg comes before 10.jpg."""
    parts = [re.split(r"([0-9]+)", part.casefold()) for part in path.parts]
    for pieces in parts:
        pieces[1::2] = map(int, pieces[1::2])
    return parts, str(path)
