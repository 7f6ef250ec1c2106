"""Which connected groups of changed cells are objects."""

import numpy as np

from sbistream.events.runs import LABEL, Runs
from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.evidence import CHROMA_FLOOR, LUMA_FLOOR, STRONG
from sbistream.segmenters.adaptive.layout import (
    AREA,
    BLINKS,
    KEPT,
    SCORE,
    SEEN,
    SHADE,
    SOLID,
    SPARE,
    TRUST,
    VIEW,
    X0,
    X1,
    Y0,
    Y1,
    Stack,
    Table,
    columns,
    enclose,
    paint,
    rows,
    stretch,
)
from sbistream.segmenters.adaptive.learning import RANGE_ROWS, RESTLESS
from sbistream.simd import LANES, Vector, load, maximum, store, total, where

# Columns of a table of blobs.
STRONG_CELLS, NOVEL_CELLS, RESTLESS_CELLS, TRUSTED_CELLS, TRUST_SUM, SHOWN, CREDIT = range(5, 12)

FULL_CREDIT = 10
"""Ticks for which an object stays trusted after it last showed colours that are new to the place."""
NOVEL_SHARE = 0.15
SMALL_HOLE = 12
"""Cells up to which a hole is filled whatever it shows."""


@inlined
def _excess(cells: Stack, ranges: Stack, channel: int, y: int, x: int) -> Vector:
    """How far a channel lies outside all that the empty scene shows nearby."""
    seen, row = load(cells, (SEEN + channel, y, x)), y // RANGE_ROWS
    return maximum(seen - load(ranges, (channel, row, x)), load(ranges, (3 + channel, row, x)) - seen)


@kernel
def _survey(cells: Stack, ranges: Stack, floors: Table, runs: Runs, blobs: Table) -> None:
    for run in range(len(runs)):
        y, start, end, blob = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, LABEL]
        enclose(blobs, blob, y, start, end)
        for first in range(start, end, LANES):
            x, inside = stretch(cells, first, end)
            tint = maximum(_excess(cells, ranges, 1, y, x), _excess(cells, ranges, 2, y, x))
            novel = (_excess(cells, ranges, 0, y, x) > floors[LUMA_FLOOR]) | (tint >= floors[CHROMA_FLOOR])
            trust = where(inside, load(cells, (TRUST, y, x)), 0)
            blobs[blob, STRONG_CELLS] += total(inside & (load(cells, (SOLID, y, x)) >= STRONG))
            blobs[blob, NOVEL_CELLS] += total(inside & novel)
            blobs[blob, RESTLESS_CELLS] += total(inside & (load(cells, (BLINKS, y, x)) >= RESTLESS))
            blobs[blob, TRUSTED_CELLS] += total(trust > 0)
            blobs[blob, TRUST_SUM] += total(trust)


@kernel
def judge(cells: Stack, ranges: Stack, floors: Table, runs: Runs, count: int, least: float) -> Table:
    """Measure each blob, and paint into KEPT those that are objects of at least `least` cells.

    Leaves, ripples and a shaking edge only move the background's own colours about. A blob with other colours
    is trusted, and hands that on to the blobs that follow it. An untrusted one in a restless place is dropped.
    """
    blobs = np.zeros((count, CREDIT + 1), np.int32)
    _survey(cells, ranges, floors, runs, blobs)
    for blob in range(count):
        area, trusted = blobs[blob, AREA], blobs[blob, TRUSTED_CELLS]
        if area >= least and blobs[blob, STRONG_CELLS] >= 0.1 * area:
            if blobs[blob, NOVEL_CELLS] >= max(NOVEL_SHARE * area, 2):
                blobs[blob, CREDIT] = FULL_CREDIT
            elif 3 * trusted >= area:
                blobs[blob, CREDIT] = blobs[blob, TRUST_SUM] // trusted - 1
            blobs[blob, SHOWN] = blobs[blob, CREDIT] > 0 or 3 * blobs[blob, RESTLESS_CELLS] < area
    for y in rows(cells):
        for x in columns(cells):
            store(cells, (KEPT, y, x), load(cells, (KEPT, y, x)) & 0)
    for run in range(len(runs)):
        if blobs[runs[run, LABEL], SHOWN]:
            paint(cells, KEPT, runs[run, 0], runs[run, 1], runs[run, 2], 1)
    return blobs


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
    """Add to KEPT the gaps that it encloses, unless they plainly show the background. Gap 0 is the outside."""
    sums = np.zeros((count, 2), np.int32)
    for run in range(len(gaps)):
        y, gap = gaps[run, 0], gaps[run, LABEL]
        if gap:
            sums[gap, 0] += gaps[run, 2] - gaps[run, 1]
            for x in range(gaps[run, 1], gaps[run, 2]):
                sums[gap, 1] += cells[SCORE, y, x]
    for run in range(len(gaps)):
        gap = gaps[run, LABEL]
        if gap and (sums[gap, 0] <= SMALL_HOLE or sums[gap, 1] >= 1.2 * sums[gap, 0]):
            paint(cells, KEPT, gaps[run, 0], gaps[run, 1], gaps[run, 2], 1)


@kernel
def _underside(cells: Stack, y: int, x: int, most: int) -> int:
    """How many cells, from (y, x) upward, darken steadily into deep shade with something lighter above."""
    darkest, depth = 32, 0
    for up in range(min(2 * most, y)):
        shade = cells[SHADE, y - up, x]
        if not cells[KEPT, y - up, x]:
            return 0
        if up > 1 and (shade == 0 or shade > darkest + 1):
            return min(depth, most) if darkest <= 10 else 0
        if 0 < shade <= darkest:
            darkest, depth = shade, up + 1
    return 0


@kernel
def lift(cells: Stack, runs: Runs, blobs: Table) -> None:
    """Take the deep shadow under vehicles out of KEPT. No texture shows there, so it is found by its place."""
    for run in range(len(runs)):
        y, blob = runs[run, 0], runs[run, LABEL]
        most = min(blobs[blob, X1] - blobs[blob, X0], blobs[blob, Y1] - blobs[blob, Y0]) // 5
        if blobs[blob, SHOWN] and most and cells[VIEW, y + 1, runs[run, 1]]:
            for x in range(runs[run, 1], runs[run, 2]):
                if not cells[KEPT, y + 1, x]:
                    for up in range(_underside(cells, y, x, most)):
                        cells[KEPT, y - up, x] = 0


@kernel
def hand_on_trust(cells: Stack, runs: Runs, blobs: Table) -> None:
    """Paint each blob's credit into TRUST, for the frames until the next tick."""
    for y in rows(cells):
        for x in columns(cells):
            store(cells, (TRUST, y, x), load(cells, (TRUST, y, x)) & 0)
    for run in range(len(runs)):
        paint(cells, TRUST, runs[run, 0], runs[run, 1], runs[run, 2], blobs[runs[run, LABEL], CREDIT])
