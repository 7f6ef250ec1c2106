"""Finds how far a shaking camera has moved, and moves the frame back onto the background."""

import cv2
import numpy as np

from sbistream.arrays import Plane
from sbistream.colour import Planes
from sbistream.kernel import inlined, kernel
from sbistream.segmenters.adaptive.layout import LEFT, TOP, Stack, columns, rows
from sbistream.simd import LANES, Vector, average, load, minimum, store, total, unweave

Point = tuple[int, int]
"""x, y."""
Box = tuple[int, int, int, int]
"""x, y, width, height."""

PROBE_ROWS, PROBE_COLUMNS = 20, 8
CAP = 12
"""Most levels that one gradient counts for, so that no bright object outvotes the scene."""
REACH = 6
"""The search covers this fraction of the shorter side, in each direction."""
SMALLEST = 2 * LANES
"""Pixels on the shorter side below which there is too little to align by."""


@inlined
def _vote(a0: Vector, a1: Vector, b0: Vector, b1: Vector) -> tuple[Vector, Vector]:
    """How much two gradients agree, and how much they oppose each other."""
    a_up, a_down, b_up, b_down = minimum(a1 - a0, CAP), minimum(a0 - a1, CAP), b1 - b0, b0 - b1
    return minimum(a_up, b_up) | minimum(a_down, b_down), minimum(a_up, b_down) | minimum(a_down, b_up)


