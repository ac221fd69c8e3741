"""Frames and their times, from video files, animated images and cameras."""

import os
import time
from collections.abc import Iterator
from numbers import Integral
from pathlib import Path

import cv2

from skpose._io._paths import ANIMATION_SUFFIXES, check_regular, expand_user
from skpose._io._pictures import animation_frames
from skpose._io._truncation import is_cut_short
from skpose._utils._typing import Array


def read_frames(source: str | os.PathLike[str] | int) -> Iterator[tuple[Array, float]]:
    """Read frames one at a time, upright, with the time at which each is shown.

    Parameters
    ----------
    source : path or int
        A video file; an animated GIF, WebP, PNG or AVIF; a TIFF of several pages; or
        the number of a camera, such as 0.

    Yields
    ------
    frame : ndarray of shape (height, width, 3)
        RGB, with square pixels, turned and mirrored as a phone's tag asks. It is uint8,
        or uint16 for the deep videos of thermal and scientific cameras.
    time : float
        Seconds from the start, as a player counts them. A variable frame rate is
        honoured. Images that give no durations count as 10 frames a second.

    Raises
    ------
    FileNotFoundError
        At once, if there is no such file.
    ValueError
        If the file cannot be decoded. If it is cut short or damaged part of the way,
        this comes after the frames that could be read.
    OSError
        If the camera cannot be opened, or stops.

    Examples
    --------
    >>> from skpose.video import read_frames
    >>> for frame, time in read_frames("clip.mp4"):  # doctest: +SKIP
    ...     print(time, frame.shape)
    """
    if isinstance(source, Integral):
        return _camera_frames(int(source))
    path = expand_user(source)  # type: ignore[arg-type]
    check_regular(path)
    if not path.exists():
        raise FileNotFoundError(
            f"There is no file '{source}'. For a camera, pass its number as an int."
        )
    return _file_frames(path)


def _file_frames(path: Path) -> Iterator[tuple[Array, float]]:
    if path.suffix.lower() in ANIMATION_SUFFIXES:
        yield from animation_frames(path)
    else:
        from skpose._io._video_reader import video_frames

        yield from video_frames(path)
    if is_cut_short(path):
        raise ValueError(f"'{path}' is cut short. Copy or download it again.")


def _camera_frames(number: int) -> Iterator[tuple[Array, float]]:
    start, camera = None, cv2.VideoCapture(number)
    try:
        while (bgr := camera.read()[1]) is not None:
            now = time.perf_counter()
            start = now if start is None else start
            yield cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), now - start
    finally:
        camera.release()
    raise OSError(
        f"Camera {number} gives no picture. Check that it is connected, that this "
        "program may use it, and that no other program does."
    )
