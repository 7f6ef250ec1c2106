"""Kernels for what has stopped: how long it has been there, what it is, and how it joins the background."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from sbistream.events.runs import LABEL, Runs
from sbistream.kernel import inlined, kernel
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
    EXPECTED,
    FINE_BACKGROUND,
    FINE_SEEN,
    GAIN,
    KEPT,
    LIMIT,
    OLDEST,
    RESTED,
    SEEN,
    SETTLED,
    SHIFT_U,
    UNIT_GAIN,
    VIEW,
    Counts,
    Stack,
    Table,
    columns,
    enclose,
    exposed,
    paint,
    rows,
    stretch,
)
from sbistream.simd import LANES, Vector, distance, load, minimum, store, to_bits, total, weave, where, widen

SETTLE = 5
"""Ticks for which a cell must be changed before anything is concluded from it."""
PASSING = 25
"""Most ticks for which something may hide an object without its rest starting again."""

# Columns of a table of patches.
KEPT_CELLS, CALM_CELLS, LEFT_CELLS, DUE_CELLS, ANNOUNCED_CELLS = range(5, 10)
RIM, RIM_SEEN, RIM_GONE, RIM_NEW, RIM_SOFT, TEXTURE, TEXTURE_KEPT = range(10, 17)

# Verdicts. Those after LEFT_BEHIND put a patch into the background.
LEFT_BEHIND, ABSORBED, TAKEN, LIGHT, QUIETLY = range(1, 6)


@kernel
def grow_older(cells: Stack, ages: Counts, ticks: int, units: int, overdue: int) -> tuple[int, int]:
    """Advance the ages, fill SETTLED, and choose cells that have rested past `overdue`.

    Returns the numbers of settled and of chosen cells.
    """
    settled_cells = chosen_cells = 0
    for y in rows(cells):
        for x in columns(cells):
            changed = (load(cells, (CHANGE, y, x)) | load(cells, (KEPT, y, x))) > 0
            seen, anchor, covered = (
                load(cells, (SEEN, y, x)),
                load(cells, (ANCHOR, y, x)),
                load(ages, (COVERED, y, x)),
            )
            if not to_bits(changed | (covered > 0)):
                continue
            still = changed & (covered > 0) & (distance(seen, anchor) <= load(cells, (LIMIT, y, x)))
            astray = where(still, 0, load(cells, (ASTRAY, y, x)) + min(ticks, 255))
            covered = where(changed, minimum(covered + ticks, OLDEST), covered >> 2)
            rested = minimum(load(ages, (RESTED, y, x)) + units, OLDEST)
            restart = (widen(astray) > minimum(rested >> 1, PASSING)) | (covered <= ticks)
            rested = where(restart, 0, rested)
            drifted = anchor + minimum(seen - anchor, 2) - minimum(anchor - seen, 2)
            store(cells, (ANCHOR, y, x), where(restart, seen, where(still, drifted, anchor)))
            store(cells, (ASTRAY, y, x), where(restart, 0, astray))
            store(cells, (CALM, y, x), where(still, load(cells, (CALM, y, x)) + min(ticks, 255), 0))
            store(cells, (ANNOUNCED, y, x), where(restart, 0, load(cells, (ANNOUNCED, y, x))))
            store(ages, (COVERED, y, x), covered)
            store(ages, (RESTED, y, x), rested)
            settled, chosen = changed & (covered >= SETTLE), still & (rested > overdue)
            store(cells, (SETTLED, y, x), where(settled, 1, 0))
            store(cells, (CHOSEN, y, x), where(chosen, 1, 0))
            settled_cells += total(settled)
            chosen_cells += total(chosen)
    return settled_cells, chosen_cells


@kernel
def _count(cells: Stack, ages: Counts, runs: Runs, patches: Table, terms: tuple[int, int]) -> None:
    for run in range(len(runs)):
        y, start, end, patch = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, LABEL]
        enclose(patches, patch, y, start, end)
        for first in range(start, end, LANES):
            x, inside = stretch(cells, first, end)
            rested = load(ages, (RESTED, y, x))
            patches[patch, KEPT_CELLS] += total(inside & (load(cells, (KEPT, y, x)) > 0))
            patches[patch, CALM_CELLS] += total(inside & (load(cells, (CALM, y, x)) >= 3))
            patches[patch, LEFT_CELLS] += total(inside & (rested >= terms[0]))
            patches[patch, DUE_CELLS] += total(inside & (rested >= terms[1]))
            patches[patch, ANNOUNCED_CELLS] += total(inside & (load(cells, (ANNOUNCED, y, x)) > 0))


@kernel
def _cross_rim(cells: Stack, patches: Table, patch: int, y: int, x: int, dy: int, dx: int) -> None:
    """Look across a patch's rim from (y, x): is the edge in the frame, in the background, or in neither?"""
    inner_y, inner_x = (y - dy, x - dx) if cells[SETTLED, y - dy, x - dx] else (y, x)
    outer_y, outer_x = y + 2 * dy, x + 2 * dx
    if not cells[VIEW, outer_y, outer_x] or cells[SETTLED, outer_y, outer_x]:
        return
    patches[patch, RIM] += 1
    if cells[CHANGE, outer_y, outer_x]:
        return
    seen = known = step = 0
    for channel in range(3):
        now = np.int64(cells[SEEN + channel, inner_y, inner_x]) - np.int64(
            cells[SEEN + channel, outer_y, outer_x]
        )
        then = np.int64(cells[EXPECTED + channel, inner_y, inner_x]) - np.int64(
            cells[EXPECTED + channel, outer_y, outer_x]
        )
        seen, known, step = seen + abs(now), known + abs(then), step + abs(now - then)
    patches[patch, RIM_SEEN] += 1
    if step < cells[LIMIT, y, x]:
        patches[patch, RIM_SOFT] += 1
    else:
        patches[patch, RIM_GONE] += 3 * seen < 2 * known
        patches[patch, RIM_NEW] += 3 * known < 2 * seen


