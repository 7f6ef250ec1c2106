"""The frame's gain and white balance against the background, measured afresh for every frame."""

import numpy as np

from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.layout import (
    BACKGROUND,
    BLACK,
    GAIN,
    LEFT,
    SEEN,
    SHIFT_U,
    TOP,
    UNIT_GAIN,
    VIEW,
    Stack,
    Table,
)

GRID = 24
"""Pairs of cells sampled along each side."""
BINS = 256
"""A gain g falls in bin `BINS * g / (1 + g)`: about 1.6% a bin near 1."""
SPAN = 2
"""Bins on either side of a gain that count as agreeing with it."""
TEXTURED = 8
"""Votes of a pair across an edge, against one for a flat pair: a lorry keeps none of the road's edges."""
DARK, BRIGHT = 12, 232
"""Luma outside this range is too noisy or too near clipping to give a ratio."""
VOTES, SEEN_SUM, KNOWN_SUM, OFF_U, OFF_V = range(5)


@kernel
def _poll(cells: Stack, size: tuple[int, int], black: int) -> Table:
    """Sums by bin, over the pairs of cells that have both changed by one gain."""
    bins = np.zeros((BINS, 5), np.int32)
    for row in range(GRID):
        y = TOP + (2 * row + 1) * (size[1] - 2) // (2 * GRID)
        for column in range(GRID):
            x = LEFT + (2 * column + (row & 1)) * (size[0] - 2) // (2 * GRID)
            a, b = cells[BACKGROUND, y, x] - black, cells[BACKGROUND, y + 2, x + 2] - black
            c, d = cells[SEEN, y, x] - black, cells[SEEN, y + 2, x + 2] - black
            usable = (
                (min(a, b) >= DARK) & (min(c, d) > 1) & (max(a, b, c, d) < BRIGHT) & (cells[VIEW, y, x] > 0)
            )
            known, seen = a + b, c + d
            if usable & (abs((c - d) * known - (a - b) * seen) <= 3 * known + abs(a - b) * seen // 4):
                weight = TEXTURED if abs(a - b) * seen > 8 * known else 1
                at = int(np.float32(BINS * seen) / np.float32(seen + known))
                bins[at, VOTES] += weight
                bins[at, SEEN_SUM] += weight * seen
                bins[at, KNOWN_SUM] += weight * known
                for channel in range(1, 3):
                    tint = (cells[BACKGROUND + channel, y, x] - 128) * seen / known
                    off = min(max(cells[SEEN + channel, y, x] - 128 - tint, -12), 12)
                    bins[at, OFF_U + channel - 1] += int(16 * weight * off)
    return bins


@inlined
def _around(bins: Table, middle: int, item: int) -> int:
    summed = 0
    for at in range(middle - SPAN, middle + SPAN + 1):
        summed += bins[at, item]
    return summed


@kernel
def measure_exposure(cells: Stack, size: tuple[int, int], exposure: Table) -> None:
    """Set `exposure` to the gain that most of the scene agrees on. With too few votes it stays as it is."""
    if min(size) < GRID:
        return
    bins = _poll(cells, size, exposure[BLACK])
    current = BINS * exposure[GAIN] // (exposure[GAIN] + UNIT_GAIN)
    best, most = 0, 0
    for middle in range(BINS // 10, BINS * 9 // 10):
        votes = (_around(bins, middle, VOTES) + bins[middle, VOTES]) * (
            2 if abs(middle - current) <= SPAN else 1
        )
        if votes > most:
            best, most = middle, votes
    if most < GRID * GRID // 2:
        return
    exposure[GAIN] = UNIT_GAIN * _around(bins, best, SEEN_SUM) // _around(bins, best, KNOWN_SUM)
    for channel in range(2):
        exposure[SHIFT_U + channel] = round(
            _around(bins, best, OFF_U + channel) / (16 * _around(bins, best, VOTES))
        )
