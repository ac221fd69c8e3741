"""The frames of a video or an animated picture."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skpose._io._paths import ANIMATION_SUFFIXES, check_regular
from skpose._io._pictures import animation_frames
from skpose._io._truncation import is_cut_short
from skpose._utils._typing import Array, Show


def lazy_frames(path: Path) -> Iterator[tuple[Show, float]]:
    """Check the path at once, and return its frames with their times.

    A video's frame becomes RGB only when it is called for. So one that waits takes half
    the memory, and its pixels are still in the processor's cache when they are read.
    """
    check_regular(path)
    if not path.exists():
        raise FileNotFoundError(
            f"There is no file '{path}'. For a camera, pass its number as an int."
        )
    return _frames(path)


def _frames(path: Path) -> Iterator[tuple[Show, float]]:
    if path.suffix.lower() in ANIMATION_SUFFIXES:
        for pixels, time in animation_frames(path):
            yield partial(_as_it_is, pixels), time
    else:
        from skpose._io._video_reader import video_frames

        yield from video_frames(path)
    if is_cut_short(path):
        raise ValueError(f"'{path}' is cut short. Copy or download it again.")


def _as_it_is(pixels: Array, may_be_planar: bool) -> Array:
    return pixels