@kernel
def _agreement(luma: Plane, known: Plane, size: Point, at: Point, gap: int) -> int:
    """How well gradients over `gap` pixels agree, if the background's corner lies `at` (x, y) in `luma`.

    Unrelated pictures give about 0, and a change of light makes little difference.
    """
    (width, height), (dx, dy) = size, at
    left, right = max(-dx, 0), min(width, luma.shape[1] - dx) - gap - LANES
    top, bottom = max(-dy, 0), min(height, luma.shape[0] - dy) - gap - 1
    score = 0
    for column in range(PROBE_COLUMNS):
        x = min(max(column * (width - LANES) // (PROBE_COLUMNS - 1), left), right)
        for row in range(PROBE_ROWS):
            y = min(max((4 * row + (column & 3)) * height // (4 * PROBE_ROWS), top), bottom)
            ky, kx = y + 2 * TOP, x + 2 * LEFT
            a, b = load(known, (ky, kx)), load(luma, (y + dy, x + dx))
            pro_x, con_x = _vote(a, load(known, (ky, kx + gap)), b, load(luma, (y + dy, x + dx + gap)))
            pro_y, con_y = _vote(a, load(known, (ky + gap, kx)), b, load(luma, (y + dy + gap, x + dx)))
            score += total(pro_x + pro_y + 2 * CAP - (con_x + con_y)) - 2 * CAP * LANES
    return score


@kernel
def _climb(luma: Plane, known: Plane, start: Point, step: int, radius: int) -> tuple[int, int, int]:
    """The best shift within `radius` steps of `start`, and its agreement."""
    size = luma.shape[1], luma.shape[0]
    reach, gap = min(size) // REACH, max(step, 2)
    best_x, best_y = start
    best = _agreement(luma, known, size, start, gap)
    for dy in range(start[1] - radius * step, start[1] + radius * step + 1, step):
        for dx in range(start[0] - radius * step, start[0] + radius * step + 1, step):
            if max(abs(dx), abs(dy)) <= reach and (dx, dy) != start:
                score = _agreement(luma, known, size, (dx, dy), gap)
                if score > best:
                    best_x, best_y, best = dx, dy, score
    return best_x, best_y, best


class Aligner:
    """Follows the shift of the frame against the background."""

    def __init__(self) -> None:
        self.shift = 0, 0
        self._perfect = 0

    def study(self, known: Plane, size: Point) -> None:
        """Note how well the background agrees with itself."""
        if min(size) >= SMALLEST:
            self._perfect = _agreement(known, known, size, (2 * LEFT, 2 * TOP), 2)

    def locate(self, luma: Plane, known: Plane) -> Point:
        """Where the background's corner lies in the frame, as (x, y)."""
        if not self._perfect:
            return 0, 0
        x, y, score = _climb(luma, known, (0, 0), 1, 1)
        if (x, y) == (0, 0) and score > (0.25 if self.shift == (0, 0) else 0.6) * self._perfect:
            self.shift = 0, 0
            return self.shift
        step = max(min(luma.shape) // (REACH * 5 // 2), 1)
        far_x, far_y, _ = _climb(luma, known, (0, 0), step, 2)
        for start in dict.fromkeys([(far_x, far_y), (x, y)]):
            found = self._descend(luma, known, start, step if start == (far_x, far_y) else 2)
            if found[2] > score:
                x, y, score = found
        unmoved = _climb(luma, known, (0, 0), 1, 0)[2]
        margin = 1.15 if self.shift == (0, 0) else 1.03
        self.shift = (x, y) if score > max(margin * unmoved, 0.15 * self._perfect) else (0, 0)
        return self.shift

    @staticmethod
    def _descend(luma: Plane, known: Plane, start: Point, step: int) -> tuple[int, int, int]:
        x, y, score = *start, 0
        while step > 1:
            step = (step + 1) // 2
            x, y, score = _climb(luma, known, (x, y), step, 1)
        return x, y, score


@kernel
def move(source: Plane, read: Box, target: Plane, write: Box, shift: Point) -> None:
    """Fill one box from another, read `shift` further on. Past the source's border, that border repeats."""
    (left, top, width, height), (dx, dy) = read, shift
    start, end = max(-dx, 0), min(width - dx, write[2])
    if end - start < LANES:
        start = end = 0
    for y in range(write[3]):
        to, row = write[1] + y, top + min(max(y + dy, 0), height - 1)
        for first in range(start, end, LANES):
            x = min(first, end - LANES)
            store(target, (to, write[0] + x), load(source, (row, left + x + dx)))
        for x in range(start):
            target[to, write[0] + x] = source[row, left]
        for x in range(end, write[2]):
            target[to, write[0] + x] = source[row, left + min(max(x + dx, 0), width - 1)]


@inlined
def _halve(pixels: Stack, fine: int, cells: Stack, plane: int) -> None:
    """Average each 2x2 pixels of one plane into a cell."""
    for y in rows(cells):
        for x in columns(cells):
            left = average(load(pixels, (fine, 2 * y, 2 * x)), load(pixels, (fine, 2 * y + 1, 2 * x)))
            right = average(
                load(pixels, (fine, 2 * y, 2 * x + LANES)), load(pixels, (fine, 2 * y + 1, 2 * x + LANES))
            )
            even, odd = unweave(left, right)
            store(cells, (plane, y, x), average(even, odd))


@kernel
def put(
    y: Plane, u: Plane, v: Plane, shift: Point, pixels: Stack, fine: int, cells: Stack, plane: int
) -> None:
    """Write a picture, read `shift` further on, to one plane of `pixels` and three of `cells`."""
    (height, width), half = u.shape, (shift[0] // 2, shift[1] // 2)
    move(y, (0, 0, y.shape[1], y.shape[0]), pixels[fine], (2 * LEFT, 2 * TOP, 2 * width, 2 * height), shift)
    move(u, (0, 0, width, height), cells[plane + 1], (LEFT, TOP, width, height), half)
    move(v, (0, 0, width, height), cells[plane + 2], (LEFT, TOP, width, height), half)
    _halve(pixels, fine, cells, plane)


def moved(picture: Planes, shift: Point, filler: Planes) -> Planes:
    """`picture` moved by `shift`, with `filler` showing where that leaves a gap."""
    planes = []
    for plane, behind, scale in zip(picture[:3], filler[:3], (1, 2, 2), strict=True):
        matrix = np.array([[1, 0, shift[0] / scale], [0, 1, shift[1] / scale]])
        planes.append(behind.copy())
        cv2.warpAffine(plane, matrix, plane.shape[::-1], planes[-1], borderMode=cv2.BORDER_TRANSPARENT)
    return Planes(planes[0], planes[1], planes[2], picture.colorimetry)
