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
    FREE,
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
from sbistream.segmenters.adaptive.surroundings import novel, windy
from sbistream.simd import LANES, Vector, load, minimum, store, weave, where

BLINK = 16
"""What one change adds to BLINKS, which fades by a 64th a tick."""
RESTLESS = 36
"""BLINKS of a cell that changes every five seconds."""
CREEP = 2
"""Most levels by which a bound grows in a tick, unless it is windy: faint passers-by must not raise it."""


def dither(tick: int) -> int:
    """0..63, evenly spread over any run of ticks. Added before a shift, it lets bytes take steps under 1."""
    return int(f"{tick % 64:06b}"[::-1], 2)


@inlined
def _follow(known: Vector, expected: Vector, seen: Vector, phase: int) -> Vector:
    """A sixteenth of the way to what is seen, by two levels at most."""
    up, down = minimum(seen - expected, 32) + (phase >> 2), minimum(expected - seen, 32) + (phase >> 2)
    return known + (up >> 4) - (down >> 4)


@inlined
def _adjust(bound: Vector, stray: Vector, most: Vector, fades: Vector, phase: int) -> Vector:
    """A bound grows by a quarter of what passes it, up to `most`, and fades by a 64th."""
    grown = bound + minimum((stray - bound + (phase >> 4)) >> 2, most)
    return grown - where(fades, (bound + phase) >> 6, 0)


@inlined
def _count_blinks(cells: Stack, y: int, x: int, untrusted: Vector, phase: int) -> Vector:
    changed, blinks = load(cells, (CHANGE, y, x)), load(cells, (BLINKS, y, x))
    onset = untrusted & (changed > 0) & (load(cells, (CHANGED_BEFORE, y, x)) == 0)
    blinks = blinks - ((blinks + phase) >> 6) + where(onset, BLINK, 0)
    store(cells, (BLINKS, y, x), blinks)
    store(cells, (CHANGED_BEFORE, y, x), changed)
    return blinks


@kernel
def learn_cells(cells: Stack, nearby: Stack, ages: Counts, patience: int, phase: int) -> None:
    """Learn outside objects and shadows, and mark there in FREE. Restless cells of untrusted objects widen
    their bounds too.

    What has covered a cell for `patience` ticks counts as no object, so that nothing stays for ever.
    """
    for y in rows(cells):
        for x in columns(cells):
            in_view, untrusted = load(cells, (VIEW, y, x)) > 0, blurred(cells, TRUST, y, x) == 0
            restless = untrusted & (_count_blinks(cells, y, x, untrusted, phase) >= RESTLESS)
            clear = untrusted & (blurred(cells, SHADOW, y, x) + blurred(cells, KEPT, y, x) == 0)
            stale = load(ages, (COVERED, y, x)) > patience
            free = in_view & (clear | stale)
            strange = (load(cells, (CHANGE, y, x)) > 0) & novel(cells, nearby, y, x)
            most = where(windy(nearby, y, x) | stale, 255, where(strange, 0, CREEP))
            most = where(free | (in_view & restless), most, 0)
            store(cells, (FREE, y, x), where(free, 1, 0))
            for channel in range(3):
                seen, expected = load(cells, (SEEN + channel, y, x)), load(cells, (EXPECTED + channel, y, x))
                above, below = (ABOVE + channel, y, x), (BELOW + channel, y, x)
                store(cells, above, _adjust(load(cells, above), seen - expected, most, free, phase))
                store(cells, below, _adjust(load(cells, below), expected - seen, most, free, phase))
                known = load(cells, (BACKGROUND + channel, y, x))
                store(
                    cells,
                    (BACKGROUND + channel, y, x),
                    where(free, _follow(known, expected, seen, phase), known),
                )


@kernel
def learn_pixels(cells: Stack, pixels: Stack, exposure: Table, phase: int) -> None:
    """Follow the frame's luma at full size, in FREE cells."""
    gain, black = exposure[GAIN], exposure[BLACK]
    for y in rows(cells):
        for x in columns(cells):
            free = load(cells, (FREE, y, x))
            halves = weave(free, free)
            for part in range(4):
                row, at = 2 * y + part // 2, 2 * x + part % 2 * LANES
                known, seen = load(pixels, (FINE_BACKGROUND, row, at)), load(pixels, (FINE_SEEN, row, at))
                moved = _follow(known, exposed(known, black, gain, 0), seen, phase)
                store(pixels, (FINE_BACKGROUND, row, at), where(halves[part % 2] > 0, moved, known))
