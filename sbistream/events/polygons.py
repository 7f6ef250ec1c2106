"""Users' polygons as pixels."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from sbistream.arrays import Mask
from sbistream.frame import Size


def rasterize(polygons: Iterable[Sequence[tuple[float, float]]], size: Size) -> Mask:
    """255 inside any of `polygons`, whose corners are shares of the frame."""
    width, height = size
    mask = np.zeros((height, width), np.uint8)
    for polygon in polygons:  # one at a time: where polygons of one call overlap, OpenCV leaves a hole
        cv2.fillPoly(mask, [np.rint(np.array(polygon) * (width - 1, height - 1)).astype(np.int32)], 255)
    return mask
