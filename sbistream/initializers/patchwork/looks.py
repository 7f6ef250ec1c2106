"""The looks that each block has had, clustered as the frames arrive."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.initializers.patchwork.grid import CELLS, SKETCH, SPAN, Grid, Sketches
from sbistream.kernel import inlined, kernel

SLOTS = 24
MOST_SAMPLES = 128
RMS = 8.0
PEAK = 28
STILL = 2.0


class Looks(NamedTuple):
    sketches: Sketches
    sums: NDArray[np.uint16]
    samples: NDArray[np.int32]
    seen: NDArray[np.int32]
    stillness: NDArray[np.float32]
    last_seen: NDArray[np.int32]
    current: NDArray[np.int32]


class Gatherer:
    def __init__(self, grid: Grid) -> None:
        blocks = grid.rows * grid.columns
        self.grid = grid
        self.frames = 0
        self.looks = Looks(
            np.zeros((blocks, SLOTS, SKETCH), np.uint8),
            np.zeros((SLOTS, blocks, grid.side, grid.side * 3), np.uint16),
            np.zeros((blocks, SLOTS), np.int32),
            np.zeros((blocks, SLOTS), np.int32),
            np.zeros((blocks, SLOTS), np.float32),
            np.zeros((blocks, SLOTS), np.int32),
            np.zeros(blocks, np.int32),
        )
        self._before, self._now = np.zeros((2, blocks, SKETCH), np.uint8)
        self._motion = np.zeros(blocks, np.float32)

    def add(self, image: Image) -> None:
        grid = self.grid
        padded = grid.padded(image)
        cells = grid.cells(padded)
        self._before, self._now = self._now, self._before
        _cut(cells.reshape(len(cells), -1).view(np.uint64), self._now.view(np.uint64))
        if self.frames:
            motion = _motion(self._now, self._before).reshape(grid.rows, grid.columns)
            motion = cv2.blur(motion, (3, 3)).ravel()
            around = (motion + self._motion) / 2 if self.frames > 1 else motion
            _credit(self.looks, 1 / (1 + np.square(around / STILL)))
            self._motion = motion
        _fold(self.looks, self._now, padded.reshape(len(padded), -1), self.frames)
        self.frames += 1


@kernel
def _cut(cells, sketches):
    columns = (cells.shape[1] - 1) // (CELLS // 2)
    for row in range(len(sketches) // columns):
        for column in range(columns):
            for y in range(SPAN):
                for x in range(SPAN // 2):
                    sketches[row * columns + column, y * (SPAN // 2) + x] = cells[row * CELLS + y, column * (CELLS // 2) + x]


@kernel
def _motion(now, before):
    motion = np.empty(len(now), np.float32)
    for block in range(len(now)):
        total = np.int32(0)
        for i in range(SKETCH):
            total = np.int32(total + np.uint8(max(now[block, i], before[block, i]) - min(now[block, i], before[block, i])))
        motion[block] = total / (SPAN * SPAN * 3)
    return motion


@kernel
def _credit(looks, stillness):
    for block in range(len(stillness)):
        looks.stillness[block, looks.current[block]] += stillness[block]


@inlined
def _distance(a, b):
    total, peak = np.int32(0), np.uint8(0)
    for i in range(SKETCH):
        gap = np.uint8(max(a[i], b[i]) - min(a[i], b[i]))
        total = np.int32(total + np.int32(gap) * np.int32(gap))
        peak = max(peak, gap)
    return max(total / (SPAN * SPAN * 3 * RMS * RMS), peak * peak / (PEAK * PEAK))


@kernel
def _fold(looks, sketches, image, frame):
    side = looks.sums.shape[2]
    columns = image.shape[1] // (3 * side)
    for block in range(len(sketches)):
        slot = looks.current[block]
        least = _distance(sketches[block], looks.sketches[block, slot]) if frame else 2.0
        if least > 0.25:
            spare, lightest = 0, np.inf
            for other in range(looks.seen.shape[1]):
                if not looks.seen[block, other]:
                    spare = other
                    break
                distance = _distance(sketches[block], looks.sketches[block, other])
                if distance < least:
                    slot, least = other, distance
                worth = (looks.stillness[block, other] + 0.02 * looks.seen[block, other]) * (1 + 8 / (frame - looks.last_seen[block, other]))
                if worth < lightest:
                    spare, lightest = other, worth
            if least > 1:
                slot = spare
                looks.seen[block, slot] = looks.samples[block, slot] = looks.stillness[block, slot] = 0
        looks.current[block] = slot
        looks.last_seen[block, slot] = frame
        looks.seen[block, slot] += 1
        seen = looks.seen[block, slot]
        stride = 1
        while seen > stride * MOST_SAMPLES:
            stride *= 2
        if seen & (stride - 1):
            continue
        sums = looks.sums[slot, block]
        if looks.samples[block, slot] == MOST_SAMPLES:
            looks.samples[block, slot] //= 2
            for y in range(side):
                for x in range(3 * side):
                    sums[y, x] = (sums[y, x] + 1) >> 1
        keep = np.uint16(seen > 1)
        looks.samples[block, slot] += 1
        top, left = block // columns * side, block % columns * side * 3
        for y in range(side):
            line = image[top + y, left:]
            for x in range(3 * side):
                sums[y, x] = sums[y, x] * keep + line[x]
        rate = np.float32(1 / looks.samples[block, slot])
        sketch = looks.sketches[block, slot]
        for i in range(SKETCH):
            sketch[i] = np.float32(sketch[i]) + (np.float32(sketches[block, i]) - np.float32(sketch[i])) * rate + np.float32(0.5)
