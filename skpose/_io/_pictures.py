"""Read photos and animated images, with Pillow."""

import bz2
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError
from pillow_heif import register_heif_opener

from skpose._io._paths import (
    ANIMATION_SUFFIXES,
    IMAGE_SUFFIXES,
    MEDIA_SUFFIXES,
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


def animation_frames(path: Path) -> Iterator[tuple[Array, float]]:
    """Yield each frame as RGB, with the second at which a browser shows it."""
    elapsed = 0.0
    with _open(path) as animation:
        for page in pages_of(animation):
            yield _to_rgb(_pixels(page)), elapsed / 1000
            delay = page.info.get("duration", 0)
            elapsed += delay if delay > _MAX_IGNORED_DELAY else _DEFAULT_DELAY


def is_photo(path: Path) -> bool:
    """Tell a photo from a video or an animation."""
    suffix = path.suffix.lower()
    if suffix in MEDIA_SUFFIXES and suffix not in ANIMATION_SUFFIXES:
        return suffix in IMAGE_SUFFIXES
    try:
        with _open(path) as image:
            return not is_animation(image)
    except ValueError:
        return suffix in IMAGE_SUFFIXES


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    """Open an image, and turn whatever goes wrong into an error that names it."""
    check_regular(path)
    problem = f"Cannot read the image '{path}'"
    try:
        is_packed = path.suffix == ".bz2"
        source = io.BytesIO(bz2.decompress(path.read_bytes())) if is_packed else path
        with Image.open(source, formats=_FORMATS) as image:
            if max(image.size) > _MAX_SIDE:
                raise _RefusedError(
                    f"a side is past the limit of {_MAX_SIDE:,} pixels. Cut it up."
                )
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
        raise ValueError(
            f"{problem}: it is empty, damaged, or of a kind that is not read, such as "
            "a TIFF of 64-bit floats. Save it again as JPEG, PNG or a plain TIFF, or "
            "remove it."
        ) from error
    except IMAGE_ERRORS as error:
        raise ValueError(
            f"{problem}: it is truncated or damaged ({error}). Replace or remove it."
        ) from error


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
