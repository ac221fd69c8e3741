"""Find the photos and videos among the inputs, and read them."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
from PIL import Image, JpegImagePlugin

from skpose._typing import Array
from skpose.datasets._files import (
    IMAGE_SUFFIXES,
    StrPath,
    decode,
    expand_user,
    find_files,
)
from skpose.video._frames import ANIMATION_SUFFIXES, IMAGE_ERRORS, VIDEO_SUFFIXES

MEDIA_SUFFIXES = IMAGE_SUFFIXES | {*ANIMATION_SUFFIXES, *VIDEO_SUFFIXES}
Inputs = StrPath | Iterable[StrPath]
OnError = Callable[[Exception], object]


def find_media(
    inputs: Inputs, pictures: StrPath | None, on_error: OnError
) -> list[Path]:
    """List the files, with folders searched except for their folder of ``pictures``."""
    skipped = None if pictures is None else expand_user(pictures).resolve()
    paths = []
    for entry in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        path = expand_user(entry)
        if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on some names
            paths.append(path)
        elif os.path.isdir(path):  # noqa: PTH112
            found = [
                file
                for file in find_files(path, on_error)
                if file.suffix.lower() in MEDIA_SUFFIXES
            ]
            if skipped and path.resolve() in skipped.parents:
                inner = path / skipped.relative_to(path.resolve())
                found = [file for file in found if not file.is_relative_to(inner)]
            if not found:
                on_error(ValueError(f"There are no photos or videos in '{entry}'."))
            paths += found
        else:
            on_error(FileNotFoundError(f"There is no file or folder '{entry}'."))
    return paths


def is_photo(path: Path) -> bool:
    """Tell a photo from a video or an animation."""
    suffix = path.suffix.lower()
    if suffix in MEDIA_SUFFIXES and suffix not in ANIMATION_SUFFIXES:
        return suffix in IMAGE_SUFFIXES
    try:
        with Image.open(path) as image:
            return not getattr(image, "is_animated", False)
    except IMAGE_ERRORS:
        return suffix in IMAGE_SUFFIXES


def read_photo(path: Path, min_side: float | None = None) -> tuple[Array, int]:
    """Return a photo as RGB, and the factor by which it was shrunk.

    A JPEG decodes much faster at a half, a quarter or an eighth of its size, so the
    smallest of them is taken whose shorter side is at least ``min_side``.
    """
    factor = 1
    if min_side:
        try:
            with JpegImagePlugin.JpegImageFile(path) as header:
                side = min(header.size)
            factor = next((f for f in (8, 4, 2) if side / f >= min_side), 1)
        except IMAGE_ERRORS:
            pass  # not a JPEG
    bgr = decode(path, factor)
    return cv2.merge(cv2.split(bgr)[::-1]), factor
