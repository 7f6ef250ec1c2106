"""The L∞ medoid: the colour whose distances to all the others have the least sum, its cost.

The cost is convex in the colour, so its tangent plane at one colour bounds it from below at all the others.
Each plane rules out a good part of those that are left, which makes the search exact and about linear in the
number of frames, where trying every colour is quadratic.
"""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.median.tiles import TILE, Bytes, empty_tile, fill_tile
from sbistream.kernel import inlined, kernel
from sbistream.simd import (
    LANES,
    Vector,
    distance,
    from_bits,
    load,
    maximum,
    multiply_high,
    store,
    to_bits,
    total,
    weave,
    where,
    widen,
)

Flags = NDArray[np.uint32]
"""One bit for each frame."""
Triple = tuple[int, int, int]


@kernel
def medoids(values: Bytes, result: Bytes) -> None:
    """Of each three columns of `values`. Of equally good colours the earliest wins."""
    tile = empty_tile(len(values))
    histories = np.empty((3 * LANES, tile.shape[1]), np.uint8)
    squares = np.empty((2, LANES, LANES), np.uint8)
    real, rivals = np.empty(tile.shape[1] // LANES, np.uint32), np.empty(tile.shape[1] // LANES, np.uint32)
    for word in range(len(real)):
        real[word] = (1 << min(len(values) - word * LANES, LANES)) - 1
    for start in range(0, values.shape[1], TILE):
        for column in range(0, fill_tile(values, start, tile), 3):
            row = column % (3 * LANES)
            for part in range(3 if row == 0 else 0):
                _transpose(tile[column // LANES + part], squares, histories[part * LANES :])
            frame = _medoid(histories[row : row + 3], real, rivals)
            for channel in range(3):
                result[start + column + channel] = histories[row + channel, frame]


@kernel
def _transpose(part: Bytes, squares: Bytes, histories: Bytes) -> None:
    """Weaving the upper half of a square's rows with the lower half five times transposes 32 x 32."""
    for first in range(0, len(part), LANES):
        for row in range(LANES):
            store(squares, (0, row, 0), load(part, (first + row, 0)))
        for turn in range(5):
            for row in range(LANES // 2):
                woven = weave(
                    load(squares, (turn % 2, row, 0)), load(squares, (turn % 2, row + LANES // 2, 0))
                )
                store(squares, (1 - turn % 2, 2 * row, 0), woven[0])
                store(squares, (1 - turn % 2, 2 * row + 1, 0), woven[1])
        for row in range(LANES):
            store(histories, (row, first), load(squares, (1, row, 0)))


@kernel
def _medoid(colours: Bytes, real: Flags, rivals: Flags) -> int:
    """The medoid's frame, from 3 x frames. `rivals` is scratch: the frames that could still be it."""
    for word in range(len(real)):
        rivals[word] = real[word]
    best, least, word = 0, 1 << 40, len(real) // 2
    while word >= 0:
        frame = word * LANES + _lowest(rivals[word])
        colour = colours[0, frame], colours[1, frame], colours[2, frame]
        cost, slopes, first = _tangent(colours, real, colour, rivals)
        if cost < least or (cost == least and first < best):
            best, least = first, cost
        word = _rule_out(colours, colour, slopes, least - cost, rivals)
    return best


@inlined
def _lowest(bits: int) -> int:
    return int(total(from_bits(np.uint32(~bits & (bits - 1)))))


@inlined
def _tangent(colours: Bytes, real: Flags, colour: Triple, rivals: Flags) -> tuple[int, Triple, int]:
    """The cost of `colour`, its slope by channel, and its first frame. Its frames cease to be rivals."""
    zero = load(colours, (0, 0)) & 0
    b, g, r = zero | colour[0], zero | colour[1], zero | colour[2]
    cost = blue = green = red = first = 0
    for word in range(len(real) - 1, -1, -1):
        at = np.uint64(word * LANES)
        bs, gs, rs = load(colours, (0, at)), load(colours, (1, at)), load(colours, (2, at))
        db, dg, dr = distance(b, bs), distance(g, gs), distance(r, rs)
        gap = where(from_bits(real[word]), maximum(db, maximum(dg, dr)), 0)
        cost += total(gap)
        same = to_bits(gap == 0)
        by_blue = to_bits(db == gap) & ~same
        by_green = to_bits(dg == gap) & ~(same | by_blue)
        blue += _slope(by_blue, b, bs)
        green += _slope(by_green, g, gs)
        red += _slope(~(same | by_blue | by_green), r, rs)
        rivals[word] &= ~same
        first = word * LANES + _lowest(same) if same & real[word] else first
    return cost, (blue, green, red), first


@inlined
def _slope(lanes: int, value: Vector, others: Vector) -> int:
    """Among `lanes`, how many more of `others` lie below `value` than above."""
    above = np.uint32(lanes & to_bits(others >= value))
    return int(total(from_bits(np.uint32(lanes))) - 2 * total(from_bits(above)))


@inlined
def _rule_out(colours: Bytes, colour: Triple, slopes: Triple, margin: int, rivals: Flags) -> int:
    """Drop the rivals where the plane rises by over `margin`. Returns the word with most left, or -1.

    The slopes are scaled to fill 16 bits. The products round down, so no rival goes that should stay.
    """
    scale = 32767 // max(abs(slopes[0]) + abs(slopes[1]) + abs(slopes[2]), 1)
    limit = max(margin * scale >> 9, -32768)
    fullest, most = -1, 0
    for word in range(len(rivals)):
        at = np.uint64(word * LANES)
        rise = multiply_high((widen(load(colours, (0, at))) - colour[0]) << 7, slopes[0] * scale)
        rise = rise + multiply_high((widen(load(colours, (1, at))) - colour[1]) << 7, slopes[1] * scale)
        rise = rise + multiply_high((widen(load(colours, (2, at))) - colour[2]) << 7, slopes[2] * scale)
        rivals[word] &= ~to_bits(rise > limit)
        left = total(from_bits(rivals[word]))
        fullest, most = (word, left) if left > most else (fullest, most)
    return fullest
