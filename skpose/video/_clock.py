"""Turn the times that come with frames into times that always go forward."""

import math


class Clock:
    """A frame's time in seconds, and the step to it from the frame before."""

    def __init__(self, frame_rate: float) -> None:
        self.time = self.step = self._time_when_given = 0.0
        self._given, self._frame = -math.inf, 1 / frame_rate

    def advance(self, given: float | None) -> None:
        """Go on to a frame. With no time or the last one's, it comes a frame later."""
        is_first = self._given == -math.inf
        if given is None:
            given = 0.0 if is_first else self._given + self._frame
        if not -math.inf < float(given) < math.inf or given < self._given:
            raise ValueError(
                f"time is {given}, but it must be finite and not before the last "
                f"frame's ({self._given}). For another video, call reset() first."
            )
        elapsed = 0.0 if is_first else float(given) - self._given
        # Frames of equal time have already used up some of what has elapsed since.
        unused = self._time_when_given + elapsed - self.time
        self.step = max(unused, min(elapsed or math.inf, self._frame))
        self.time += self.step
        if elapsed or is_first:
            self._given, self._time_when_given = float(given), self.time
