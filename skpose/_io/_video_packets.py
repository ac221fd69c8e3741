"""Decode a stream's packets from some time on, and notice where data is missing."""

import math
from collections.abc import Iterator
from itertools import chain, dropwhile, islice, takewhile
from pathlib import Path
from threading import Event
from typing import Any

import av

from skpose._io._containers import ends_in_zeros

# For a stream whose rate FFmpeg cannot guess. It is FFmpeg's default.
_DEFAULT_RATE = 25
# Their packets are one frame each, as are those of codecs that have only key frames.
_COUNTABLE_CODECS = ("h264", "hevc", "vp9", "av1", "mpeg2video", "ffv1")
# FFmpeg's field orders "unknown" and "progressive". A field can be a packet of its own.
_WHOLE_FRAMES = (0, 1)
# Bounds the memory where key frames are rare. Decoding then just starts earlier.
_MAX_HELD_PACKETS = 2000


class Packets:
    """The packets of one video stream."""

    def __init__(self, video: Any, stream: Any, path: Path, stopped: Event) -> None:
        self._video, self._stream, self._path = video, stream, path
        self._origin = (video.start_time or 0) / av.time_base
        self._format = video.format.name
        packets = takewhile(lambda _: not stopped.is_set(), video.demux(stream))
        first = list(islice(packets, 2))
        self._packets: Iterator[Any] = chain(first, packets)
        self._n_passed, self._first_pts = 0, -math.inf
        self.period = 1 / float(stream.guessed_rate or _DEFAULT_RATE)
        self.position = 0  # in bytes: how far the packets have been read
        self.is_still = sum(packet.size > 0 for packet in first) < 2
        self.is_bare = self._format.endswith("_pipe") or bool(
            video.format.flags & av.format.Flags.no_timestamps.value
        )

    def seconds(self, frame: Any) -> float:
        """Return a frame's time stamp, from the start of the file."""
        # AVI stores no times of showing; FFmpeg's are out of order.
        return self._seconds(frame.dts if self._format == "avi" else frame.pts)

    def _seconds(self, ticks: int | None) -> float:
        seconds = float((ticks or 0) * self._stream.time_base) - self._origin
        return max(0.0, round(seconds, 6))

    def pass_over(self, start: float) -> int:
        """Go to the last key frame before a time, and return that frame's number.

        A seek would lose the number, so the packets are counted, without decoding. The
        decoder still gets those from the key frame before, which frames may refer to.
        Wherever packets might not be frames in order, the rest is left to the decoder.
        """
        codec = self._stream.cctx
        is_countable = codec.codec.intra_only or (
            codec.codec.canonical_name in _COUNTABLE_CODECS
            and codec.field_order in _WHOLE_FRAMES
            and self._format != "avi"
        )
        if self.is_bare or not is_countable:
            return 0
        held: list[Any] = []
        key, n_frames, latest = 0, 0, -math.inf
        for packet in self._packets:
            held.append(packet)
            if (
                None in (packet.pts, held[0].pts)
                or packet.is_corrupt
                or not held[0].is_keyframe
                or (packet.pts < held[0].pts and not (key or packet.is_discard))
                or (packet.is_keyframe and packet.pts <= latest)
                or len(held) > _MAX_HELD_PACKETS
                or self._seconds(packet.pts) >= start
            ):
                break
            latest = max(packet.pts, latest)
            if packet.is_keyframe:
                n_frames += sum(not own.is_discard for own in held[:key])
                self._n_passed += key
                del held[:key]
                key = len(held) - 1
        self._packets = chain(held, self._packets)
        if not self._n_passed:
            return 0
        self._first_pts = first = held[key].pts
        return n_frames + sum(
            own.pts is not None and own.pts < first and not own.is_discard
            for own in held
        )

    def frames(self) -> Iterator[Any]:
        """Yield the frames, and None wherever data is missing or cannot be decoded."""
        if not self._n_passed:
            return self._decoded()
        return dropwhile(
            lambda frame: frame is None or frame.pts < self._first_pts, self._decoded()
        )

    def _decoded(self) -> Iterator[Any]:
        stream = self._stream
        # Theora repeats a frame by an empty packet, so threads must not hold any back.
        has_repeats = stream.cctx.name == "theora"
        stream.cctx.thread_type = "SLICE" if has_repeats else "AUTO"
        n_packets, last, was_corrupt = self._n_passed, 0, False
        step = self.period / stream.time_base
        shown: list[Any] = []
        for packet in self._packets:
            if packet.size:  # the decoder would take an empty one for the end
                n_packets, ticks = n_packets + 1, packet.dts or last
                # Where whole streams are joined, a packet is flagged too, with no gap.
                if was_corrupt and ticks - last > 1.5 * step:
                    yield None
                last, was_corrupt = ticks, packet.is_corrupt
                self.position = (packet.pos or 0) + packet.size
                yield from (shown := _decode(stream, packet))
            elif has_repeats and packet.pts is not None and shown and shown[-1]:
                shown[-1].pts = shown[-1].dts = last = packet.pts
                yield shown[-1]
        yield from _decode(stream, None)
        if self._lacks_packets(n_packets, last + 3 * step, step):
            yield None

    def _lacks_packets(self, n_packets: int, end: float, step: float) -> bool:
        """Compare the packets that came, and about where they end, with the header."""
        video, stream = self._video, self._stream
        if self._format == "mxf":
            return bool((n_packets + 0.5) * step < (stream.duration or 0))
        if self._format == "yuv4mpegpipe":
            return bool(self.position < video.size)
        # AVI numbers its frames as it finds them, and so hides its holes.
        index = stream.index_entries
        if self._format == "avi" and index and end < index[-1].timestamp:
            return True
        if not (self._format.startswith(("avi", "mov")) and ends_in_zeros(self._path)):
            return False
        duration = (video.duration or 0) / av.time_base
        is_early = float(end * stream.time_base) < self._origin + duration
        return n_packets < stream.frames if stream.frames else is_early


def _decode(stream: Any, packet: Any) -> list[Any]:
    try:
        return [None if own.is_corrupt else own for own in stream.decode(packet)]
    except av.FFmpegError:
        return [None]