@inlined
def texture_votes(cells: Stack, y: int, x: int, among: Vector) -> tuple[int, int]:
    """How many of the background's gradients lie `among` these lanes, and by how many more agree than oppose."""
    votes = lead = 0
    for dy in range(2):
        a, b = load(cells, (EXPECTED, y - dy, x + dy - 1)), load(cells, (EXPECTED, y + dy, x - dy + 1))
        c, d = load(cells, (SEEN, y - dy, x + dy - 1)), load(cells, (SEEN, y + dy, x - dy + 1))
        slope = distance(a, b)
        textured = among & (slope >= 5)
        shown = textured & (distance(c, d) > slope >> 3)
        votes += total(textured)
        lead += total(shown) - 2 * total(shown & ((a > b) ^ (c > d)))
    return votes, lead


@kernel
def examine(cells: Stack, ages: Counts, runs: Runs, count: int, terms: tuple[int, int]) -> Table:
    """Measure each patch of settled cells. `terms` are the ages at which one counts as left, and as due."""
    patches = np.zeros((count, TEXTURE_KEPT + 1), np.int32)
    _count(cells, ages, runs, patches, terms)
    for run in range(len(runs)):
        y, start, end, patch = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, LABEL]
        for first in range(start, end, LANES):
            x, inside = stretch(cells, first, end)
            votes, lead = texture_votes(cells, y, x, inside)
            patches[patch, TEXTURE] += votes
            patches[patch, TEXTURE_KEPT] += lead
            for side in range(4):
                dy, dx = (side == 0) - (side == 1), (side == 2) - (side == 3)
                rim = np.int64(to_bits(inside & (load(cells, (SETTLED, y + dy, x + dx)) == 0)))
                while rim:
                    _cross_rim(cells, patches, patch, y, x + trailing_zeros(rim), dy, dx)
                    rim &= rim - 1
    return patches


@kernel
def mark(cells: Stack, plane: int, runs: Runs, marked: NDArray[np.bool_]) -> None:
    """Set `plane` to 1 on the components whose label is `marked`."""
    for run in range(len(runs)):
        if marked[runs[run, LABEL]]:
            paint(cells, plane, runs[run, 0], runs[run, 1], runs[run, 2], 1)


@kernel
def absorb(cells: Stack, pixels: Stack, ages: Counts, exposure: Table) -> None:
    """Copy the frame into the background on and beside CHOSEN cells, but not where something is passing."""
    undo, black = UNIT_GAIN * UNIT_GAIN // exposure[GAIN], exposure[BLACK]
    for y in rows(cells):
        for x in columns(cells):
            near = (blurred(cells, CHOSEN, y, x) > 0) & (load(cells, (VIEW, y, x)) > 0)
            if not to_bits(near):
                continue
            taken = near & (load(cells, (ASTRAY, y, x)) == 0) | near & (load(cells, (CHANGE, y, x)) == 0)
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
def find_flips(cells: Stack, ages: Counts, runs: Runs, suspects: NDArray[np.bool_]) -> None:
    """Keep as `suspects` only blobs that came all at once and have not stirred since, as a clock's digit does."""
    for run in range(len(runs)):
        y, blob = runs[run, 0], runs[run, LABEL]
        for x in range(runs[run, 1], runs[run, 2] if suspects[blob] else 0):
            if cells[CALM, y, x] < 1 or ages[COVERED, y, x] > cells[CALM, y, x] + 1:
                suspects[blob] = False


@kernel
def decide(patches: Table, least: float) -> Table:
    """A verdict for each patch. One under `least` cells, or mostly shadow, is dealt with in silence."""
    verdicts = np.zeros(len(patches), np.int32)
    for at in range(len(patches)):
        patch = patches[at]
        area, seen, texture = patch[AREA], patch[RIM_SEEN], patch[TEXTURE]
        notable = patch[KEPT_CELLS] >= max(least, area / 4, 4)
        calm, announced = patch[CALM_CELLS] >= 0.8 * area, 2 * patch[ANNOUNCED_CELLS] > area
        clear = seen >= max(0.6 * patch[RIM], 8)
        shows_through = texture >= max(area / 8, 40) and patch[TEXTURE_KEPT] > 0.7 * texture
        fades_out = clear and patch[RIM_SOFT] > 0.75 * seen and patch[TEXTURE_KEPT] + 10 > 0.4 * texture
        if clear and patch[RIM_GONE] > max((2 if calm else 4) * patch[RIM_NEW], 0.3 * seen):
            verdicts[at] = TAKEN if notable else QUIETLY
        elif calm and (shows_through or fades_out) and not announced:
            verdicts[at] = LIGHT
        elif calm and patch[DUE_CELLS] >= 0.85 * area:
            verdicts[at] = ABSORBED if notable and announced else QUIETLY
        elif notable and patch[LEFT_CELLS] >= 0.85 * area and 4 * patch[ANNOUNCED_CELLS] < area:
            verdicts[at] = LEFT_BEHIND
    return verdicts
