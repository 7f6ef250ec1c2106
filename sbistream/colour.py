"""Conversion between BGR and 4:2:0 planes, in whichever matrix and range a camera uses."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image, Plane
from sbistream.kernel import inlined, kernel
from sbistream.simd import (
    LANES,
    Vector,
    load,
    load_triples,
    multiply_high,
    narrow,
    pair_up,
    store,
    store_triples,
    unpair,
    weave,
    widen,
)

SPAN = 2 * LANES
"""Pixels of a row that the kernels take at once, which fill one vector of chroma."""

Weights = tuple[int, int, int]


class Colorimetry(NamedTuple):
    """The luma weights of red and blue, and whether samples span 0..255 or the studio range."""

    red: float = 0.299
    blue: float = 0.114
    full_range: bool = False


class Planes(NamedTuple):
    """A 4:2:0 picture, C-contiguous: `y` is HxW, `u` and `v` are half that, rounded up."""

    y: Plane
    u: Plane
    v: Plane
    colorimetry: Colorimetry


def _matrix(colorimetry: Colorimetry) -> NDArray[np.float64]:
    """Rows give Y, U and V from B, G and R, before the offsets."""
    red, blue, full_range = colorimetry
    luma = np.array([blue, 1 - red - blue, red])
    rows = np.array([luma, ([1, 0, 0] - luma) / (2 - 2 * blue), ([0, 0, 1] - luma) / (2 - 2 * red)])
    return rows if full_range else rows * np.array([[219], [224], [224]]) / 255


@cache
def _fixed_point(colorimetry: Colorimetry) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """The matrix in 32768ths and its inverse in 8192ths."""
    matrix = _matrix(colorimetry)
    return np.rint(matrix * 2**15).astype(np.int16), np.rint(np.linalg.inv(matrix) * 2**13).astype(np.int16)


def to_planes(image: Image, colorimetry: Colorimetry) -> Planes:
    """Each chroma sample is the mean of its four pixels."""
    height, width = image.shape[:2]
    rows, columns = _workable(height, width)
    y = np.empty((rows, columns), np.uint8)
    u, v = np.empty((2, rows // 2, columns // 2), np.uint8)
    black = 0 if colorimetry.full_range else 16
    _split(_fitted(image, rows, columns).reshape(rows, -1), _fixed_point(colorimetry)[0], black, y, u, v)
    half = (height + 1) // 2, (width + 1) // 2
    return Planes(_fitted(y, height, width), _fitted(u, *half), _fitted(v, *half), colorimetry)


def to_bgr(planes: Planes) -> Image:
    y, u, v, colorimetry = planes
    rows, columns = _workable(*y.shape)
    image = np.empty((rows, columns, 3), np.uint8)
    u, v = _fitted(u, rows // 2, columns // 2), _fitted(v, rows // 2, columns // 2)
    black = 0 if colorimetry.full_range else 16
    _join(_fitted(y, rows, columns), u, v, _fixed_point(colorimetry)[1], black, image.reshape(rows, -1))
    return _fitted(image, *y.shape)


def _workable(height: int, width: int) -> tuple[int, int]:
    """The least size that the kernels take: even, and at least `SPAN` wide."""
    return height + height % 2, max(width + width % 2, SPAN)


def _fitted(picture: Image | Plane, rows: int, columns: int) -> Image | Plane:
    """`picture` cut to a size, or extended to it with its last row and column. Contiguous and writable."""
    if picture.shape[:2] == (rows, columns) and picture.flags.carray:
        return picture
    part = picture[:rows, :columns]
    extended = cv2.copyMakeBorder(
        part, 0, rows - part.shape[0], 0, columns - part.shape[1], cv2.BORDER_REPLICATE
    )
    return np.asarray(extended, np.uint8)


@inlined
def _mix(blue: Vector, green: Vector, red: Vector, weights: Weights, offset: int) -> Vector:
    """One row of the matrix, from 128ths of a level to 64ths. 33 rounds the sum and its lost bits."""
    both = multiply_high(blue, weights[0]) + multiply_high(green, weights[1])
    return both + multiply_high(red, weights[2]) + (64 * offset + 33)


@inlined
def _even_and_odd(left: Vector, right: Vector) -> tuple[Vector, Vector]:
    """In 128ths of a level. Masks and shifts split bytes faster than widening them in order does."""
    pairs = pair_up(left, right)
    return (pairs << 7) & 0x7F80, (pairs >> 1) & 0x7F80


@inlined
def _split_span(image: Plane, y: Plane, row: int, x: int, weights: Weights, black: int) -> Vector:
    """Write the luma of 64 pixels, and return each pair's blue, green and red: the sum in 32nds."""
    left, right = load_triples(image, (row, 3 * x)), load_triples(image, (row, 3 * (x + LANES)))
    (b0, b1), (g0, g1) = _even_and_odd(left[0], right[0]), _even_and_odd(left[1], right[1])
    r0, r1 = _even_and_odd(left[2], right[2])
    even, odd = _mix(b0, g0, r0, weights, black), _mix(b1, g1, r1, weights, black)
    first, second = unpair((even >> 6) | ((odd << 2) & -256))
    store(y, (row, x), first)
    store(y, (row, x + LANES), second)
    return (b0 >> 2) + (b1 >> 2), (g0 >> 2) + (g1 >> 2), (r0 >> 2) + (r1 >> 2)


