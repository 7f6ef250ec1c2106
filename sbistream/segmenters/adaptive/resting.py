"""How long changed cells have been at rest, and how they join the background."""

import numpy as np

from sbistream.events.runs import LABEL, Runs
from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.blobs import CREDIT, SHOWN
from sbistream.segmenters.adaptive.evidence import blurred
from sbistream.segmenters.adaptive.layout import (
    ANCHOR,
    ANNOUNCED,
    AREA,
    ASTRAY,
    BACKGROUND,
    BLACK,
    CALM,
    CHANGE,
    CHOSEN,
    COVERED,
    FINE_BACKGROUND,
    FINE_SEEN,
    GAIN,
    KEPT,
    LAST,
    LIMIT,
    OLDEST,
    RESTED,
    SEEN,
    SETTLED,
    SHIFT_U,
    TOP,
    UNIT_GAIN,
    VIEW,
    Y0,
    Y1,
    Counts,
    Stack,
    Table,
    columns,
    exposed,
    rows,
)
from sbistream.simd import LANES, Vector, distance, load, minimum, store, to_bits, total, weave, where, widen

SETTLE = 5
"""Ticks for which a cell must be changed before anything is concluded from it."""
DIGITS = 0.008
"""Most of the frame that the digits which change together cover."""
PASSING = 25
"""Most ticks for which something may hide an object without its rest starting again."""


@inlined
def _count_calm(cells: Stack, y: int, x: int, lasting: Vector, ticks: int) -> None:
    seen = load(cells, (SEEN, y, x))
    steady = lasting & (distance(seen, load(cells, (LAST, y, x))) <= load(cells, (LIMIT, y, x)))
    store(cells, (CALM, y, x), where(steady, load(cells, (CALM, y, x)) + ticks, 0))
    store(cells, (LAST, y, x), seen)


@inlined
def _count_rest(
    cells: Stack, ages: Counts, y: int, x: int, lasting: Vector, ticks: int, units: int
) -> Vector:
    """Returns RESTED where a cell shows what came to rest there, and 0 where something else hides that."""
    seen, anchor = load(cells, (SEEN, y, x)), load(cells, (ANCHOR, y, x))
    still = lasting & (distance(seen, anchor) <= load(cells, (LIMIT, y, x)))
    astray = where(still, 0, load(cells, (ASTRAY, y, x)) + ticks)
    rested = minimum(load(ages, (RESTED, y, x)) + units, OLDEST)
    restart = (widen(astray) > minimum(rested >> 1, PASSING)) | (load(ages, (COVERED, y, x)) <= ticks)
    drifted = anchor + minimum(seen - anchor, 2) - minimum(anchor - seen, 2)
    store(cells, (ANCHOR, y, x), where(restart, seen, where(still, drifted, anchor)))
    store(cells, (ASTRAY, y, x), where(restart, 0, astray))
    store(cells, (ANNOUNCED, y, x), where(restart, 0, load(cells, (ANNOUNCED, y, x))))
    store(ages, (RESTED, y, x), where(restart, 0, rested))
    return where(still, rested, 0)


@kernel
def grow_older(cells: Stack, ages: Counts, ticks: int, units: int, overdue: int) -> tuple[int, int]:
    """Advance the ages, fill SETTLED, and choose cells that have rested past `overdue`.

    Returns the numbers of settled and of chosen cells.
    """
    settled_cells = chosen_cells = 0
    for y in rows(cells):
        for x in columns(cells):
            changed = (load(cells, (CHANGE, y, x)) | load(cells, (KEPT, y, x))) > 0
            before = load(ages, (COVERED, y, x))
            if not to_bits(changed | (before > 0)):
                continue
            covered, lasting = (
                where(changed, minimum(before + ticks, OLDEST), before >> 2),
                changed & (before > 0),
            )
            store(ages, (COVERED, y, x), covered)
            _count_calm(cells, y, x, lasting, ticks)
            chosen = _count_rest(cells, ages, y, x, lasting, ticks, units) > overdue
            settled = changed & (covered >= SETTLE)
            store(cells, (SETTLED, y, x), where(settled, 1, 0))
            store(cells, (CHOSEN, y, x), where(chosen, 1, 0))
            settled_cells += total(settled)
            chosen_cells += total(chosen)
    return settled_cells, chosen_cells


@kernel
def absorb(cells: Stack, pixels: Stack, ages: Counts, exposure: Table) -> None:
    """Copy the frame into the background on and beside CHOSEN cells, but not where something is passing."""
    undo, black = UNIT_GAIN * UNIT_GAIN // exposure[GAIN], exposure[BLACK]
    for y in rows(cells):
        for x in columns(cells):
            near = (blurred(cells, CHOSEN, y, x) > 0) & (load(cells, (VIEW, y, x)) > 0)
            if not to_bits(near):
                continue
            taken = near & ((load(cells, (CHANGE, y, x)) == 0) | (load(cells, (ASTRAY, y, x)) == 0))
            for channel in range(3):
                zero, shift = (128, -exposure[SHIFT_U + channel - 1]) if channel else (black, 0)
                seen, known = load(cells, (SEEN + channel, y, x)), load(cells, (BACKGROUND + channel, y, x))
                store(
                    cells, (BACKGROUND + channel, y, x), where(taken, exposed(seen, zero, undo, shift), known)
                )
            store(cells, (ANNOUNCED, y, x), where(near, 0, load(cells, (ANNOUNCED, y, x))))
            store(ages, (COVERED, y, x), where(taken, 1, load(ages, (COVERED, y, x))))
            halves = weave(taken, taken)
            for part in range(4):
                row, at = 2 * y + part // 2, 2 * x + part % 2 * LANES
                seen, known = load(pixels, (FINE_SEEN, row, at)), load(pixels, (FINE_BACKGROUND, row, at))
                store(
                    pixels,
                    (FINE_BACKGROUND, row, at),
                    where(halves[part % 2], exposed(seen, black, undo, 0), known),
                )


@kernel
def find_flips(cells: Stack, ages: Counts, runs: Runs, blobs: Table, grid: tuple[int, int]) -> Table:
    """1, in one column, for each blob like a burnt-in clock's new digits.

    That is a small untrusted one near the top or bottom, which came all at once and has not stirred since.
    """
    width, height = grid
    sudden = np.zeros((len(blobs), 1), np.int32)
    for run in range(len(runs)):
        y, blob = runs[run, 0], runs[run, LABEL]
        small = (
            blobs[blob, AREA] <= DIGITS * width * height and blobs[blob, Y1] - blobs[blob, Y0] <= height / 10
        )
        if small and blobs[blob, SHOWN] > blobs[blob, CREDIT] and abs(y - TOP - height / 2) > 0.3 * height:
            for x in range(runs[run, 1], runs[run, 2]):
                sudden[blob, 0] += 0 < cells[CALM, y, x] >= ages[COVERED, y, x] - 1
    for blob in range(len(blobs)):
        sudden[blob, 0] = sudden[blob, 0] > 0.85 * blobs[blob, AREA]
    return sudden
