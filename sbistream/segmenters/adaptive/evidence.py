"""How far each cell is from anything that the empty scene shows there."""

import numpy as np

from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.layout import (
    ABOVE,
    BACKGROUND,
    BELOW,
    BLACK,
    CHANGE,
    EXPECTED,
    GAIN,
    LIMIT,
    SCORE,
    SEEN,
    SHIFT_U,
    SHIFT_V,
    VIEW,
    WATCHED,
    Stack,
    Table,
    columns,
    exposed,
    next_digit,
    rows,
)
from sbistream.simd import (
    Vector,
    distance,
    load,
    maximum,
    minimum,
    multiply_high,
    narrow,
    store,
    to_bits,
    total,
    where,
    widen,
)

TOP_SCORE = 11
"""Scores are capped just under three limits, so that one glaring cell cannot make an object."""
WEAK, STRONG = 68, 112
"""Smoothed scores, where 64 is one limit: an object is made of weak cells, and holds strong ones."""

# Items of `floors`: the least luma limit, its growth with brightness in 65536ths, and the least chroma limit.
LUMA_FLOOR, LUMA_SLOPE, CHROMA_FLOOR = range(3)


def floors_for(sensitivity: float) -> Table:
    """The least differences that count. Each quarter of sensitivity changes them by a factor of 1.7."""
    scale = 3 ** (1 - 2 * sensitivity)
    return np.array([max(round(7 * scale), 3), 0.07 * scale * 2**16, max(round(5 * scale), 2)], np.int32)


@inlined
def _quarters(difference: Vector, limit: Vector) -> Vector:
    """`4 * difference // limit`, up to `TOP_SCORE`."""
    once = difference >= limit
    rest = where(once, difference - limit, difference)
    twice = rest >= limit
    whole, rest = where(once, 1, 0) + where(twice, 1, 0), where(twice, rest - limit, rest)
    halves, rest = next_digit(whole, rest, limit)
    return next_digit(halves, rest, limit)[0]


@inlined
def _compare(cells: Stack, channel: int, y: int, x: int, expected: Vector, floor: Vector) -> Vector:
    """One channel's score and limit."""
    seen = load(cells, (SEEN + channel, y, x))
    store(cells, (EXPECTED + channel, y, x), expected)
    limit = (
        where(seen > expected, load(cells, (ABOVE + channel, y, x)), load(cells, (BELOW + channel, y, x)))
        + floor
    )
    return _quarters(distance(seen, expected), limit), limit


@kernel
def score(cells: Stack, exposure: Table, floors: Table) -> None:
    """Fill EXPECTED, LIMIT and SCORE."""
    gain, black, shift_u, shift_v = exposure[GAIN], exposure[BLACK], exposure[SHIFT_U], exposure[SHIFT_V]
    luma_floor, slope, chroma_floor = floors[LUMA_FLOOR], floors[LUMA_SLOPE], floors[CHROMA_FLOOR]
    for y in rows(cells):
        for x in columns(cells):
            luma = exposed(load(cells, (BACKGROUND, y, x)), black, gain, 0)
            u = exposed(load(cells, (BACKGROUND + 1, y, x)), 128, gain, shift_u)
            v = exposed(load(cells, (BACKGROUND + 2, y, x)), 128, gain, shift_v)
            floor = narrow(multiply_high(widen(luma - black), slope)) + luma_floor
            in_luma, limit = _compare(cells, 0, y, x, luma, floor)
            in_u, in_v = (
                _compare(cells, 1, y, x, u, chroma_floor)[0],
                _compare(cells, 2, y, x, v, chroma_floor)[0],
            )
            in_chroma = maximum(in_u, in_v)
            both = minimum(maximum(in_luma, in_chroma) + (minimum(in_luma, in_chroma) >> 1), TOP_SCORE)
            store(cells, (LIMIT, y, x), limit)
            store(cells, (SCORE, y, x), where(load(cells, (VIEW, y, x)) == WATCHED, both, 0))


@inlined
def _row_sum(cells: Stack, plane: int, y: int, x: int) -> Vector:
    middle = load(cells, (plane, y, x))
    return load(cells, (plane, y, x - 1)) + middle + middle + load(cells, (plane, y, x + 1))


@inlined
def blurred(cells: Stack, plane: int, y: int, x: int) -> Vector:
    """16 times the 3x3 binomial mean of values up to 15."""
    middle = _row_sum(cells, plane, y, x)
    return _row_sum(cells, plane, y - 1, x) + middle + middle + _row_sum(cells, plane, y + 1, x)


@kernel
def smooth(cells: Stack, tiles: Table) -> tuple[int, int]:
    """Fill CHANGE, and list the vectors that have any as rows (y, x). Counts those, and the cells."""
    listed = changed = 0
    for y in rows(cells):
        for x in columns(cells):
            mean = blurred(cells, SCORE, y, x)
            weak = mean >= WEAK
            store(cells, (CHANGE, y, x), where(weak, mean, 0))
            tiles[listed, 0], tiles[listed, 1] = y, x
            listed += to_bits(weak) != 0
            changed += total(weak)
    return listed, changed
