"""Which frames of a video to read, and the form in which they come."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import NamedTuple

from skpose._utils._typing import Array

# Matroska and FLV round times to milliseconds.
_ROUNDING = 0.00051


class Frame(NamedTuple):
    """A frame in RGB, with its number and time in the whole file."""

    number: int
    time: float
    pixels: Array
    n_streams: int = 1


@dataclass(frozen=True)
class Selection:
    """The options of ``read_frames``, checked."""

    start: float = 0.0
    end: float | None = None
    every: float | None = None
    rate: float | None = None
    stream: int | None = None

    def __post_init__(self) -> None:
        for name, kind, is_valid, meaning in (
            ("start", Real, lambda start: start >= 0, "seconds from 0"),
            ("end", Real, lambda end: end > self.start, "seconds after start"),
            ("every", Real, lambda every: every > 0, "seconds above 0"),
            ("rate", Real, lambda rate: rate > 0, "frames a second above 0"),
            ("stream", Integral, lambda stream: stream >= 0, "a number from 0"),
        ):
            value = getattr(self, name)
            if value is None and name != "start":
                continue
            if not (
                isinstance(value, kind) and math.isfinite(value) and is_valid(value)
            ):
                raise ValueError(f"{name} must be {meaning}; got {value!r}.")

    def is_early(self, time: float) -> bool:
        """Tell whether a time lies before the start."""
        return time + _ROUNDING < self.start

    def is_over(self, time: float) -> bool:
        """Tell whether a time lies at the end or after it."""
        return self.end is not None and time + _ROUNDING >= self.end

    def picker(self) -> Callable[[float], bool]:
        """Return a test that, asked in order, passes the first frame of each step."""
        last = -1.0

        def is_picked(time: float) -> bool:
            nonlocal last
            if self.is_early(time) or self.every is None:
                return not self.is_early(time)
            before, last = last, (time + _ROUNDING - self.start) // self.every
            return last > before

        return is_picked

    def check_stream(self, path: Path, n_streams: int) -> None:
        """Refuse a file that lacks the stream."""
        if (self.stream or 0) >= n_streams:
            raise ValueError(
                f"'{path}' has no video stream {self.stream}. It has {n_streams}, and "
                "they are counted from 0."
            )
