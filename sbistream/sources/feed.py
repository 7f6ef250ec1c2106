"""A source that runs in real time: whoever is too slow for it loses frames, and never falls behind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from sbistream.frame import Frame

LATE = 0.3
"""Seconds after its arrival at which a frame is no longer worth a mask."""
HOPELESS = 1.0
"""Seconds behind at which even decoding is given up, to catch up at once."""


@dataclass
class FeedCounts:
    read: int = 0
    dropped: int = 0
    """Frames that came too late."""
    skipped: int = 0
    """Frames above the `fps` limit."""
    damaged: int = 0
    reconnects: int = 0


class RateLimit:
    """Admits at most `fps` frames a second, evenly, although their times jitter."""

    def __init__(self, fps: float | None) -> None:
        self._period = 1 / fps if fps else 0.0
        self._due = float("-inf")

    def admits(self, time: float) -> bool:
        if time < self._due - self._period / 10:
            return False
        on_schedule = time - self._due < 2 * self._period
        self._due = (self._due if on_schedule else time) + self._period
        return True


class Feed(ABC):
    def __init__(self, counts: FeedCounts, fps: float | None) -> None:
        self.counts = counts
        self.trouble: str | None = None
        """Why no frames come: `connecting`, `offline`, `unauthorized` or `ended`."""
        self.reason = ""
        self.decode_seconds = 0.0
        """Time spent on decoding the last frame."""
        self.arrival = 0.0
        """When the last frame arrived, on the monotonic clock."""
        self._limit = RateLimit(fps)

    @abstractmethod
    def next(self, timeout: float) -> Frame | None:
        """The next frame, or None if there is none to process after at most `timeout` seconds."""

    def close(self) -> None:
        pass

    def _admits(self, time: float, age: float) -> bool:
        """Count a frame, and say whether to process it."""
        self.counts.read += 1
        if not self._limit.admits(time):
            self.counts.skipped += 1
        elif age > LATE:
            self.counts.dropped += 1
        else:
            return True
        return False
