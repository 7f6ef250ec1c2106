"""A few columns of a frames x values matrix, rearranged to fit the cache."""

import numpy as np
from numpy.typing import NDArray

from sbistream.kernel import kernel
from sbistream.simd import LANES, load, store

TILE = 48 * LANES
"""Columns worked on together: whole pixels, whole vectors, and a fairly long read from each frame."""

Bytes = NDArray[np.uint8]


@kernel
def empty_tile(frames: int) -> Bytes:
    """Part x frame x lane. The frames are rounded up to whole vectors, with zeros."""
    return np.zeros((TILE // LANES, -(-frames // LANES) * LANES, LANES), np.uint8)


@kernel
def fill_tile(values: Bytes, start: int, tile: Bytes) -> int:
    """Copy in the columns from `start` on, and return how many there are."""
    columns = min(TILE, values.shape[1] - start)
    whole = columns // LANES
    for frame in range(len(values)):
        for part in range(whole):
            store(tile, (part, frame, 0), load(values, (frame, start + part * LANES)))
        for lane in range(columns % LANES):
            tile[whole, frame, lane] = values[frame, start + whole * LANES + lane]
    return int(columns)
