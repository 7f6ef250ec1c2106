"""Whether the camera is frozen, covered, or no longer looks where it did."""

import zlib
from collections.abc import Callable
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image, Plane
from sbistream.colour import Planes
from sbistream.events import Event
from sbistream.frame import Frame

CHECK_EVERY = 0.5
FROZEN_AFTER = 30.0
"""Seconds. An encoder repeats a quiet picture exactly until its next keyframe, which comes sooner."""
COVERED_AFTER = 2.0
TURNED_AFTER = 5.0
"""Seconds of a steady other view: longer than a lorry takes to pass, or a smear to be repaired."""
REFERENCE_AGE = 10.0

SKETCH, BLOCK = (96, 72), 12
SLACK = 4
"""Pixels of the sketch by which a shaking camera may be off."""
TEXTURED = 1.2
"""RMS gradient of a block that holds more than noise."""
RECOGNISED = 0.2
"""Share of the textured blocks that must match. A crowd may hide the rest."""

Sketch = NDArray[np.float32]
"""The gradients of a small copy of a picture, which a change of light scales but does not rearrange."""


def sketch(picture: Image | Plane) -> Sketch:
    sampled = cv2.resize(picture, (2 * SKETCH[0], 2 * SKETCH[1]), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(sampled, cv2.COLOR_BGR2GRAY) if sampled.ndim == 3 else sampled
    small = cv2.resize(grey, SKETCH, interpolation=cv2.INTER_AREA)
    slopes = [cv2.Sobel(small, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in range(2)]
    return np.asarray(cv2.merge(slopes), np.float32)


def _block_products(a: Sketch, b: Sketch) -> NDArray[np.float32]:
    """The mean of `a * b` in each block, for each direction."""
    blocks = SKETCH[0] // BLOCK, SKETCH[1] // BLOCK
    return np.asarray(cv2.resize(a * b, blocks, interpolation=cv2.INTER_AREA), np.float32).reshape(-1, 2)


def _matching_share(known: Sketch, seen: Sketch) -> float:
    """In the worse direction: a horizon still matches after a pan."""
    known_power, seen_power = _block_products(known, known), _block_products(seen, seen)
    textured = known_power > TEXTURED**2
    matching = textured & (_block_products(known, seen) > 0.6 * np.sqrt(known_power * seen_power))
    counts = zip(matching.sum(axis=0).tolist(), textured.sum(axis=0).tolist(), strict=True)
    shares = [matches / blocks for matches, blocks in counts if blocks >= len(textured) // 8]
    # A featureless view is the same for as long as it stays fairly featureless.
    return float(min(shares) if shares else np.mean(seen_power > 4 * TEXTURED**2) < 0.5)


def _detail(picture: Sketch) -> float:
    """The gradient that a quarter of the blocks exceed."""
    powers = np.sort(_block_products(picture, picture).sum(axis=1))
    return float(powers[len(powers) * 3 // 4] ** 0.5)


def compare(known: Sketch, seen: Sketch) -> Literal["same", "blank", "other"]:
    """Whether `seen` shows the view that `known` does, next to nothing, or something else."""
    if _matching_share(known, seen) >= RECOGNISED:
        return "same"
    if _detail(seen) < _detail(known) / 4:
        return "blank"
    fit = cv2.matchTemplate(seen.clip(-4, 4), known[SLACK:-SLACK, SLACK:-SLACK].clip(-4, 4), cv2.TM_CCORR)
    x, y = cv2.minMaxLoc(fit)[3]
    moved = np.roll(seen, (SLACK - y, SLACK - x), (0, 1))
    return "same" if _matching_share(known, moved) >= 2 * RECOGNISED else "other"


def _grey_or_colour(frame: Frame) -> Image | Plane:
    return frame.picture.y if isinstance(frame.picture, Planes) else frame.picture


def shows_another_view(frame: Frame, background: Image) -> bool:
    """A covered or dark camera is not another view: it may well show the old one again."""
    return compare(sketch(background), sketch(_grey_or_colour(frame))) == "other"


class HealthWatch:
    """Compares the picture with the background twice a second."""

    def __init__(self, background: Callable[[], Image], time: float) -> None:
        self.active: set[str] = set()
        self.blank = False
        """The view seems covered, though perhaps not yet for long enough to say so."""
        self._background = background
        self._known = self._seen = sketch(background())
        self.turned = False
        self._checksum: int | None = None
        self._due = self._known_at = self._moved_at = self._sighted_at = self._placed_at = time

    def update(self, frame: Frame) -> list[Event]:
        time = frame.time
        if time < self._due or frame.damaged:
            return []
        self._due = time + CHECK_EVERY
        picture = _grey_or_colour(frame)
        before, self._seen = self._seen, sketch(picture)
        view = compare(self._known, self._seen)
        self.blank = view == "blank"
        checksum = zlib.crc32(picture.data) if np.array_equal(before, self._seen) else None
        if checksum is None or self._checksum not in (None, checksum) or self.blank:
            self._moved_at = time
        self._checksum = checksum
        if not self.blank:
            self._sighted_at = time
        if view != "other" or _matching_share(before, self._seen) < 0.5:
            self._placed_at = time
        if view == "same" and time - self._known_at >= REFERENCE_AGE:
            self._known, self._known_at = sketch(self._background()), time
        turned = time - self._placed_at >= TURNED_AFTER and not self.turned
        self.turned = view != "same" and (self.turned or turned)
        return [
            *self._switch("frozen", time - self._moved_at >= FROZEN_AFTER),
            *self._switch("covered", time - self._sighted_at >= COVERED_AFTER),
            *([Event("turned")] if turned else []),
        ]

    def end(self) -> list[Event]:
        """Close whatever is active, as no one is watching any more."""
        return self._switch("frozen", False) + self._switch("covered", False)

    def _switch(self, name: str, on: bool) -> list[Event]:
        if on == (name in self.active):
            return []
        self.active ^= {name}
        return [Event(name if on else f"un{name}")]
