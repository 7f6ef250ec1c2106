"""The adaptive segmenter's policy: when to learn, and what to report."""

import math
from functools import cache

import numpy as np

from sbistream.arrays import Image
from sbistream.colour import Colorimetry, Planes, to_bgr, to_planes
from sbistream.events import Event
from sbistream.events.polygons import rasterize
from sbistream.events.regions import find_regions
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate
from sbistream.segmenters.adaptive.alignment import SMALLEST, moved
from sbistream.segmenters.adaptive.layout import ABOVE, BELOW, BLINKS, TICK
from sbistream.segmenters.adaptive.lighting import Lighting, SmearWatch
from sbistream.segmenters.adaptive.model import Model
from sbistream.segmenters.adaptive.priming import prime
from sbistream.segmenters.adaptive.stillness import Stillness
from sbistream.segmenters.base import Segmentation, Segmenter
from sbistream.settings import Settings

LONGEST_STEP = 25
"""Most ticks between two frames that count as time passed: nothing was seen to rest during an outage."""
QUIET_TICKS = 10
"""Changes of light that follow each other within this many ticks are one event."""
NUDGED_AFTER = 50
"""Ticks for which the picture must keep one shift before the background moves there."""


@cache
def _compile_kernels() -> None:
    """Run the kernels that only some frames need, so that no live frame waits for the compiler."""
    luma = np.random.default_rng(0).integers(0, 256, (SMALLEST, SMALLEST), np.uint8)
    picture = to_planes(np.dstack([luma] * 3), Colorimetry())
    model = Model(Settings(), picture, luma)
    stillness = Stillness(absorb_after=TICK)
    picture.u[: SMALLEST // 4] = 0
    model.see(picture)
    model.find_objects()
    for _ in range(2):
        stillness.wait(model, LONGEST_STEP)
    Lighting().update(model)
    stillness.conclude(model, model.size)
    model.absorb()
    model.learn(0, stillness.patience)
    find_regions(model.mask(), model.size)


class Adaptive(Segmenter):
    """`window` holds frames of the bootstrap window, oldest first. It may be empty, and is not kept."""

    def __init__(
        self, settings: Settings, image: Image, colorimetry: Colorimetry, window: list[Planes]
    ) -> None:
        watched = ~rasterize(settings.ignore, (image.shape[1], image.shape[0]))
        self._watched = watched if settings.ignore else None
        self._model = Model(settings, to_planes(image, colorimetry), watched)
        prime(self._model, window)
        _compile_kernels()
        self._stillness = Stillness(settings.absorb_after)
        self._lighting = Lighting()
        self._smears = SmearWatch()
        self._tick: int | None = None
        self._ticks = 0
        self._lit_at = -math.inf
        self._resting_shift, self._shifted_at = (0, 0), 0

    def apply(self, frame: Frame, learn: bool) -> Segmentation:
        model, picture = self._model, frame.planes()
        model.see(picture)
        model.find_objects()
        tick = math.floor(frame.time / TICK + 1e-4)
        passed, self._tick = (1 if self._tick is None else tick - self._tick), tick
        events = self._learn(frame, min(passed, LONGEST_STEP)) if learn and passed > 0 else []
        mask = model.mask()
        if learn and passed > 0:
            self._follow_nudge(picture)
        if self._watched is not None:
            mask &= self._watched
        return Segmentation(mask, events)

    def _learn(self, frame: Frame, ticks: int) -> list[Event]:
        self._ticks += 1
        model = self._model
        self._stillness.wait(model, ticks)
        events: list[Event] = []
        lit = self._lighting.update(model)
        if not self._smears.update(model) or self._lighting.settling:
            if not lit:
                events, lit = self._stillness.conclude(model, frame.source_size)
            model.learn(self._ticks, self._stillness.patience)
        if lit:
            if self._ticks - self._lit_at > QUIET_TICKS:
                events.append(Event("lighting_change"))
            self._lit_at = self._ticks
        return events

    def _follow_nudge(self, picture: Planes) -> None:
        """A camera that has come to rest slightly off gets its background moved there."""
        shift = self._model.aligner.shift
        if shift == (0, 0) or math.dist(shift, self._resting_shift) > 1.5:
            self._resting_shift, self._shifted_at = shift, self._ticks
        elif self._ticks - self._shifted_at >= NUDGED_AFTER:
            self._model.set_background(moved(self._model.background(), shift, picture))
            self._lighting.forget()
            self._shifted_at = self._ticks

    def rebase(self, estimate: Estimate) -> None:
        self._model.set_background(to_planes(estimate.image, self._model.colorimetry))
        self._lighting.forget()

    def background(self) -> Image:
        return to_bgr(self._model.background())

    def _learnt(self) -> dict[str, np.ndarray]:
        cells = self._model.cells[self._model.inside]
        return {
            "bounds": cells[ABOVE : BELOW + 3],
            "blinks": cells[BLINKS],
            "shadow_votes": self._model.votes,
        }

    def state(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self._learnt().items()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        learnt = self._learnt()
        for name, array in learnt.items():
            if name not in state or (state[name].shape, state[name].dtype) != (array.shape, array.dtype):
                raise ValueError(f"it has no {name} of the right size and type")
        kept, cast = state["shadow_votes"]
        if not np.all((cast >= 0) & (cast < 1e12) & (abs(kept) <= 2.01 * cast + 1)):
            raise ValueError("its shadow votes are out of range")
        for name, array in learnt.items():
            array[:] = state[name]
        self._model.take_stock()
