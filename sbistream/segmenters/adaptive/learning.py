"""One tick of learning: the background, how far the scene strays from it, and where it is restless."""

from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.evidence import blurred
from sbistream.segmenters.adaptive.layout import (
    ABOVE,
    BACKGROUND,
    BELOW,
    BLACK,
    BLINKS,
    CHANGE,
    CHANGED_BEFORE,
    COVERED,
    EXPECTED,
    FINE_BACKGROUND,
    FINE_SEEN,
    GAIN,
    KEPT,
    SEEN,
    SHADOW,
    TRUST,
    VIEW,
    Counts,
    Stack,
    Table,
    columns,
    exposed,
    rows,
)
from sbistream.simd import LANES, Vector, load, maximum, minimum, store, weave, where

BLINK = 16
RESTLESS = 36
"""What one change adds to BLINKS, and the level of a place that changes every few seconds."""
RANGE_ROWS = 4
"""Rows of cells that share a row of `ranges`."""


def dither(tick: int) -> int:
    """0..63, evenly spread over any run of ticks. Added before a shift, it lets bytes take steps under 1."""
    return int(f"{tick % 64:06b}"[::-1], 2)


@inlined
def _follow(known: Vector, expected: Vector, seen: Vector, phase: int) -> Vector:
    """A sixteenth of the way to what is seen, by two levels at most."""
    up, down = minimum(seen - expected, 32) + (phase >> 2), minimum(expected - seen, 32) + (phase >> 2)
    return known + (up >> 4) - (down >> 4)


@inlined
def _stretch(cells: Stack, plane: int, y: int, x: int, stray: Vector, rule: Vector, phase: int) -> None:
    """Where `rule` allows, grow a bound by a quarter of what passes it, and let it fade by a 64th."""
    grows, fades = rule
    bound = load(cells, (plane, y, x))
    grown = bound + where(grows, (stray - bound + (phase >> 4)) >> 2, 0)
    store(cells, (plane, y, x), grown - where(fades, (bound + phase) >> 6, 0))


@kernel
def learn(cells: Stack, pixels: Stack, ages: Counts, exposure: Table, patience: int, phase: int) -> None:
    """Learn outside objects. Within untrusted ones, only restless cells widen their bounds.

    What has covered a cell for `patience` ticks is learnt too, so that nothing stays for ever.
    """
    gain, black = exposure[GAIN], exposure[BLACK]
    for y in rows(cells):
        for x in columns(cells):
            covered, in_view = load(ages, (COVERED, y, x)), load(cells, (VIEW, y, x)) > 0
            untrusted, changed = blurred(cells, TRUST, y, x) == 0, load(cells, (CHANGE, y, x))
            onset = untrusted & (changed > 0) & (load(cells, (CHANGED_BEFORE, y, x)) == 0)
            blinks = load(cells, (BLINKS, y, x))
            blinks = blinks - ((blinks + phase) >> 6) + where(onset, BLINK, 0)
            store(cells, (BLINKS, y, x), blinks)
            store(cells, (CHANGED_BEFORE, y, x), changed)
            lit = blurred(cells, SHADOW, y, x) == 0
            free = in_view & ((untrusted & lit & (blurred(cells, KEPT, y, x) == 0)) | (covered > patience))
            rule = free | (in_view & untrusted & (blinks >= RESTLESS)), free
            for channel in range(3):
                seen, expected = load(cells, (SEEN + channel, y, x)), load(cells, (EXPECTED + channel, y, x))
                _stretch(cells, ABOVE + channel, y, x, seen - expected, rule, phase)
                _stretch(cells, BELOW + channel, y, x, expected - seen, rule, phase)
                known = load(cells, (BACKGROUND + channel, y, x))
                store(
                    cells,
                    (BACKGROUND + channel, y, x),
                    where(free, _follow(known, expected, seen, phase), known),
                )
            halves = weave(free, free)
            for part in range(4):
                row, at = 2 * y + part // 2, 2 * x + part % 2 * LANES
                known, seen = load(pixels, (FINE_BACKGROUND, row, at)), load(pixels, (FINE_SEEN, row, at))
                moved = _follow(known, exposed(known, black, gain, 0), seen, phase)
                store(pixels, (FINE_BACKGROUND, row, at), where(halves[part % 2], moved, known))


@kernel
def find_ranges(cells: Stack, ranges: Stack, scratch: Stack, reach: int) -> None:
    """The highest (planes 0-2) and lowest (3-5) Y, U and V that the empty scene shows near each place."""
    last_row = ranges.shape[1] - 1
    for plane in range(6):
        channel, flip = plane % 3, 255 * (plane // 3)
        for row in range(last_row + 1):
            for x in columns(cells):
                most = load(cells, (VIEW, 0, x)) & 0
                for y in range(row * RANGE_ROWS, min((row + 1) * RANGE_ROWS, cells.shape[1])):
                    value = (load(cells, (EXPECTED + channel, y, x)) ^ flip) + (
                        load(cells, (ABOVE + plane, y, x)) >> 1
                    )
                    most = maximum(most, where(load(cells, (VIEW, y, x)) > 0, value, 0))
                store(scratch, (0, row, x), most)
        for row in range(last_row + 1):
            for x in columns(cells):
                most = load(scratch, (0, row, x))
                for at in range(x - reach, x + reach + 1):
                    most = maximum(most, load(scratch, (0, row, at)))
                store(scratch, (1, row, x), most)
        for row in range(last_row + 1):
            for x in columns(cells):
                most = load(scratch, (1, row, x))
                for near in range(
                    max(row - reach // RANGE_ROWS, 0), min(row + reach // RANGE_ROWS, last_row) + 1
                ):
                    most = maximum(most, load(scratch, (1, near, x)))
                store(ranges, (plane, row, x), most ^ flip)
