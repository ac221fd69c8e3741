"""Frames and their times, from video files, animated images and cameras."""

import os
import time
from collections.abc import Iterator
from numbers import Integral

import cv2

from skpose._io._movies import movie_frames
from skpose._io._paths import check_regular, expand_user, file_mode
from skpose._io._selection import Selection
from skpose._utils._typing import Array


def read_frames(
    source: str | os.PathLike[str] | int,
    *,
    start: float = 0.0,
    end: float | None = None,
    every: float | None = None,
    rate: float | None = None,
    stream: int | None = None,
) -> Iterator[tuple[Array, float]]:
    """Read frames one at a time, upright, with the time at which each is shown.

    Parameters
    ----------
    source : path or int
        A video file; an animated GIF, WebP, PNG or AVIF; a TIFF of several pages; or
        the number of a camera, such as 0.
    start, end : float, default=0 and None
        Give the frames from the second ``start`` until just before ``end``. In common
        formats, those before ``start`` are not decoded.
    every : float, default=None
        Give one frame in so many seconds. The others are not converted to RGB.
    rate : float, default=None
        Frames a second, for what holds no times: bare streams such as ``.h264`` and
        ``.mjpeg``, and the pages of a TIFF. Other files keep their own times.
    stream : int, default=None
        Which of a file's video streams to read, from 0. None is what a player shows.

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
        If the file cannot be decoded, or needs ``rate``. If it is cut short or damaged
        part of the way, this comes after the frames that could be read.
    OSError
        If the camera cannot be opened, or stops.

    Examples
    --------
    >>> from skpose.video import read_frames
    >>> for frame, time in read_frames("clip.mp4"):  # doctest: +SKIP
    ...     print(time, frame.shape)
    """
    selection = Selection(start, end, every, rate, stream)
    if isinstance(source, Integral):
        if selection != Selection():
            raise ValueError("start, end, every, rate and stream are only for files.")
        return _camera_frames(int(source))
    path = expand_user(source)  # type: ignore[arg-type]
    if not file_mode(path):
        raise FileNotFoundError(
            f"There is no file '{path}'. For a camera, pass its number as an int."
        )
    check_regular(path)
    return ((frame.pixels, frame.time) for frame in movie_frames(path, selection))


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
