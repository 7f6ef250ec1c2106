"""How a frame is cut into blocks, and the small sketch by which a block's contents are compared."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.frame import Size

CELLS = 4
"""Cells along a block's side. A cell is the mean of a square of pixels."""
SPAN = CELLS + 2
"""Cells along a sketch's side: the block, and a rim that overlaps its neighbours."""
CHANNELS = 4
"""Blue, green, red and a filler, so that two cells move as one 64-bit word."""
SKETCH = SPAN * SPAN * CHANNELS
MOST_CELLS = 320 * 240
"""Larger frames get larger cells, so that a block covers a like share of the scene at any resolution."""

Sketches = NDArray[np.uint8]


@dataclass(frozen=True)
class Grid:
    size: Size
    cell: int
    rows: int
    columns: int

    @classmethod
    def over(cls, size: Size) -> "Grid":
        width, height = size
        cell = max(2, math.ceil(math.sqrt(width * height / MOST_CELLS)))
        return cls(size, cell, -(-height // (cell * CELLS)), -(-width // (cell * CELLS)))

    @property
    def side(self) -> int:
        """Pixels along a block's side."""
        return self.cell * CELLS

    def padded(self, image: Image) -> Image:
        """`image`, with its last row and column repeated to fill whole blocks."""
        below, right = self.rows * self.side - self.size[1], self.columns * self.side - self.size[0]
        if below or right:
            return np.asarray(cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE), np.uint8)
        return image

    def cells(self, padded: Image) -> NDArray[np.uint8]:
        """The cells of a padded image, with a rim of one cell."""
        small = cv2.resize(padded, (self.columns * CELLS, self.rows * CELLS), interpolation=cv2.INTER_AREA)
        rimmed = cv2.copyMakeBorder(cv2.cvtColor(small, cv2.COLOR_BGR2BGRA), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        return np.asarray(rimmed, np.uint8)
