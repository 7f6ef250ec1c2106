"""Colours as points of the HSV hexcone, (v s cos h, v s sin h, v), where SOBS measures its distances.

Coordinates are int16, for twice the SIMD lanes and half the memory of float32. Every row is padded: the
picture starts at column 1, and whole vectors can be read from one column before it to one after.
"""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.kernel import inlined, kernel
from sbistream.simd import LANES, Vector, load, multiply_high, store, where

Points = NDArray[np.int16]
Colours = tuple[Vector, Vector, Vector]

UNIT = 255 * 32
"""The hexcone's height and radius, such that twice any difference still fits in int16."""

NEAR = 64
"""A squared distance, in units of 16 levels squared, below which `remoteness` is 64 times finer."""

FAR = 64 * (NEAR + 3)
"""Above any fine remoteness: the coarse one that let it through lost under 1 on each of 3 axes."""


@cache
def _chroma_table() -> Points:
    """511x511x2: the chroma coordinates by `B - G + 255` and `R - G + 255`, on which alone they depend."""
    blue, red = np.mgrid[-255:256, -255:256].astype(np.float32) / 255
    colours = np.dstack([blue, np.zeros_like(blue), red])
    colours -= colours.min(axis=2, keepdims=True)
    hue, _, chroma = cv2.split(cv2.cvtColor(colours, cv2.COLOR_BGR2HSV))
    return np.asarray(np.rint(np.dstack(cv2.polarToCart(chroma * UNIT, hue, angleInDegrees=True))), np.int16)


def padded(width: int) -> int:
    return width + -width % LANES + 2


def to_hexcone(image: Image, points: Points) -> None:
    """Write `image` into `points`, which is H x 3 x padded width."""
    _look_up(image, _chroma_table().reshape(-1), points)


def to_bgr(points: Points, width: int) -> Image:
    a, b, value = (points[:, c, 1 : 1 + width].astype(np.float32) for c in range(3))
    chroma, hue = cv2.cartToPolar(a, b, angleInDegrees=True)
    saturation = np.minimum(chroma / np.maximum(value, 1), 1)
    colours = cv2.cvtColor(np.dstack([hue, saturation, value]), cv2.COLOR_HSV2BGR)
    return np.asarray(cv2.convertScaleAbs(colours, alpha=255 / UNIT), np.uint8)


@kernel
def _look_up(image: Image, table: Points, points: Points) -> None:
    for y in range(image.shape[0]):
        pixels, a, b, value = image[y].reshape(-1), points[y, 0, 1:], points[y, 1, 1:], points[y, 2, 1:]
        for x in range(image.shape[1]):
            blue, green, red = pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2]
            value[x] = np.int16(max(blue, green, red)) * (UNIT // 255)
        for x in range(image.shape[1]):
            blue, green, red = pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2]
            place = np.uint32(2 * (511 * (255 + blue - green) + 255 + red - green))
            a[x], b[x] = table[place], table[place + 1]


@inlined
def read(points: Points, row: int, x: int) -> Colours:
    return load(points, (row, 0, x)), load(points, (row, 1, x)), load(points, (row, 2, x))


@inlined
def write(points: Points, row: int, x: int, colours: Colours) -> None:
    store(points, (row, 0, x), colours[0])
    store(points, (row, 1, x), colours[1])
    store(points, (row, 2, x), colours[2])


@inlined
def remoteness(p: Colours, q: Colours) -> Vector:
    """Rises with the squared distance: finely up to 32 levels and coarsely beyond, so as to fit in int16."""
    a, b, v = p[0] - q[0], p[1] - q[1], p[2] - q[2]
    coarse = _square(a << 1) + _square(b << 1) + _square(v << 1)
    return where(coarse < NEAR, _square(a << 4) + _square(b << 4) + _square(v << 4), coarse + FAR)


def remoteness_at(squared_distance: float) -> int:
    """The `remoteness` of a squared distance in the hexcone of height 1."""
    coarse = squared_distance * (2 * UNIT) ** 2 / 2**16
    return int(64 * coarse if coarse < NEAR else coarse + FAR)


@inlined
def _square(words: Vector) -> Vector:
    return multiply_high(words, words)


@inlined
def towards(start: Colours, goal: Colours, share: Vector) -> Colours:
    """`start` moved `share / 2**15` of the way to `goal`."""
    return _step(start[0], goal[0], share), _step(start[1], goal[1], share), _step(start[2], goal[2], share)


@inlined
def _step(start: Vector, goal: Vector, share: Vector) -> Vector:
    way = (goal - start) << 1
    # The top bit of the product's low half rounds it. Rounding down would darken the model.
    return start + multiply_high(way, share) - (way * share >> 15)
