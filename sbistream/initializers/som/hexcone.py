"""Colours as points of the HSV hexcone, (v s cos h, v s sin h, v), where SOBS measures its distances."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.kernel import kernel

Points = NDArray[np.float32]

AXIS = np.float32(1)
"""Added to both chroma coordinates, so that weights which approach grey never become slow denormals."""

HIGHEST = 2.01
"""No coordinate is above this, rounding included."""


@cache
def _chroma_table() -> Points:
    """511x511x2: the chroma coordinates by `B - G + 255` and `R - G + 255`, on which alone they depend."""
    blue, red = np.mgrid[-255:256, -255:256].astype(np.float32) / 255
    colours = np.dstack([blue, np.zeros_like(blue), red])
    colours -= colours.min(axis=2, keepdims=True)
    hue, _, chroma = cv2.split(cv2.cvtColor(colours, cv2.COLOR_BGR2HSV))
    return np.dstack(cv2.polarToCart(chroma, hue, angleInDegrees=True)).astype(np.float32) + AXIS


def to_hexcone(image: Image) -> Points:
    """`image` as Hx3xW points."""
    points = np.empty((image.shape[0], 3, image.shape[1]), np.float32)
    _look_up(image, _chroma_table(), points)
    return points


def to_bgr(points: Points) -> Image:
    """The picture of Hx3xW `points`."""
    chroma, hue = cv2.cartToPolar(points[:, 0] - AXIS, points[:, 1] - AXIS, angleInDegrees=True)
    value = np.maximum(points[:, 2], 1e-6)
    colours = cv2.cvtColor(np.dstack([hue, np.minimum(chroma / value, 1), value]), cv2.COLOR_HSV2BGR)
    return np.asarray(cv2.convertScaleAbs(colours, alpha=255), np.uint8)


@kernel
def _look_up(image: Image, table: Points, points: Points) -> None:
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            blue, green, red = image[y, x, 0], image[y, x, 1], image[y, x, 2]
            row, column = np.uint32(255 + blue - green), np.uint32(255 + red - green)
            points[y, 0, x] = table[row, column, 0]
            points[y, 1, x] = table[row, column, 1]
            points[y, 2, x] = np.float32(max(blue, green, red)) * np.float32(1 / 255)
