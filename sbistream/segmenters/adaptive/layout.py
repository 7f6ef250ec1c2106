"""How the model lies in memory, and the small vector steps that its kernels share.

A cell is 2x2 pixels: one chroma sample and the mean of four luma samples. `cells` is a stack of byte planes
with one value per cell, and `pixels` a stack at twice the size. Both have a margin of zeros, and rows of
whole vectors, so kernels read neighbours with no special case at a border.
"""

import numpy as np
from numpy.typing import NDArray

from sbistream.kernel import inlined
from sbistream.simd import (
    LANES,
    Vector,
    from_bits,
    multiply_high,
    narrow,
    where,
    widen,
)

Stack = NDArray[np.uint8]
Counts = NDArray[np.int16]
Table = NDArray[np.int32]

TOP, LEFT = 4, 16
"""The margins, in cells."""

TICK = 0.2
"""Seconds between the steps in which the model learns, whatever the frame rate."""

# Planes of `cells`. Each of the first five names starts three: Y, U and V.
BACKGROUND = 0
ABOVE = 3  # how far the empty scene strays above its background
BELOW = 6  # and below it
SEEN = 9  # the frame, moved to where the background is
EXPECTED = 12  # the background at the frame's exposure
VIEW = 15  # 0 outside the frame, IGNORED or WATCHED
LIMIT = 16  # the luma difference that counts as a change
SCORE = 17  # difference over limit, in quarters
CHANGE = 18  # the score smoothed, where it is high enough; otherwise 0
SHADE = 19  # luma over expected luma in 32nds, where only the light seems to have dropped; otherwise 0
SHADOW = 20
SPARE = 21
SOLID = 22  # changed, and no shadow
KEPT = 23  # in an object
TRUST = 24  # ticks for which an object here is still taken to be real
BLINKS = 25  # how often this cell has changed of late, outside trusted objects
CHANGED_BEFORE = 26
ANCHOR = 27  # the luma at which this cell came to rest
CALM = 28  # ticks for which it has been changed and steady
ASTRAY = 29  # ticks for which it has been off its anchor
SETTLED = 30  # changed for a second or more
ANNOUNCED = 31  # in an object that has been reported as left
CHOSEN = 32  # to be copied into the background
FREE = 33  # being learnt
LAST = 34  # the luma at the last tick
CELL_PLANES = 35

IGNORED, WATCHED = 1, 255

# Planes of `pixels`.
FINE_BACKGROUND, FINE_SEEN, DRAFT, MASK = range(4)

# Planes of `ages`.
COVERED = 0  # ticks for which this cell has been changed
RESTED = 1  # time for which it has been changed and at rest, passers-by aside
OLDEST = 30_000

# The first columns of any table of components.
AREA, X0, Y0, X1, Y1 = range(5)

# Items of `exposure`.
GAIN, SHIFT_U, SHIFT_V, BLACK = range(4)
UNIT_GAIN = 1024


def new_cells(height: int, width: int) -> Stack:
    """For a picture of `height` by `width` cells.

    An odd number of rows keeps the planes from falling on the same sets of the CPU's cache.
    """
    return np.zeros((CELL_PLANES, (height | 1) + 2 * TOP, -(-width // LANES) * LANES + 2 * LEFT), np.uint8)


@inlined
def rows(cells: Stack) -> range:
    return range(TOP, cells.shape[1] - TOP)


@inlined
def columns(cells: Stack) -> range:
    """Where each vector of a row starts."""
    return range(LEFT, cells.shape[2] - LEFT, LANES)


@inlined
def stretch(cells: Stack, first: int, end: int) -> tuple[int, Vector]:
    """Where to load the next vector of a run, clear of the row's end, and which lanes are in the run."""
    x = min(first, cells.shape[2] - LANES - 1)
    return x, from_bits(np.uint32((1 << min(end - x, LANES)) - (1 << (first - x))))


@inlined
def enclose(table: Table, label: int, y: int, start: int, end: int) -> None:
    """Add a run to its component's area and box. Runs come in raster order."""
    if table[label, AREA] == 0:
        table[label, X0], table[label, Y0] = start, y
    table[label, AREA] += end - start
    table[label, X0], table[label, X1] = min(table[label, X0], start), max(table[label, X1], end)
    table[label, Y1] = y + 1


@inlined
def paint(cells: Stack, plane: int, y: int, start: int, end: int, value: int) -> None:
    for x in range(start, end):
        cells[plane, y, np.uint32(x)] = value


@inlined
def exposed(values: Vector, zero: int, gain: int, shift: int) -> Vector:
    """Bytes scaled about `zero` by `gain`, in 1024ths, and then shifted."""
    return narrow(((multiply_high((widen(values) - zero) << 7, gain) + 1) >> 1) + (zero + shift))


@inlined
def next_digit(quotient: Vector, rest: Vector, divisor: Vector) -> tuple[Vector, Vector]:
    """One binary digit of a long division on bytes, for which no SIMD instruction exists."""
    lacking = divisor - rest
    fits = rest >= lacking
    return quotient + quotient + where(fits, 1, 0), where(fits, rest - lacking, rest + rest)