@kernel
def _split(image: Plane, m: NDArray[np.int16], black: int, y: Plane, u: Plane, v: Plane) -> None:
    """`image` is Hx3W. A row's last span overlaps the one before, so there is no remainder to handle."""
    to_y, to_u, to_v = (m[0, 0], m[0, 1], m[0, 2]), (m[1, 0], m[1, 1], m[1, 2]), (m[2, 0], m[2, 1], m[2, 2])
    for row in range(u.shape[0]):
        for start in range(0, y.shape[1], SPAN):
            x = min(start, y.shape[1] - SPAN)
            above = _split_span(image, y, 2 * row, x, to_y, black)
            below = _split_span(image, y, 2 * row + 1, x, to_y, black)
            blue, green, red = above[0] + below[0], above[1] + below[1], above[2] + below[2]
            store(u, (row, x // 2), narrow(_mix(blue, green, red, to_u, 128) >> 6))
            store(v, (row, x // 2), narrow(_mix(blue, green, red, to_v, 128) >> 6))


@kernel
def _join(y: Plane, u: Plane, v: Plane, m: NDArray[np.int16], black: int, image: Plane) -> None:
    """`image` is Hx3W. The products are in 16ths of a level; 9 rounds them and their lost bits."""
    gain, blue_u, green_u, green_v, red_v = m[0, 0], m[0, 1], m[1, 1], m[1, 2], m[2, 2]
    for row in range(u.shape[0]):
        for start in range(0, y.shape[1], SPAN):
            x = min(start, y.shape[1] - SPAN)
            cu, cv = load(u, (row, x // 2)), load(v, (row, x // 2))
            us, vs = weave(cu, cu), weave(cv, cv)
            for half in range(2):
                cu16, cv16 = (widen(us[half]) - 128) << 7, (widen(vs[half]) - 128) << 7
                blue, red = multiply_high(cu16, blue_u), multiply_high(cv16, red_v)
                green = multiply_high(cu16, green_u) + multiply_high(cv16, green_v)
                at = x + half * LANES
                for line in range(2 * row, 2 * row + 2):
                    grey = multiply_high((widen(load(y, (line, at))) - black) << 7, gain) + 9
                    b, g, r = (
                        narrow((grey + blue) >> 4),
                        narrow((grey + green) >> 4),
                        narrow((grey + red) >> 4),
                    )
                    store_triples(image, (line, 3 * at), b, g, r)
