"""Write a video that browsers play, with PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from skpose._io._formats import COPY_MARK
from skpose._utils._typing import Array

# The usual clock of MPEG. Every common frame rate is a whole number of its ticks.
_TICK = Fraction(1, 90_000)
# MP4 holds a frame's duration in 31 bits, which is enough for six hours.
_MAX_PAUSE = round(6 * 3600 / _TICK)
# Without B-frames, each frame lasts until the next, however uneven the times.
# Without latency, the encoder holds no frames back, which saves memory at 4K.
_OPTIONS = {"preset": "veryfast", "bf": "0", "tune": "zerolatency"}
# FFmpeg's number for the matrix of BT.601, which browsers do not assume for HD.
_BT601 = 6
_MAX_SIDE = 16_384


@contextmanager
def video_writer(path: Path) -> Iterator[Callable[[Array, float], None]]:
    """Give a function that adds an RGB frame at a time, to H.264 in an MP4 file.

    The caller has created the file. It is finished, and plays, however the block ends.
    """
    with av.open(f"file:{path}", "w", "mp4", {"movflags": "faststart"}) as video:
        stream: Any = video.add_stream("h264", options=_OPTIONS, time_base=_TICK)
        # Unlike a comment, the handler's name lies near the start of the file.
        stream.metadata["handler_name"] = COPY_MARK
        codec = stream.cctx
        codec.colorspace, codec.thread_type = _BT601, "SLICE"
        last, step, skipped = -1, round(0.1 / _TICK), 0

        def mux(frame: Any) -> None:
            for packet in stream.encode(frame):
                # Only the last frame's duration is not told by the next one's time.
                packet.duration = step
                video.mux(packet)

        def write(rgb: Array, time: float) -> None:
            nonlocal last, step, skipped
            if last < 0:
                if max(rgb.shape) > _MAX_SIDE:
                    raise ValueError(f"H.264 holds sides of up to {_MAX_SIDE:,} pixels")
                # Browsers need even sides.
                codec.height, codec.width = (side + side % 2 for side in rgb.shape[:2])
            frame = av.VideoFrame.from_ndarray(_fit(rgb, codec.height, codec.width))
            ticks = round(time / _TICK)
            skipped = max(ticks - last - _MAX_PAUSE, skipped)
            frame.pts, frame.time_base = max(ticks - skipped, last + 1), _TICK
            last, step = frame.pts, step if last < 0 else frame.pts - last
            mux(frame)

        try:
            yield write
        finally:
            if last >= 0:
                mux(None)


def _fit(rgb: Array, height: int, width: int) -> Array:
    """Pad a frame to a size, after scaling it if the video has changed its own."""
    if not (0 <= height - rgb.shape[0] <= 1 and 0 <= width - rgb.shape[1] <= 1):
        zoom = min(height / rgb.shape[0], width / rgb.shape[1])
        rgb = cv2.resize(rgb, [max(int(zoom * side), 1) for side in rgb.shape[1::-1]])
    rows, columns = height - rgb.shape[0], width - rgb.shape[1]
    if not (rows or columns):
        return rgb
    top, left = rows // 2, columns // 2
    return cv2.copyMakeBorder(
        rgb, top, rows - top, left, columns - left, cv2.BORDER_CONSTANT
    )
