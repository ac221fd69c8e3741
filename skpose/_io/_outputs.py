"""Write results so that no input and no earlier result is ever lost."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

import cv2

from skpose._utils._typing import Array

# Leaves room for a number and a suffix within the usual limit of 255 bytes.
_MAX_STEM_BYTES = 230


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


@contextmanager
def new_picture_file(path: Path) -> Iterator[BinaryIO]:
    """Create a file and its folders. If it cannot be written whole, remove it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = create(path)
    try:
        with file:
            yield file
    except OSError as error:
        Path(file.name).unlink()
        raise OSError(f"Cannot write '{file.name}': {error}.") from error


def write_photo(path: Path, rgb: Array) -> None:
    """Write a new JPEG if the name is a JPEG's, and otherwise a new PNG."""
    if path.suffix.lower() not in (".jpg", ".jpeg"):
        path = path.with_suffix(".png")
    _, content = cv2.imencode(path.suffix, cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    with new_picture_file(path) as file:
        file.write(content)


@contextmanager
def table_writer(path: Path) -> Iterator[Callable[[bytes], None]]:
    """Give a function that adds lines to a file at once, and never a part of them.

    An earlier file is replaced only when the block has ended well and has added some.
    Until then the lines go to a file beside it, where they stay if it does not.
    """
    target = path.resolve() if path.is_file() and path.stat().st_size else None
    with (
        create(target.with_suffix(".partial.csv"))
        if target
        else path.open("wb") as file
    ):
        raw, length = file.raw, 0  # type: ignore[attr-defined]

        def add(lines: bytes) -> None:
            nonlocal length
            try:
                rest = memoryview(lines)
                while rest:
                    rest = rest[raw.write(rest) :]
            except OSError as error:
                if isinstance(error, BrokenPipeError):
                    raise
                with suppress(OSError):  # a device has no length
                    raw.truncate(length)
                raise OSError(f"Cannot write '{file.name}': {error}.") from error
            length += len(lines)

        try:
            yield add
        except BaseException as error:
            if target and length:
                error.add_note(
                    f"'{path}' is as it was. The new rows are in '{file.name}'."
                )
            raise
        finally:
            if target and not length:
                file.close()
                Path(file.name).unlink()
        if target and length:
            os.fsync(file.fileno())
    if target and length:
        shutil.copymode(target, file.name)
        Path(file.name).replace(target)
