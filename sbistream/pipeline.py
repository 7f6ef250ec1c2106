"""Frames in; backgrounds, masks and events out. No clock, socket or file, so live and replay act alike."""

import copy
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from sbistream import initializers
from sbistream.arrays import Image, Mask
from sbistream.colour import Colorimetry, Planes
from sbistream.events import Event
from sbistream.events.health import HealthWatch, shows_another_view
from sbistream.events.regions import Region, find_regions
from sbistream.events.zones import ZoneWatch
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer
from sbistream.segmenters.adaptive import Adaptive
from sbistream.segmenters.base import Segmenter
from sbistream.segmenters.native import Native
from sbistream.segmenters.window import WindowSample
from sbistream.settings import Settings

T = TypeVar("T")

TICK = 1e-6
"""Slack when times are compared, since they are sums of floats."""


@dataclass(frozen=True)
class Background:
    frame: Frame
    """The frame from which it holds."""
    id: int
    estimate: Estimate


@dataclass(frozen=True)
class Masked:
    frame: Frame
    mask: Mask
    background_id: int

    def regions(self) -> list[Region]:
        return find_regions(self.mask, self.frame.source_size)


@dataclass(frozen=True)
class Happened:
    frame: Frame
    event: Event


Output = Background | Masked | Happened
Submit = Callable[[Callable[[], Any]], Future[Any]]
Start = tuple[Estimate, Segmenter]


def inline(work: Callable[[], T]) -> Future[T]:
    """Do `work` now, in this thread."""
    future: Future[T] = Future()
    future.set_result(work())
    return future


