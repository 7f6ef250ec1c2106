"""The frames of a bootstrap window from which a segmenter learns how the scene moves."""

from sbistream.colour import Planes
from sbistream.frame import Frame

MOST_FRAMES = 64
"""Half to all of this many frames are kept: more teach nothing new about noise or swaying leaves."""


class WindowSample:
    """Copies of evenly spaced frames, within `max_bytes` (but at least one)."""

    def __init__(self, max_bytes: int) -> None:
        self.pictures: list[Planes] = []
        self._max_bytes = max_bytes
        self._seen = 0
        self._stride = 1

    def add(self, frame: Frame) -> None:
        self._seen += 1
        if (self._seen - 1) % self._stride:
            return
        y, u, v, colorimetry = frame.planes()
        self.pictures.append(Planes(y.copy(), u.copy(), v.copy(), colorimetry))
        if len(self.pictures) > max(min(MOST_FRAMES, self._max_bytes // (y.size + 2 * u.size)), 1):
            del self.pictures[1::2]
            self._stride *= 2
