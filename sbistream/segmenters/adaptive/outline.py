"""From cells to pixels: an object's outline is drawn where the pixels themselves differ."""

from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.evidence import blurred
from sbistream.segmenters.adaptive.layout import (
    BLACK,
    DRAFT,
    EXPECTED,
    FINE_BACKGROUND,
    FINE_SEEN,
    GAIN,
    KEPT,
    LIMIT,
    MASK,
    SEEN,
    Stack,
    Table,
    columns,
    exposed,
    rows,
)
from sbistream.simd import LANES, Vector, distance, load, maximum, store, to_bits, weave, where

BESIDE, INSIDE = 4, 15
"""Sixteenths of a cell's surroundings in an object, between which its pixels decide for themselves."""


@inlined
def _tint(cells: Stack, y: int, x: int) -> Vector:
    """The chroma difference, on the scale of luma."""
    u = distance(load(cells, (SEEN + 1, y, x)), load(cells, (EXPECTED + 1, y, x)))
    larger = maximum(u, distance(load(cells, (SEEN + 2, y, x)), load(cells, (EXPECTED + 2, y, x))))
    return larger + larger


@kernel
def _draft(cells: Stack, pixels: Stack, exposure: Table, y: int, x: int) -> None:
    """Draft the 2x64 pixels of one vector of cells.

    Blur spreads an object past its edge, so a pixel there needs a good part of the contrast found beside it.
    """
    cover = blurred(cells, KEPT, y, x)
    tint = peak = _tint(cells, y, x)
    for row in range(y - 1, y + 2):
        for at in range(x - 1, x + 2):
            luma = distance(load(cells, (SEEN, row, at)), load(cells, (EXPECTED, row, at)))
            peak = maximum(peak, maximum(luma, _tint(cells, row, at)))
    bar = maximum(load(cells, (LIMIT, y, x)), (peak >> 2) + (peak >> 3))
    bar = where(cover >= INSIDE, 0, where(cover < BESIDE, 255, where(tint > bar, 0, bar)))
    bars = weave(bar, bar)
    for row in range(2 * y, 2 * y + 2):
        for half in range(2):
            at = 2 * x + half * LANES
            known = exposed(load(pixels, (FINE_BACKGROUND, row, at)), exposure[BLACK], exposure[GAIN], 0)
            differs = distance(load(pixels, (FINE_SEEN, row, at)), known) & 254 >= bars[half]
            store(pixels, (DRAFT, row, at), where(differs, 1, 0))


@kernel
def draw(cells: Stack, pixels: Stack, exposure: Table, drawn: Table, count: int) -> int:
    """Turn KEPT into MASK. `drawn` lists the `count` vectors of the last call, and then this call's."""
    nothing = load(cells, (KEPT, 0, 0)) & 0
    for tile in range(count):
        for part in range(4):
            row, at = 2 * drawn[tile, 0] + part // 2, 2 * drawn[tile, 1] + part % 2 * LANES
            store(pixels, (DRAFT, row, at), nothing)
            store(pixels, (MASK, row, at), nothing)
    count = 0
    for y in rows(cells):
        for x in columns(cells):
            if to_bits(blurred(cells, KEPT, y, x) >= BESIDE):
                _draft(cells, pixels, exposure, y, x)
                drawn[count, 0], drawn[count, 1] = y, x
                count += 1
    for tile in range(count):
        for part in range(4):
            row, at = 2 * drawn[tile, 0] + part // 2, 2 * drawn[tile, 1] + part % 2 * LANES
            store(pixels, (MASK, row, at), where(blurred(pixels, DRAFT, row, at) > 8, 255, 0))
    return count