class Pipeline:
    """Bootstraps over the first seconds, then gives each frame a mask.

    Slow estimates go to `submit`. Frames that come while the first is under way wait for it, so the masks
    do not depend on how long it takes. With `rehearse`, each bootstrap leaves an `understudy`: a throw-away
    copy of the fresh model, for masking the window's own frames.
    """

    def __init__(self, settings: Settings, submit: Submit = inline, rehearse: bool = False) -> None:
        self.settings = settings
        self.learning = True
        self.dropped = 0
        """Frames that waited for the first estimate until they passed the byte cap."""
        self.understudy: Segmenter | None = None
        self._submit = submit
        self._rehearse = rehearse
        self._background_id = -1
        self._waiting: deque[Frame] = deque()
        self._zones: list[ZoneWatch] = []
        self._last: Frame | None = None
        self._saved: dict[str, np.ndarray] | None = None
        self._reset()

    def _reset(self) -> None:
        self._initializer = self._new_initializer()
        self._segmenter: Segmenter | None = None
        self._health: HealthWatch | None = None
        self._window = WindowSample(self.settings.max_window_bytes // 4)
        self._pending: Future[Any] | None = None
        self._opened: float | None = None
        self._refreshed = 0.0

    @property
    def ready(self) -> bool:
        return self._segmenter is not None

    @property
    def progress(self) -> float:
        """Share of the bootstrap window that has passed."""
        if self.ready or self._pending:
            return 1.0
        if self._opened is None or self._last is None:
            return 0.0
        return min((self._last.time - self._opened) / self.settings.bootstrap, 1.0)

    @property
    def health(self) -> set[str]:
        """What is wrong with the camera now: any of `frozen` and `covered`."""
        return set(self._health.active) if self._health else set()

    @property
    def active_zones(self) -> list[str]:
        return [name for name, zone in zip(self.settings.zones, self._zones, strict=False) if zone.active]

    def background(self) -> Image | None:
        return self._segmenter.background() if self._segmenter else None

    def push(self, frame: Frame) -> list[Output]:
        """Take the next frame. Returns what is ready, which may include outputs for frames that waited."""
        self._waiting.append(frame.reduced(self.settings.max_width))
        outputs = self.poll()
        while len(self._waiting) * frame.nbytes > self.settings.max_window_bytes and len(self._waiting) > 1:
            del self._waiting[1]
            self.dropped += 1
        return outputs

    def poll(self) -> list[Output]:
        """Go on with frames that waited, if the first estimate has arrived."""
        outputs: list[Output] = []
        while self._waiting and self._advance(self._waiting[0], outputs):
            self._last = self._waiting.popleft()
        return outputs

    def finish(self) -> list[Output]:
        """The input has ended: wait for any estimate, close an open window and end motion in zones."""
        outputs: list[Output] = []
        while self._waiting and self._pending:
            self._pending.result()
            outputs += self.poll()
        if self._last is None:
            return outputs
        if not self.ready and self._opened is not None:
            outputs.append(self._start(self._last, *self._first_estimate(self._last)()))
        return outputs + self.end_motion()

    def end_motion(self) -> list[Output]:
        """Close motion in every zone, for when no more masks are coming."""
        last = self._last
        return [Happened(last, event) for zone in self._zones for event in zone.end()] if last else []

    def bootstrap_again(self, reason: str) -> list[Output]:
        events = [*(self._health.end() if self._health else []), Event("bootstrap", {"reason": reason})]
        self._reset()
        self._saved = None
        if self._last is None:
            return []
        return [*self.end_motion(), *(Happened(self._last, event) for event in events)]

    def state(self) -> dict[str, np.ndarray] | None:
        """Copies of all that has been learnt, or None during a bootstrap."""
        if self._segmenter is None:
            return None
        return {
            "background": self._segmenter.background(),
            **{f"segmenter.{key}": value for key, value in self._segmenter.state().items()},
            **{f"initializer.{key}": value for key, value in self._initializer.state().items()},
        }

    def resume(self, state: dict[str, np.ndarray]) -> None:
        """Offer a `state()` in place of a bootstrap. A `state_rejected` event says if it does not fit."""
        self._saved = state

    def _advance(self, frame: Frame, outputs: list[Output]) -> bool:
        """Deal with `frame`, unless it must wait for the first estimate."""
        last = self._last
        if last and (last.source_size, last.colorimetry) != (frame.source_size, frame.colorimetry):
            outputs += self.bootstrap_again("the picture's size or colour format changed")
            self._last = None
        if self._saved is not None:
            outputs.append(self._restore(frame, self._saved))
            self._saved = None
        if self._segmenter is None:
            if self._opened is None or frame.time - self._opened < self.settings.bootstrap - TICK:
                if not frame.damaged:
                    self._opened = frame.time if self._opened is None else self._opened
                    self._initializer.add(frame)
                    if self.settings.segmenter == "adaptive":
                        self._window.add(frame)
                return True
            self._pending = self._pending or self._submit(self._first_estimate(frame))
            if not self._pending.done():
                return False
            start, self._pending = self._pending.result(), None
            outputs.append(self._start(frame, *start))
        self._segment(frame, outputs)
        return True

    def _first_estimate(self, frame: Frame) -> Callable[[], Start]:
        """The slow work that ends a bootstrap."""
        work, window, colorimetry = self._initializer.snapshot(), self._window.pictures, frame.colorimetry
        if not self._initializer.keeps_learning:
            self._initializer = self._new_initializer()  # what it gathered is freed with the work
        self._window = WindowSample(self.settings.max_window_bytes // 4)

        def start() -> Start:
            estimate = work()
            return estimate, self._new_segmenter(estimate, colorimetry, window)

        return start

    def _new_initializer(self) -> Initializer[Any]:
        settings, choice = self.settings, self.settings.initializer
        seconds = settings.window or settings.bootstrap
        return initializers.create(choice.name, choice.options, seconds, settings.max_window_bytes)

    def _new_segmenter(self, estimate: Estimate, colorimetry: Colorimetry, window: list[Planes]) -> Segmenter:
        if self.settings.segmenter == "native":
            return Native(self.settings, estimate, self._initializer)
        return Adaptive(self.settings, estimate.image, colorimetry, window)

    def _start(self, frame: Frame, estimate: Estimate, segmenter: Segmenter) -> Background:
        self._segmenter = segmenter
        self._health = HealthWatch(segmenter.background, frame.time)
        self._zones = [ZoneWatch(name, zone, frame.size) for name, zone in self.settings.zones.items()]
        self.understudy = copy.deepcopy(self._segmenter) if self._rehearse else None
        self._refreshed = frame.time
        return self._announce(frame, estimate)

    def _restore(self, frame: Frame, state: dict[str, np.ndarray]) -> Output:
        def part(prefix: str) -> dict[str, np.ndarray]:
            return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}

        try:
            image = state["background"]
            if image.shape != (*frame.size[::-1], 3) or image.dtype != np.uint8:
                raise ValueError("it is for another picture size")
            if not frame.damaged and shows_another_view(frame, image):
                raise ValueError("it is for another view")
            self._initializer.restore(part("initializer."), image)
            estimate = Estimate(image, {"restored": True})
            segmenter = self._new_segmenter(estimate, frame.colorimetry, [])
            segmenter.restore(part("segmenter."))
        except (KeyError, ValueError) as error:
            self._reset()
            return Happened(frame, Event("state_rejected", {"reason": str(error)}))
        return self._start(frame, estimate, segmenter)

    def _segment(self, frame: Frame, outputs: list[Output]) -> None:
        assert self._segmenter is not None and self._health is not None
        trouble = self._health.update(frame)
        learn = self.learning and not frame.damaged and not self._health.blank
        rolling = self._initializer.keeps_learning
        if frame.time - self._refreshed >= self.settings.refresh - TICK and not self._pending:
            if not rolling:
                self._refreshed = frame.time
                outputs.append(self._announce(frame, Estimate(self._segmenter.background())))
            elif learn and self._opened is not None:
                self._refreshed = frame.time
                self._pending = self._submit(self._initializer.snapshot())
        if self._pending and self._pending.done():
            estimate, self._pending = self._pending.result(), None
            self._segmenter.rebase(estimate)
            outputs.append(self._announce(frame, estimate))
        mask, events = self._segmenter.apply(frame, learn)
        if rolling and learn:
            self._opened = frame.time if self._opened is None else self._opened
            self._initializer.add(frame)
        outputs.append(Masked(frame, mask, self._background_id))
        if not frame.damaged:
            events = events + [event for zone in self._zones for event in zone.update(mask, frame.time)]
        outputs += [Happened(frame, event) for event in trouble + events]
        if self.learning and self._health.turned:
            self._last = frame
            outputs += self.bootstrap_again("the camera was turned")

    def _announce(self, frame: Frame, estimate: Estimate) -> Background:
        self._background_id += 1
        diagnostics = {"initializer": self.settings.initializer.name, **estimate.diagnostics}
        return Background(frame, self._background_id, replace(estimate, diagnostics=diagnostics))
