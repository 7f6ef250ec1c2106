"""How a frame is cut into blocks, and the small sketch by which a block's contents are compared."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream import simd
from sbistream.arrays import Image
from sbistream.frame import Size, resize
from sbistream.kernel import inlined, kernel
from sbistream.simd import LANES, load, store, widen

CELLS = 4
"""Cells along a block's side. A cell is the mean of a square of pixels."""
SPAN = CELLS + 2
"""Cells along a sketch's side: the block, and a rim that overlaps its neighbours."""
VALUES = SPAN * SPAN * 3
SKETCH = 4 * LANES
"""Bytes in a sketch: its values, then zeros up to a whole number of vectors."""
MOST_CELLS = 320 * 240
"""Larger frames get larger cells, so that a block covers a like share of the scene at any resolution."""

Sketches = NDArray[np.uint8]
"""The last axis holds `SKETCH` bytes: SPAN x SPAN cells of BGR, then the zeros."""


@dataclass(frozen=True)
class Grid:
    size: Size
    side: int
    """Pixels along a block's side."""
    rows: int
    columns: int

    @classmethod
    def over(cls, size: Size) -> "Grid":
        width, height = size
        cell = 2
        while width * height > MOST_CELLS * cell * cell:
            cell *= 2
        side = cell * CELLS
        return cls(size, side, -(-height // side), -(-width // side))

    @property
    def blocks(self) -> int:
        return self.rows * self.columns

    def padded(self, image: Image) -> Image:
        """`image`, with its last row and column repeated to fill whole blocks."""
        below, right = self.rows * self.side - self.size[1], self.columns * self.side - self.size[0]
        if below or right:
            return np.asarray(cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE), np.uint8)
        return image

    def sketch(self, padded: Image, sketches: Sketches) -> None:
        """Fill in the sketch of each block, row by row."""
        cells = padded
        while len(cells) > self.rows * CELLS:  # OpenCV's area filter has SIMD for halving only
            cells = resize(cells, (cells.shape[1] // 2, len(cells) // 2))
        rimmed = cv2.copyMakeBorder(cells, 1, 1, 1, SPAN, cv2.BORDER_REPLICATE)  # room for a whole vector
        _cut(np.asarray(rimmed, np.uint8).reshape(len(rimmed), -1), sketches.reshape(self.rows, -1, SKETCH))


@kernel
def _cut(cells: NDArray[np.uint8], sketches: Sketches) -> None:
    """A vector is longer than a sketch's row: each row overwrites what the one before had too much."""
    inside = simd.from_bits(np.uint32((1 << SPAN * 3) - 1))
    for row in range(sketches.shape[0]):
        for column in range(sketches.shape[1]):
            for y in range(SPAN):
                line = load(cells, (row * CELLS + y, column * CELLS * 3))
                store(sketches, (row, column, y * SPAN * 3), simd.where(inside, line, 0))


@inlined
def load_sketch(sketches: Sketches, i: int, j: int) -> simd.Vector:
    """The four vectors of `sketches[i, j]`."""
    first, second = load(sketches, (i, j, 0)), load(sketches, (i, j, LANES))
    return first, second, load(sketches, (i, j, 2 * LANES)), load(sketches, (i, j, 3 * LANES))


@kernel
def distance(a: simd.Vector, b: simd.Vector, tolerance: float) -> float:
    """The mean squared difference of two loaded sketches, in squared tolerances.

    It is infinite if one value is off by three tolerances: the tip of an object would vanish in the mean.
    """
    gaps = simd.distance(a[0], b[0])
    peaks, squares = gaps, widen(gaps) * widen(gaps)
    for part in range(1, SKETCH // LANES):
        gaps = simd.distance(a[part], b[part])
        peaks, squares = simd.maximum(peaks, gaps), squares + widen(gaps) * widen(gaps)
    if simd.to_bits(peaks > int(3 * tolerance)):  # also before the squares could overflow
        return np.inf
    return float(simd.total(squares)) * (1 / (VALUES * tolerance * tolerance))


@kernel
def colour_gap(a: Sketches, cell_a: int, b: Sketches, cell_b: int) -> int:
    """The largest difference in any channel between a cell of one sketch and a cell of another."""
    largest = 0
    for channel in range(3):
        i, j = np.uint64(cell_a * 3 + channel), np.uint64(cell_b * 3 + channel)
        largest = max(largest, abs(int(np.int64(a[i]) - np.int64(b[j]))))
    return largest
