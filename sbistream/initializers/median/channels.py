"""The median of each channel, found by counting instead of sorting."""

import numpy as np

from sbistream.initializers.median.tiles import TILE, Bytes, empty_tile, fill_tile
from sbistream.kernel import kernel
from sbistream.simd import LANES, Vector, average, load, minimum, store, where, widen

UNROLL = 8
BYTE_COUNT = 248
"""Frames that are counted in a byte lane before it is emptied: a multiple of `UNROLL`."""


@kernel
def medians(values: Bytes, result: Bytes) -> None:
    """Of each column of `values`. An even count gives the mean of the middle two, rounded up."""
    tile = empty_tile(len(values))
    for start in range(0, values.shape[1], TILE):
        for part in range(-(-fill_tile(values, start, tile) // LANES)):
            store(result, (start + part * LANES,), _middle(tile[part], len(values)))


@kernel
def _middle(history: Bytes, count: int) -> Vector:
    """Fixes the upper middle value a bit at a time, from the highest."""
    high = load(history, (0, 0)) & 0
    reaching = widen(high) + count
    for bit in range(7, -1, -1):
        trial = high | (1 << bit)
        above = _count_above(history, count, trial - 1)
        enough = above >= (count + 1) // 2
        high, reaching = where(enough, trial, high), where(enough, above, reaching)
    if count % 2:
        return high
    step = high | 255  # down to the next value
    for frame in range(count):
        value = load(history, (np.uint64(frame), 0))
        step = minimum(step, where(value >= high, 255, high - value))
    return where(reaching > count // 2, high, average(high, high - step))


@kernel
def _count_above(history: Bytes, count: int, level: Vector) -> Vector:
    """By lane. The zeros that pad `history` are above no level."""
    words = widen(level & 0)
    for first in range(0, count, BYTE_COUNT):
        some = level & 0
        for frame in range(first, min(first + BYTE_COUNT, count), UNROLL):
            for step in range(UNROLL):
                some = some + minimum(load(history, (np.uint64(frame + step), 0)) - level, 1)
        words = words + widen(some)
    return words
