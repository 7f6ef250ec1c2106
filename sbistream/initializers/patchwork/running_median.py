"""Each pixel's approximate median. In distant, dense traffic no block is ever clear, but each pixel is."""

import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.kernel import kernel
from sbistream.simd import LANES, load, maximum, minimum, store, widen

FRACTION = 6
"""Bits kept below a level."""
STEP = 80
"""Levels. The nth frame moves the estimate by at most this over n, which converges on the median."""


class RunningMedian:
    def __init__(self, height: int, width: int) -> None:
        self._values = np.zeros((height, width, 3), np.int16)
        self._frames = 0

    def add(self, image: Image) -> None:
        step = STEP / self._frames if self._frames else 255
        _approach(self._values.reshape(-1), image.reshape(-1), max(int(step * 2**FRACTION), 1))
        self._frames += 1

    def image(self) -> Image:
        return (self._values >> FRACTION).astype(np.uint8)


@kernel
def _approach(values: NDArray[np.int16], targets: NDArray[np.uint8], step: int) -> None:
    """The length is a whole number of vectors, as that of a block is. Targets lie midway in their level."""
    for i in range(0, len(values), LANES):
        value, target = load(values, (i,)), (widen(load(targets, (i,))) << FRACTION) + (1 << FRACTION - 1)
        store(values, (i,), minimum(maximum(target, value - step), value + step))
