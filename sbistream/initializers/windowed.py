"""Initializers that estimate from frames that they hold."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbistream.colour import Planes
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer, OptionsT

MOST_FRAMES = 30_000
"""Held at once, however small they are, so that kernels can count frames in 16 bits."""
FIRST_STACK_BYTES = 2**28
"""Address space reserved at first. Only the part that frames fill takes memory."""
FRAME_OVERHEAD = 1000
"""Bytes of Python objects around a held frame."""

Stack = NDArray[np.uint8]


class Windowed(Initializer[OptionsT]):
    """Holds the last `seconds` of frames, thinned evenly to fit in `max_bytes`.

    The cap leaves room for `estimate` to allocate as much again as the frames that it is given.
    """

    def __init__(self, options: OptionsT, seconds: float, max_bytes: int) -> None:
        super().__init__(options, seconds, max_bytes)
        self._window = _Whole(max_bytes) if math.isinf(seconds) else _Rolling(seconds, max_bytes)

    @abstractmethod
    def estimate(self, frames: Stack) -> Estimate:
        """The background of `frames`: TxHxWx3 BGR, contiguous, oldest first, T >= 1. Do not change them."""

    def add(self, frame: Frame) -> None:
        self._window.add(frame)

    def snapshot(self) -> Callable[[], Estimate]:
        stack, stride = self._window.capture(), self._window.stride

        def work() -> Estimate:
            frames = stack()
            estimate = self.estimate(frames)
            return replace(
                estimate, diagnostics={"frames": len(frames), "stride": stride, **estimate.diagnostics}
            )

        return work


def _capacity(max_bytes: int, bytes_per_frame: float) -> int:
    return min(max(int(max_bytes / bytes_per_frame), 1), MOST_FRAMES)


def whole_capacity(max_bytes: int, frame_bytes: int) -> int:
    """Most BGR frames that an estimate of all the input gets, leaving room for its work and result."""
    return max(_capacity(max_bytes, 2.5 * frame_bytes), 2)


class _Whole:
    """Every `stride`th frame of all the input, copied once, into the array that an estimate reads.

    A filled row is never written again, so a snapshot is a view.
    """

    def __init__(self, max_bytes: int) -> None:
        self.stride = 1
        self._max_bytes = max_bytes
        self._stack: Stack = np.empty((0, 0, 0, 3), np.uint8)
        self._count = 0
        self._seen = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_stack": self._stack[: self._count]}

    def add(self, frame: Frame) -> None:
        if self._seen % self.stride == 0 and self._count == len(self._stack):
            self._make_room((*frame.size[::-1], 3))
        if self._seen % self.stride == 0:
            self._stack[self._count] = frame.bgr()
            self._count += 1
        self._seen += 1

    def capture(self) -> Callable[[], Stack]:
        frames = self._stack[: self._count]
        return lambda: frames

    def _make_room(self, shape: tuple[int, ...]) -> None:
        frame_bytes = math.prod(shape)
        capacity = whole_capacity(self._max_bytes, frame_bytes)
        kept = self._stack
        if self._count == capacity:
            kept, self.stride = kept[::2], 2 * self.stride
        length = min(max(2 * self._count, FIRST_STACK_BYTES // frame_bytes, 1), capacity)
        self._stack, self._count = np.empty((length, *shape), np.uint8), len(kept)
        if len(kept):
            self._stack[: len(kept)] = kept


class _Rolling:
    """Every `stride`th frame of the last `seconds`, as it came. The estimate's thread converts them."""

    def __init__(self, seconds: float, max_bytes: int) -> None:
        self.stride = 1
        self._seconds = seconds
        self._max_bytes = max_bytes
        self._held: deque[Frame] = deque()
        self._skipped = 0

    def add(self, frame: Frame) -> None:
        self._skipped += 1
        if self._skipped < self.stride and frame.time - self._held[-1].time <= self._seconds:
            return
        self._skipped = 0
        held, (width, height) = self._held, frame.size
        held.append(_copied(frame))
        capacity = _capacity(self._max_bytes, frame.nbytes + FRAME_OVERHEAD + 2.25 * 3 * width * height)
        full = frame.time - held[0].time > self._seconds
        while frame.time - held[0].time > self._seconds:
            held.popleft()
        if len(held) > capacity:
            self._held, self.stride = deque(list(held)[::-2][::-1]), 2 * self.stride
        elif full and self.stride > 1 and 3 * len(held) <= capacity:  # the camera has slowed down
            self.stride //= 2

    def capture(self) -> Callable[[], Stack]:
        waiting = list(self._held)

        def stack() -> Stack:
            """Works once: it lets go of each frame, as the window may have moved on from it."""
            frames = np.empty((len(waiting), *waiting[0].size[::-1], 3), np.uint8)
            for row in frames[::-1]:
                row[:] = waiting.pop().bgr()
            return frames

        return stack


def _copied(frame: Frame) -> Frame:
    picture = frame.picture
    if isinstance(picture, Planes):
        return replace(
            frame, picture=Planes(picture.y.copy(), picture.u.copy(), picture.v.copy(), picture[3])
        )
    return replace(frame, picture=picture.copy())
