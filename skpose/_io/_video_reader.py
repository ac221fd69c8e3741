"""Decode a video as a player shows it, with PyAV."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import av

from skpose._io._truncation import ends_in_zeros
from skpose._io._video_pixels import Display
from skpose._utils._typing import Array, Show

# For a bare stream that gives no rate. It is FFmpeg's default.
_DEFAULT_RATE = 25


def video_frames(path: Path) -> Iterator[tuple[Show, float]]:
    """Yield every whole frame with its time, and then raise if any was not."""
    last, damaged_at = -math.inf, math.inf
    for frame in _frames_or_damage(path):
        if frame is None:
            damaged_at = min(max(last, 0), damaged_at)
        else:
            show, stamp, period = frame
            # A bare stream has no time stamps, and joined streams restart theirs.
            last = stamp if stamp > last else last + period
            yield partial(_shown, show, path), last
    if last < 0:
        raise _unreadable(path)
    if damaged_at < math.inf:
        raise ValueError(
            f"'{path}' is damaged or cut short after {damaged_at:.2f} seconds, and the "
            "frames that could not be decoded were left out. Copy it again."
        )


def _shown(show: Show, path: Path, may_be_planar: bool) -> Array:
    try:
        return show(may_be_planar)
    except av.FFmpegError as error:
        raise _unreadable(path) from error


def _unreadable(path: Path) -> ValueError:
    return ValueError(
        f"Cannot read the video '{path}': it has no pictures, or is cut short, "
        "damaged, or in an unknown format. Copy it again, or convert it to H.264."
    )


def _frames_or_damage(path: Path) -> Iterator[tuple[Show, float, float] | None]:
    """Yield a frame, its time stamp and the usual period; or None at any damage."""
    try:
        # With the prefix, FFmpeg takes no colon in the name for a protocol's.
        with av.open(f"file:{path}") as video:
            stream: Any = video.streams.best("video")
            # FFmpeg would show a text file as pictures of its characters.
            if not stream or not stream.codec_context or video.format.name == "tty":
                return
            start, display = (video.start_time or 0) / av.time_base, Display(stream)
            period = 1 / float(stream.guessed_rate or _DEFAULT_RATE)
            for frame in _decoded(video, stream, path, period):
                if frame is None or frame.is_corrupt:
                    yield None
                else:
                    # AVI stores no times of showing; FFmpeg's are out of order.
                    ticks = frame.dts if video.format.name == "avi" else frame.pts
                    stamp = max(
                        0.0, round(float((ticks or 0) * stream.time_base) - start, 6)
                    )
                    yield display.prepare(frame), stamp, period
    except PermissionError:
        raise
    except av.FFmpegError:
        yield None


def _decoded(video: Any, stream: Any, path: Path, period: float) -> Iterator[Any]:
    """Yield the frames, and None wherever data is missing or cannot be decoded."""
    # Theora repeats a frame by an empty packet, so threads must not hold frames back.
    has_repeats = stream.codec_context.name == "theora"
    stream.codec_context.thread_type = "SLICE" if has_repeats else "AUTO"
    n_packets, last, step, was_corrupt = 0, 0, period / stream.time_base, False
    last_indexed = stream.index_entries[-1].timestamp if stream.index_entries else 0
    shown: list[Any] = []
    for packet in video.demux(stream):
        if packet.size:  # the decoder would take an empty one for the end
            n_packets, ticks = n_packets + 1, packet.dts or last
            # Where two whole streams are joined, a packet is flagged too, with no gap.
            if was_corrupt and ticks - last > 1.5 * step:
                yield None
            last, was_corrupt = ticks, packet.is_corrupt
            yield from (shown := _decode(stream, packet))
        elif has_repeats and packet.pts is not None and shown and shown[-1]:
            shown[-1].pts = shown[-1].dts = last = packet.pts
            yield shown[-1]
    yield from _decode(stream, None)
    # AVI numbers its frames as it finds them, and so hides its holes.
    if video.format.name == "avi" and last + 3 * step < last_indexed:
        yield None
    elif ends_in_zeros(path):
        end = ((video.start_time or 0) + (video.duration or 0)) / av.time_base
        is_early = float((last + 3 * step) * stream.time_base) < end
        if n_packets < stream.frames if stream.frames else is_early:
            yield None


def _decode(stream: Any, packet: Any) -> list[Any]:
    try:
        return stream.decode(packet)
    except av.FFmpegError:
        return [None]
