"""A recording, played at its own speed as if it were a camera."""

import time
from collections.abc import Iterator
from dataclasses import replace

from sbistream.config import Camera
from sbistream.frame import Frame
from sbistream.sources.feed import HOPELESS, Feed, FeedCounts
from sbistream.sources.opening import open_frames


class Playback(Feed):
    def __init__(self, camera: Camera, counts: FeedCounts) -> None:
        super().__init__(counts, camera.fps)
        self._frames = _looped(camera)
        self._next: Frame | None = next(self._frames)  # so that a bad file is refused at once
        self._origin: float | None = None

    def next(self, timeout: float) -> Frame | None:
        if self._next is None:
            start = time.monotonic()
            self._next = next(self._frames, None)
            self.decode_seconds = time.monotonic() - start
        if (frame := self._next) is None:
            self.trouble = "ended"
            return None
        now = time.monotonic()
        if self._origin is None or now - self._origin - frame.time > HOPELESS:
            self._origin = now - frame.time
        self.arrival = self._origin + frame.time
        if self.arrival > now:
            time.sleep(min(self.arrival - now, timeout))
            if self.arrival - now > timeout:
                return None
        self._next = None
        age = time.monotonic() - self.arrival
        return replace(frame, timestamp=time.time() - age) if self._admits(frame.time, age) else None


def _looped(camera: Camera) -> Iterator[Frame]:
    """Times go on rising from one pass to the next; numbers start again."""
    offset = 0.0
    while True:
        end, gap = 0.0, 1 / camera.source_fps
        for frame in open_frames(camera):
            end, gap = frame.time, frame.time - end or gap
            yield replace(frame, time=offset + frame.time) if offset else frame
        if not camera.loop:
            return
        offset += end + gap
