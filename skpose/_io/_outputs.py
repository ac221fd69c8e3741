"""Write results so that no input and no earlier result is ever lost."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from PIL import Image, PngImagePlugin

from skpose._io._formats import COPY_MARK
from skpose._utils._typing import Array

# Leaves room for a number and a suffix within the usual limit of 255 bytes.
_MAX_STEM_BYTES = 230
# Copies leave this much of a disk to the table, or this share of a small disk.
_RESERVED_BYTES, _RESERVED_SHARE = 200_000_000, 0.1


def create(path: Path) -> BinaryIO:
    """Open a new file with this name, or else with -2, -3 and so on after its stem."""
    stem = path.stem
    while len(os.fsencode(stem)) > _MAX_STEM_BYTES:
        stem = stem[:-1]
    for number in count(1):
        with suppress(FileExistsError):
            name = stem if number == 1 else f"{stem}-{number}"
            return path.with_name(name + path.suffix).open("xb")
    raise AssertionError("count never ends")


def check_room(folder: Path) -> None:
    """Raise if the copies in a folder are about to fill its disk."""
    total, _, free = shutil.disk_usage(folder)
    if free < min(_RESERVED_BYTES, _RESERVED_SHARE * total):
        raise OSError("the disk is nearly full, and the rest is left for the table")


@contextmanager
def new_picture_file(path: Path) -> Iterator[BinaryIO]:
    """Create a file and its folders. If it cannot be written whole, remove it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    check_room(path.parent)
    file = create(path)
    try:
        with file:
            yield file
    except Exception:
        Path(file.name).unlink()
        raise


def write_photo(path: Path, rgb: Array) -> None:
    """Write a new JPEG if the name is a JPEG's, and otherwise a new PNG."""
    is_jpeg, text = path.suffix.lower() in (".jpg", ".jpeg"), PngImagePlugin.PngInfo()
    text.add_text("Comment", COPY_MARK)
    with new_picture_file(path if is_jpeg else path.with_suffix(".png")) as file:
        if is_jpeg:
            Image.fromarray(rgb).save(file, "JPEG", quality=95, comment=COPY_MARK)
        else:
            Image.fromarray(rgb).save(file, "PNG", compress_level=1, pnginfo=text)
