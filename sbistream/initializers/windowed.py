"""Initializers that estimate from a rolling buffer of frames."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer, OptionsT


class Windowed(Initializer[OptionsT]):
    """Holds the last `seconds` of frames, thinned evenly to fit in `max_bytes`."""

    def __init__(self, options: OptionsT, seconds: float, max_bytes: int) -> None:
        super().__init__(options, seconds, max_bytes)
        self._held: deque[Frame] = deque()
        self._seen = 0
        self._stride = 1

    @abstractmethod
    def estimate(self, frames: NDArray[np.uint8]) -> Estimate:
        """The background of `frames`: TxHxWx3 BGR, contiguous, oldest first, T >= 1. Do not change them."""

    def add(self, frame: Frame) -> None:
        self._seen += 1
        if (self._seen - 1) % self._stride:
            return
        self._held.append(replace(frame, picture=frame.bgr().copy()))
        while frame.time - self._held[0].time > self.seconds:
            self._held.popleft()
        if len(self._held) > 1 and 2 * len(self._held) * self._held[0].nbytes > self.max_bytes:
            self._held = deque(list(self._held)[::2])
            self._stride *= 2

    def snapshot(self) -> Callable[[], Estimate]:
        held, stride = list(self._held), self._stride

        def work() -> Estimate:
            estimate = self.estimate(np.stack([frame.bgr() for frame in held]))
            return replace(
                estimate, diagnostics={"frames": len(held), "stride": stride, **estimate.diagnostics}
            )

        return work
