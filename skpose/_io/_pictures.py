"""Read photos and animated images, with Pillow."""

import bz2
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from skpose._io._formats import is_tiff, is_video_inside, refuse_unread_format
from skpose._io._paths import (
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    check_regular,
)
from skpose._io._pillow import (
    IMAGE_ERRORS,
    decode_deep,
    is_animation,
    pages_of,
    to_array,
    turn_upright,
)
from skpose._io._selection import Frame, Selection
from skpose._utils._typing import Array

register_heif_opener()
# Editors keep their history in a PNG's text. Pillow's limit on all the text stays.
PngImagePlugin.MAX_TEXT_CHUNK = max(
    PngImagePlugin.MAX_TEXT_CHUNK, PngImagePlugin.MAX_TEXT_MEMORY
)

# Pillow knows more, and hands some of them to other programs.
_FORMATS = (
    *("JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF", "BMP", "DIB", "GIF", "PPM", "SUN"),
    "JPEG2000",
)
_JPEG_FACTORS = (8, 4, 2)
# The longest side that a JPEG can have. A search's memory follows the longer side.
_MAX_SIDE = 65_535
# Where a PNG's header gives its bits for each value, which Pillow does not tell.
_PNG_DEPTH = slice(24, 25)
# Browsers show a frame for the first of these milliseconds if it asks for no more than
# the second.
_DEFAULT_DELAY, _MAX_IGNORED_DELAY = 100, 10
# How ImageJ and tifffile describe a stack that has a directory for its first page only.
_STACK = re.compile(r'^ImageJ=.*\nimages=(?!1\n)|"truncated": true', re.DOTALL)


class _RefusedError(Exception):
    """A whole file, of a kind that is not read."""


def decode(path: Path, min_side: float | None = None) -> tuple[Array, int]:
    """Return a file's picture as RGB, and the factor by which it was shrunk.

    A JPEG decodes much faster at a half, a quarter or an eighth of its size, so the
    smallest of them is taken whose shorter side is at least ``min_side``.
    """
    with _open(path) as image:
        if is_animation(image):
            raise _RefusedError(
                "it holds several frames or pages. Read them with "
                "skpose.video.read_frames."
            )
        factor, side = 1, min(image.size)
        if min_side and image.format in ("JPEG", "MPO"):
            factor = next((f for f in _JPEG_FACTORS if side / f >= min_side), 1)
            image.draft(None, [length // factor for length in image.size])
        return _to_rgb(
            _deep_pixels(image) if _is_deep(image) else _pixels(image)
        ), factor


def animation_frames(path: Path, selection: Selection) -> Generator[Frame, None, bool]:
    """Yield frames at the times of a browser. Return whether the last was reached."""
    milliseconds, is_picked = 0.0, selection.picker()
    with _open(path) as animation:
        rate = selection.rate if animation.format == "TIFF" else None
        for number, page in enumerate(pages_of(animation)):
            time = number / rate if rate else milliseconds / 1000
            if selection.is_over(time):
                return False
            if is_picked(time):
                yield Frame(number, time, _to_rgb(_pixels(page)))
            elif page.format in ("WEBP", "AVIF"):  # these tell a duration once loaded
                page.load()
            delay = page.info.get("duration", 0)
            milliseconds += delay if delay > _MAX_IGNORED_DELAY else _DEFAULT_DELAY
    return True


def picture_area(path: Path) -> int:
    """Return a picture's pixels, without decoding it."""
    with _open(path) as image:
        return int(image.width * image.height)


def is_photo(path: Path) -> bool:
    """Tell a photo from a video or an animation."""
    suffix = path.suffix.lower()
    if suffix in VIDEO_SUFFIXES:
        return False
    try:
        with _open(path) as image:
            return not is_animation(image)
    except ValueError:
        check_regular(path)
        return (suffix in IMAGE_SUFFIXES or is_tiff(path)) and not is_video_inside(path)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    """Open an image, and turn whatever goes wrong into an error that names it."""
    check_regular(path)
    refuse_unread_format(path)
    problem = f"Cannot read the image '{path}'"
    try:
        is_packed = path.suffix == ".bz2"
        source = io.BytesIO(bz2.decompress(path.read_bytes())) if is_packed else path
        with Image.open(source, formats=_FORMATS) as image:
            if max(image.size) > _MAX_SIDE:
                raise _RefusedError(
                    f"a side is past the limit of {_MAX_SIDE:,} pixels. Cut it up."
                )
            if image.format == "TIFF":
                _check_whole_tiff(image)
            yield image
    except FileNotFoundError, PermissionError:
        raise
    except _RefusedError as error:
        raise ValueError(f"{problem}: {error}") from None
    except Image.DecompressionBombError as error:
        raise ValueError(
            f"{problem}: it is past the limit of {2 * (Image.MAX_IMAGE_PIXELS or 0):,} "
            "pixels. If you trust it, raise PIL.Image.MAX_IMAGE_PIXELS, which is half "
            "the limit, or give the skpose command --max-pixels."
        ) from error
    except UnidentifiedImageError as error:
        if is_video_inside(path):
            raise ValueError(
                f"{problem}: it is a video. Read it with skpose.video.read_frames."
            ) from None
        raise ValueError(
            f"{problem}: it is empty, damaged, or of a kind that is not read, such as "
            "a TIFF of 64-bit floats. Save it again as JPEG, PNG or a plain TIFF, or "
            "remove it."
        ) from error
    except IMAGE_ERRORS as error:
        raise ValueError(
            f"{problem}: it is truncated or damaged ({error}). Replace or remove it."
        ) from error


def _check_whole_tiff(tiff: Any) -> None:
    """Refuse the kinds of TIFF of which Pillow would give a preview, or one page."""
    tags, base = tiff.tag_v2, ExifTags.Base
    is_preview = tags.get(base.NewSubfileType, 0) & 1 and base.SubIFDs in tags
    if is_preview or base.DNGVersion in tags:
        raise _RefusedError(
            "it is a camera's RAW file, such as DNG or NEF. Export it as JPEG or TIFF."
        )
    if not tiff.is_animated and _STACK.search(str(tags.get(base.ImageDescription))):
        raise _RefusedError(
            "it is an ImageJ stack that lists only its first page. Save it as a "
            "sequence of pictures, or as a TIFF with a directory for each page."
        )


def _to_rgb(pixels: Array) -> Array:
    if pixels.ndim == 2:
        return np.stack([pixels] * 3, axis=2)
    return np.require(pixels, requirements=["C", "W"])


def _is_deep(image: Any) -> bool:
    """Tell whether Pillow would cut or rescale the values of a PNG or a PPM."""
    if image.format == "PNG" and image.mode in ("RGB", "RGBA"):
        image.fp.seek(0)
        return bool(image.fp.read(_PNG_DEPTH.stop)[_PNG_DEPTH] == b"\x10")
    return image.format == "PPM" and image.mode in ("RGB", "I")


def _deep_pixels(image: Any) -> Array:
    image.fp.seek(0)
    return turn_upright(decode_deep(image.fp.read()), image)


def _pixels(image: Any) -> Array:
    tags = image.tag_v2 if image.format == "TIFF" else {}
    bits = tags.get(ExifTags.Base.BitsPerSample, ())
    if (
        tags.get(ExifTags.Base.PlanarConfiguration) == 2
        and len(bits) > 1
        and bits[0] > 8
    ):
        raise _RefusedError(
            "it is a planar TIFF of more than 8 bits. Save it with interleaved colours."
        )
    return to_array(image)
