"""Mending the shapes of objects: cracks, holes, and the shadow that a vehicle stands on."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sbistream.events.runs import LABEL, Runs
from sbistream.kernel import kernel
from sbistream.segmenters.adaptive.blobs import SHOWN
from sbistream.segmenters.adaptive.layout import (
    EXPECTED,
    KEPT,
    SCORE,
    SEEN,
    SHADE,
    SOLID,
    SPARE,
    VIEW,
    X0,
    X1,
    Y0,
    Y1,
    Stack,
    Table,
    paint,
    stretch,
)
from sbistream.simd import LANES, load, maximum, store, to_bits, where

SMALL_HOLE = 8
"""Cells up to which a hole is filled whatever it shows."""
UNDERSIDE = 0.35
"""Most of a vehicle's size that the shadow beneath it takes."""
BROAD = 6
"""Cells of depth from which such a shadow has a flat part, with noise in it."""
DEEP = 14
"""32nds of the light that are left beneath a vehicle, at most."""


@kernel
def bridge(cells: Stack, tiles: Table) -> None:
    """Close cracks of up to two cells in SOLID, in the listed vectors."""
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        crack = load(cells, (SOLID, y, x)) > 0
        for dy in range(2):
            dx = 1 - dy
            before, after = load(cells, (SOLID, y - dy, x - dx)) > 0, load(cells, (SOLID, y + dy, x + dx)) > 0
            earlier = load(cells, (SOLID, y - 2 * dy, x - 2 * dx)) > 0
            later = load(cells, (SOLID, y + 2 * dy, x + 2 * dx)) > 0
            crack = crack | (before & (after | later)) | (earlier & after)
        store(cells, (SPARE, y, x), where(crack, 1, 0))
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        store(cells, (SOLID, y, x), maximum(load(cells, (SOLID, y, x)), load(cells, (SPARE, y, x))))


@kernel
def fill_holes(cells: Stack, gaps: Runs, count: int) -> None:
    """Add to KEPT the gaps that it encloses, unless they plainly show the background. Gap 0 is outside."""
    sums = np.zeros((count, 2), np.int32)
    for run in range(len(gaps)):
        y, gap = gaps[run, 0], gaps[run, LABEL]
        if gap:
            sums[gap, 0] += gaps[run, 2] - gaps[run, 1]
            for x in range(gaps[run, 1], gaps[run, 2]):
                sums[gap, 1] += cells[SCORE, y, x]
    for run in range(len(gaps)):
        gap = gaps[run, LABEL]
        if gap and (sums[gap, 0] <= SMALL_HOLE or sums[gap, 1] >= 1.5 * sums[gap, 0]):
            paint(cells, KEPT, gaps[run, 0], gaps[run, 1], gaps[run, 2], 1)


@kernel
def _underside(cells: Stack, y: int, x: int, most: int, black: int) -> int:
    """How many cells, from (y, x) upward, darken steadily into deep grey shade below something lighter."""
    if not cells[VIEW, y + 1, x] and not 0 < cells[SHADE, y, x] <= DEEP // 2:
        return 0  # the object may go on below the frame, so only the deepest shade counts there
    darkest, level, depth, grey, ripple = 32, 255, 0, False, int(most > BROAD)
    for up in range(min(3 * most, y)):
        if not cells[KEPT, y - up, x]:
            return up if up <= most and grey and darkest <= DEEP else 0
        seen, known = max(cells[SEEN, y - up, x] - black, 0), max(cells[EXPECTED, y - up, x] - black, 0)
        shade = int(np.float32(32 * (seen + 2)) / np.float32(known + 2))
        level = min(level, seen)
        # The frame itself must lighten, or a plain dark object before a darker patch would count.
        if up > 1 and shade > darkest + ripple + 1 and seen > level + 4:
            return min(depth, most) if grey and darkest <= DEEP else 0
        if shade <= darkest + ripple:
            darkest, depth, grey = min(shade, darkest), up + 1, grey or cells[SHADE, y - up, x] > 0
    return 0


@kernel
def lift(cells: Stack, runs: Runs, blobs: Table, black: int) -> None:
    """Take the shadow under vehicles out of KEPT. No texture shows in it, so it is found by its place.

    Upright blobs are left alone: their dark lower ends are legs.
    """
    for run in range(len(runs)):
        y, blob = runs[run, 0], runs[run, LABEL]
        width, height = blobs[blob, X1] - blobs[blob, X0], blobs[blob, Y1] - blobs[blob, Y0]
        most = int(UNDERSIDE * min(width, height))
        if blobs[blob, SHOWN] and most > 1 and width >= 0.6 * height:
            for first in range(runs[run, 1], runs[run, 2], LANES):
                x, inside = stretch(cells, first, runs[run, 2])
                bottom = np.int64(to_bits(inside & (load(cells, (KEPT, y + 1, x)) == 0)))
                while bottom:
                    column = x + trailing_zeros(bottom)
                    bottom &= bottom - 1
                    for up in range(_underside(cells, y, column, most, black)):
                        cells[KEPT, y - up, column] = 0
