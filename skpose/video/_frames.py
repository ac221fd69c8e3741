"""Frames and their times, from video files, animated images and cameras."""

import os
import time
from collections.abc import Iterator
from numbers import Integral

import cv2

from skpose._io._movies import lazy_frames
from skpose._io._paths import expand_user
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
    frames = lazy_frames(expand_user(source))  # type: ignore[arg-type]
    return ((show(False), time) for show, time in frames)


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
