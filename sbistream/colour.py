"""Conversion between BGR and 4:2:0 planes, in whichever matrix and range a camera uses."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image, Plane
from sbistream.kernel import kernel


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


@cache
def _matrix(colorimetry: Colorimetry) -> NDArray[np.float64]:
    """Rows give Y, U and V from B, G and R, before the offsets."""
    red, blue, full_range = colorimetry
    luma = np.array([blue, 1 - red - blue, red])
    rows = np.array([luma, ([1, 0, 0] - luma) / (2 - 2 * blue), ([0, 0, 1] - luma) / (2 - 2 * red)])
    return rows if full_range else rows * np.array([[219], [224], [224]]) / 255


def to_planes(image: Image, colorimetry: Colorimetry) -> Planes:
    height, width = image.shape[:2]
    y = np.empty((height, width), np.uint8)
    u, v = np.empty((2, (height + 1) // 2, (width + 1) // 2), np.uint8)
    _split(image, _matrix(colorimetry), 0 if colorimetry.full_range else 16, y, u, v)
    return Planes(y, u, v, colorimetry)


def to_bgr(planes: Planes) -> Image:
    y, u, v, colorimetry = planes
    image = np.empty((*y.shape, 3), np.uint8)
    _join(y, u, v, np.linalg.inv(_matrix(colorimetry)), 0 if colorimetry.full_range else 16, image)
    return image


@kernel
def _split(image: Image, m: NDArray[np.float64], black: int, y: Plane, u: Plane, v: Plane) -> None:
    for row in range(y.shape[0]):
        for x in range(y.shape[1]):
            b, g, r = image[row, x, 0], image[row, x, 1], image[row, x, 2]
            y[row, x] = m[0, 0] * b + m[0, 1] * g + m[0, 2] * r + black + 0.5
            if row % 2 == 0 and x % 2 == 0:
                u[row // 2, x // 2] = min(m[1, 0] * b + m[1, 1] * g + m[1, 2] * r + 128.5, 255)
                v[row // 2, x // 2] = min(m[2, 0] * b + m[2, 1] * g + m[2, 2] * r + 128.5, 255)


@kernel
def _join(y: Plane, u: Plane, v: Plane, m: NDArray[np.float64], black: int, image: Image) -> None:
    for row in range(y.shape[0]):
        for x in range(y.shape[1]):
            cy, cu, cv = y[row, x] - float(black), u[row // 2, x // 2] - 128.0, v[row // 2, x // 2] - 128.0
            for c in range(3):
                image[row, x, c] = min(max(m[c, 0] * cy + m[c, 1] * cu + m[c, 2] * cv + 0.5, 0), 255)
