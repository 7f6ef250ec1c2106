"""What a patch of cells that have stayed changed is: an object, a ghost, or light."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sbistream.events.runs import LABEL, Runs
from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.layout import (
    ANNOUNCED,
    AREA,
    CALM,
    CHANGE,
    EXPECTED,
    KEPT,
    LIMIT,
    RESTED,
    SEEN,
    SETTLED,
    VIEW,
    X0,
    X1,
    Y0,
    Y1,
    Counts,
    Stack,
    Table,
    enclose,
    stretch,
)
from sbistream.simd import LANES, Vector, distance, load, to_bits, total

# Columns of a table of patches.
KEPT_CELLS, CALM_CELLS, LEFT_CELLS, DUE_CELLS, ANNOUNCED_CELLS = range(5, 10)
RIM, RIM_SEEN, RIM_GONE, RIM_NEW, RIM_SOFT, TEXTURE, TEXTURE_KEPT = range(10, 17)

# Verdicts. Those after LEFT_BEHIND put a patch into the background.
LEFT_BEHIND, ABSORBED, TAKEN, LIGHT, QUIETLY = range(1, 6)

NEARBY = 12
"""Cells around a patch in which the rest of its object is looked for."""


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
    seen = known = step = np.int64(0)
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
def texture_votes(cells: Stack, y: int, x: int, among: Vector, dy: int) -> tuple[int, int]:
    """Count the background's gradients `among` these lanes, downward or (`dy` 0) across.

    Also returns by how many more of the frame's gradients agree with them than oppose them.
    """
    a, b = load(cells, (EXPECTED, y - dy, x + dy - 1)), load(cells, (EXPECTED, y + dy, x - dy + 1))
    c, d = load(cells, (SEEN, y - dy, x + dy - 1)), load(cells, (SEEN, y + dy, x - dy + 1))
    slope = distance(a, b)
    textured = among & (slope >= 5)
    shown = textured & (distance(c, d) > slope >> 3)
    return total(textured), total(shown) - 2 * total(shown & ((a > b) ^ (c > d)))


@kernel
def examine(cells: Stack, ages: Counts, runs: Runs, count: int, terms: tuple[int, int]) -> Table:
    """Measure each patch of settled cells. `terms` are the ages at which one counts as left, and as due."""
    patches = np.zeros((count, TEXTURE_KEPT + 1), np.int32)
    _count(cells, ages, runs, patches, terms)
    for run in range(len(runs)):
        y, start, end, patch = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, LABEL]
        for first in range(start, end, LANES):
            x, inside = stretch(cells, first, end)
            for dy in range(2):
                votes, lead = texture_votes(cells, y, x, inside, dy)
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
def _is_fragment(cells: Stack, patch: Table) -> bool:
    """Whether more foreground lies close around a patch than in it.

    Where a coat matches what is behind it, the rest is cut off along the background's edges, like a ghost.
    """
    found, end = 0, min(patch[X1] + NEARBY, cells.shape[2] - 1)
    for y in range(max(patch[Y0] - NEARBY, 0), min(patch[Y1] + NEARBY, cells.shape[1])):
        for first in range(patch[X0] - NEARBY, end, LANES):
            x, inside = stretch(cells, first, end)
            found += total(inside & (load(cells, (KEPT, y, x)) > 0))
    return bool(found > 2 * patch[AREA])


@kernel
def decide(cells: Stack, patches: Table, least: float) -> Table:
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
            verdicts[at] = 0 if _is_fragment(cells, patch) else TAKEN if notable else QUIETLY
        elif calm and (shows_through or fades_out) and not announced:
            verdicts[at] = LIGHT
        elif calm and patch[DUE_CELLS] >= 0.85 * area:
            verdicts[at] = ABSORBED if notable and announced else QUIETLY
        elif notable and patch[LEFT_CELLS] >= 0.85 * area and 4 * patch[ANNOUNCED_CELLS] < area:
            verdicts[at] = LEFT_BEHIND
    return verdicts
