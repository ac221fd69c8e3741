"""Read a video's frames as a player shows and times them, with PyAV."""

import math
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from threading import Event
from typing import Any

import av
from av.stream import Disposition

from skpose._io._containers import is_broken, joined_parts
from skpose._io._selection import Frame, Selection
from skpose._io._video_packets import Packets
from skpose._io._video_pixels import Display

# FFmpeg gets the open file, and may open nothing else, whatever that file names.
_NO_OTHER_FILES = {"protocol_whitelist": "none"}
_THUMBNAILS = Disposition.attached_pic | Disposition.timed_thumbnails


def video_frames(path: Path, selection: Selection, stopped: Event) -> Generator[Frame]:
    """Yield each whole frame that is selected, and then raise if any was not whole."""
    number, time, damaged_at = 0, -math.inf, math.inf
    is_picked, position = selection.picker(), None
    try:
        with closing(_parts(path)) as parts:
            for video in parts:
                stream, n_streams = _choose_stream(video, selection, path)
                packets = Packets(video, stream, path, stopped)
                display = Display(stream)
                rate = _stated_rate(packets, stream, selection, path)
                if selection.start and not number:
                    number = packets.pass_over(selection.start)
                for frame in packets.frames():
                    if frame is None:
                        damaged_at = min(max(time, 0), damaged_at)
                        continue
                    # A bare stream has no time stamps, and joined ones restart theirs.
                    stamp = number / rate if rate else packets.seconds(frame)
                    time = stamp if stamp > time else time + packets.period
                    if selection.is_over(time):
                        position = packets.position
                        break
                    if selection.is_early(time):
                        damaged_at = math.inf
                    elif is_picked(time):
                        yield Frame(number, time, display.pixels(frame), n_streams)
                    number += 1
                if position is not None or stopped.is_set():
                    break
    except av.FFmpegError, OSError:
        damaged_at = min(max(time, 0), damaged_at)
    if time < 0:
        raise _unreadable(path)
    if damaged_at < math.inf or is_broken(path, position):
        where = f" after {damaged_at:.2f} seconds" if damaged_at < math.inf else ""
        raise ValueError(
            f"'{path}' is damaged or cut short{where}, and the frames that could not "
            "be decoded were left out. Copy it again."
        )


def video_area(path: Path) -> int:
    """Return the pixels in a frame of the file's largest stream."""
    with closing(_parts(path)) as parts:
        codecs = [stream.cctx for stream in next(parts).streams.video]
        return max((own.width * own.height for own in codecs if own), default=0)


def _parts(path: Path) -> Generator[Any]:
    """Open the file, or in turn each of the files that were joined into it."""
    with path.open("rb") as file:
        for part in joined_parts(file):
            with av.open(part, "r", container_options=_NO_OTHER_FILES) as video:
                yield video


def _choose_stream(video: Any, selection: Selection, path: Path) -> tuple[Any, int]:
    streams = [own for own in video.streams.video if not own.disposition & _THUMBNAILS]
    # FFmpeg would show a text file as pictures of its characters.
    if not streams or video.format.name == "tty":
        raise _unreadable(path)
    selection.check_stream(path, len(streams))
    best = video.streams.best("video")
    stream = streams[selection.stream or 0]
    if selection.stream is None and best in streams:
        stream = best
    if not stream.cctx:
        raise _unreadable(path)
    return stream, len(streams)


def _stated_rate(
    packets: Packets, stream: Any, selection: Selection, path: Path
) -> float | None:
    """Return the user's rate, if it is what times this stream."""
    if not packets.is_bare or packets.is_still:
        return None
    if selection.rate is None and not stream.codec_rate:
        raise ValueError(
            f"'{path}' is a bare stream that does not say how many frames it has in a "
            "second. State that as rate, which is --rate in the command."
        )
    return selection.rate


def _unreadable(path: Path) -> ValueError:
    return ValueError(
        f"Cannot read the video '{path}': it has no pictures, or is cut short, "
        "damaged, or in an unknown format. Copy it again, or convert it to H.264."
    )
