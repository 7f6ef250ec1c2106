"""The work that patchwork does for each frame."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.initializers.patchwork.exposure import measure_gain, remove_gain
from sbistream.initializers.patchwork.grid import SKETCH, VALUES, Grid, Sketches
from sbistream.initializers.patchwork.looks import Looks, match, no_looks, sample
from sbistream.initializers.patchwork.running_median import RunningMedian
from sbistream.kernel import kernel
from sbistream.simd import LANES, distance, load, total, widen

WELL_LIT = 160
"""The level of a well-lit scene's bright parts. In a dimmer one all thresholds shrink in proportion."""
DIMMEST = 0.25
LIGHT_EVERY = 8
"""Frames."""
NOISIEST = 6.0
"""Levels. A sketch that changes by more between frames shows motion, whatever the rest of the frame does."""
NOISE_MEMORY = 32
"""Frames."""
SAME_LOOK = 2.5, 1.5
"""Levels, and multiples of the noise, within which a block has the same look."""
REPEAT = 2.0
"""Levels. If no block changes by more, the frame may be a repeat of the one before."""
LONGEST_FREEZE = 3
"""Repeats in a row that are put down to the camera or the encoder, and not to a still scene."""
HALF_STILL = 2.0
"""Levels of change between frames at which a frame counts half."""
NOISE_DISCOUNT = 0.5
"""Share of the noise that is not held against a frame's stillness."""


class Scale(NamedTuple):
    """What a difference between sketches is measured against."""

    light: float
    noise: float

    def levels(self, fixed: float, noises: float = 0.0) -> float:
        return fixed * self.light + noises * self.noise


class Gathering:
    def __init__(self, grid: Grid, max_bytes: int) -> None:
        self.grid = grid
        self.looks = no_looks(grid, max_bytes)
        self.median = RunningMedian(grid.rows * grid.side, grid.columns * grid.side)
        self.mean_gain = np.ones(3, np.float32)
        self.frames = 0
        self.scale = Scale(DIMMEST, 0.0)
        self._gain = np.ones(3, np.float32)
        self._before, self._now = np.zeros((2, grid.blocks, SKETCH), np.uint8)
        self._changes, self._motion = np.full((2, grid.rows, grid.columns), -1, np.float32)
        self._repeats = 0
        self._noises: deque[float] = deque(maxlen=NOISE_MEMORY)

    def add(self, image: Image) -> None:
        padded = self.grid.padded(image)
        self._before, self._now = self._now, self._before
        self.grid.sketch(padded, self._now)
        self._gain = measure_gain(self.looks, self._now, self._gain)
        remove_gain(self._now, self._gain)
        if self.frames % LIGHT_EVERY == 0 or self.frames < LIGHT_EVERY:
            light = min(_quantile(self._now[:, 1], 0.95) / WELL_LIT, 1.0)
            self.scale = Scale(max(light, self.scale.light), self.scale.noise)
        if self.frames:
            self._weigh_previous_frame()
        match(self.looks, self._now, self.frames, self.scale.levels(*SAME_LOOK))
        sample(self.looks, self._now, padded, self._gain)
        self.median.add(padded)
        self.frames += 1
        self.mean_gain += (self._gain - self.mean_gain) / self.frames

    def _weigh_previous_frame(self) -> None:
        """Stillness depends on the next frame too, and on the blocks around, as an object is flat inside."""
        changes = self._changes.ravel()
        largest = _measure_changes(self._now, self._before, changes)
        self._repeats = self._repeats + 1 if largest < self.scale.levels(REPEAT) else 0
        if 0 < self._repeats <= LONGEST_FREEZE:
            return
        self._noises.append(min(_quantile(changes, 0.25), NOISIEST))
        scale = self.scale = Scale(self.scale.light, sorted(self._noises)[len(self._noises) // 4])
        _credit(
            self.looks, self._changes, self._motion, NOISE_DISCOUNT * scale.noise, scale.levels(HALF_STILL)
        )


def _quantile(values: np.ndarray, share: float) -> float:
    """From a few hundred of `values`, which is all that a threshold needs."""
    some = np.sort(values[:: len(values) // 256 | 1])
    return float(some[int(len(some) * share)])


@kernel
def _measure_changes(now: Sketches, before: Sketches, changes: NDArray[np.float32]) -> float:
    """Fills in each block's mean absolute change, and returns the largest."""
    largest = 0.0
    for block in range(len(now)):
        gaps = widen(distance(load(now, (block, 0)), load(before, (block, 0))))
        for i in range(LANES, SKETCH, LANES):
            gaps = gaps + widen(distance(load(now, (block, i)), load(before, (block, i))))
        changes[block] = total(gaps) * (1 / VALUES)
        largest = max(largest, changes[block])
    return largest


@kernel
def _around(index: int, length: int) -> tuple[int, int, int]:
    """`index` between its neighbours, which are mirrored at the ends."""
    return min(abs(index - 1), length - 1), index, index + 1 if index + 1 < length else max(index - 1, 0)


@kernel
def _credit(
    looks: Looks, changes: NDArray[np.float32], motion: NDArray[np.float32], free: float, half: float
) -> None:
    """Add its stillness to each current look. Renews `motion`, the blurred changes, which start at -1."""
    rows, columns = changes.shape
    for row in range(rows):
        above, _, below = _around(row, rows)
        for column in range(columns):
            after = 0.0
            for x in _around(column, columns):
                after += (changes[above, x] + changes[row, x] + changes[below, x]) * (1 / 9)
            before, motion[row, column] = motion[row, column], after
            excess = max((after if before < 0 else (before + after) / 2) - free, 0.0) / half
            block = row * columns + column
            looks.weights[block, looks.current[block]] += 1 / (1 + excess * excess)
