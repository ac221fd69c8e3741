"""Pillow's images as arrays: upright, grey or RGB, and at their full depth."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageSequence

from skpose._utils._typing import Array

# What Pillow raises on a damaged file.
IMAGE_ERRORS = (
    *(OSError, ValueError, IndexError, SyntaxError, TypeError, EOFError, struct.error),
    *(RuntimeError, Image.DecompressionBombError),
)
# For each EXIF orientation: whether to swap the axes, then the step along each.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def to_array(image: Any) -> Array:
    """Return the pixels as grey ``(h, w)`` or RGB ``(h, w, 3)``, turned upright."""
    if image.format == "TIFF" and image.fp and _has_deep_colors(image):
        return _tiff_by_opencv(image)
    plain = image
    if image.mode in ("1", "LA"):
        plain = image.convert("L")
    elif image.mode in ("P", "PA"):
        plain = image.convert("RGBA")  # without alpha, Pillow warns of transparency
    elif not image.mode.startswith(("L", "I", "F", "RGB")) or image.mode == "LAB":
        plain = image.convert("RGB")
    pixels = np.asarray(plain)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if image.format == "TIFF" and pixels.ndim == 2:
        # Pillow has neither signed 8-bit nor unsigned 32-bit integers.
        is_signed = image.tag_v2.get(ExifTags.Base.SampleFormat) == (2,)
        if image.mode == ("L" if is_signed else "I"):
            pixels = pixels.view(np.int8 if is_signed else np.uint32)
        # Pillow inverts only the TIFFs of up to 8 bits whose zero is white.
        is_inverted = image.tag_v2.get(ExifTags.Base.PhotometricInterpretation) == 0
        if is_inverted and image.mode.startswith("I;16"):
            pixels = ~pixels
        elif is_inverted and image.mode == "F":
            pixels = np.nanmax(pixels) - pixels
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    return turn_upright(pixels, image)


def turn_upright(pixels: Array, image: Any) -> Array:
    """Turn pixels as the EXIF tag of their image asks."""
    with suppress(*IMAGE_ERRORS):  # damaged EXIF data spoils no pixels
        if turn := _ORIENTATIONS.get(image.getexif().get(ExifTags.Base.Orientation)):
            pixels = (pixels.swapaxes(0, 1) if turn[0] else pixels)[
                :: turn[1], :: turn[2]
            ]
    return pixels


def _has_deep_colors(tiff: Any) -> bool:
    """Tell whether Pillow would cut colours to 8 bits."""
    bits = tiff.tag_v2.get(ExifTags.Base.BitsPerSample, (1,))
    return tiff.mode in ("RGB", "RGBA") and max(bits) > 8


def _tiff_by_opencv(tiff: Any) -> Array:
    tiff.fp.seek(0)
    return decode_deep(tiff.fp.read(), tiff.tell())


def decode_deep(content: bytes, page: int = 0) -> Array:
    """Return a file's values as they are stored, as grey or RGB, by OpenCV."""
    _, pages = cv2.imdecodemulti(
        np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED, range=(page, page + 1)
    )
    if not pages:
        raise OSError("its values cannot be decoded")
    return pages[0] if pages[0].ndim == 2 else pages[0][..., 2::-1]


def pages_of(image: Any) -> Iterator[Any]:
    """Move to each frame that a viewer shows: no preview, and no still for an APNG."""
    if image.format in ("MPO", "HEIF"):  # the other pictures are depth maps and such
        yield image
        return
    page: Any
    for page in ImageSequence.Iterator(image):
        if image.format == "TIFF":
            is_shown = not page.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1
        else:
            is_shown = page.tell() > 0 or not getattr(page, "default_image", False)
        if is_shown or not getattr(image, "is_animated", False):
            yield page


def is_animation(image: Any) -> bool:
    """Tell whether a file shows several frames. If not, move to its one picture."""
    if not getattr(image, "is_animated", False):
        return False
    numbers = [page.tell() for page in islice(pages_of(image), 2)]
    image.seek(numbers[0] if numbers else 0)
    return len(numbers) > 1
