"""What the empty scene shows near each place, which tells an object from scenery that has only moved."""

import cv2

from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.layout import ABOVE, BLINKS, EXPECTED, LEFT, SEEN, VIEW, Stack, columns
from sbistream.simd import Vector, load, maximum, store, where

GROUP = 4
"""Rows of cells that share a row of `nearby`."""

# Planes of `nearby`. The first two names start three: Y, U and V.
HIGHEST, LOWEST, UNREST, TALL, WIDE = 0, 3, 6, 7, 8
NEARBY_PLANES = 9

WINDY = 12
"""The mean of BLINKS over a stretch of leaves or water. One lane of far traffic is too narrow to reach it."""
MARGINS, WINDY_MARGINS = (7, 4), (19, 8)
"""Levels of luma and chroma by which a colour must lie outside the nearby ones to be new to a place."""


def reach_for(width: int, height: int) -> int:
    """Cells by which a twig may move, in a picture of this many cells."""
    return min(max(round(max(width, height) / 40), GROUP), LEFT)


@inlined
def windy(nearby: Stack, y: int, x: int) -> Vector:
    return load(nearby, (UNREST, y // GROUP, x)) >= WINDY


@inlined
def _excess(cells: Stack, nearby: Stack, channel: int, y: int, x: int) -> Vector:
    seen, row = load(cells, (SEEN + channel, y, x)), y // GROUP
    return maximum(
        seen - load(nearby, (HIGHEST + channel, row, x)), load(nearby, (LOWEST + channel, row, x)) - seen
    )


@inlined
def novel(cells: Stack, nearby: Stack, y: int, x: int) -> Vector:
    """The lanes whose colour is new to their place."""
    wind = windy(nearby, y, x)
    tint = maximum(_excess(cells, nearby, 1, y, x), _excess(cells, nearby, 2, y, x))
    in_luma = _excess(cells, nearby, 0, y, x) > where(wind, WINDY_MARGINS[0], MARGINS[0])
    return in_luma | (tint > where(wind, WINDY_MARGINS[1], MARGINS[1]))


@kernel
def _find_extremes(cells: Stack, nearby: Stack, plane: int, reach: int) -> None:
    """One plane of HIGHEST or LOWEST. Flipping the bits turns a minimum into a maximum."""
    channel, flip, last = plane % 3, 255 * (plane // 3), nearby.shape[1] - 1
    for row in range(last + 1):
        for x in columns(cells):
            most = load(cells, (VIEW, 0, x)) & 0
            for y in range(row * GROUP, min((row + 1) * GROUP, cells.shape[1])):
                value = (load(cells, (EXPECTED + channel, y, x)) ^ flip) + (
                    load(cells, (ABOVE + plane, y, x)) >> 1
                )
                most = maximum(most, where(load(cells, (VIEW, y, x)) > 0, value, 0))
            store(nearby, (TALL, row, x), most)
    for row in range(last + 1):
        for x in columns(cells):
            most = load(nearby, (TALL, row, x))
            for at in range(x - reach, x + reach + 1):
                most = maximum(most, load(nearby, (TALL, row, at)))
            store(nearby, (WIDE, row, x), most)
    for row in range(last + 1):
        for x in columns(cells):
            most = load(nearby, (WIDE, row, x))
            for near in range(max(row - reach // GROUP, 0), min(row + reach // GROUP, last) + 1):
                most = maximum(most, load(nearby, (WIDE, near, x)))
            store(nearby, (plane, row, x), most ^ flip)


def survey(cells: Stack, nearby: Stack, reach: int) -> None:
    """Fill `nearby`."""
    for plane in range(UNREST):
        _find_extremes(cells, nearby, plane, reach)
    cv2.blur(cv2.resize(cells[BLINKS], nearby.shape[:0:-1]), (GROUP * reach | 1, reach | 1), nearby[UNREST])
