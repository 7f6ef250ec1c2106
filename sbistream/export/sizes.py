"""Backgrounds and masks brought back from the size that was processed to the source's."""

import cv2
import numpy as np

from sbistream.arrays import Image, Mask
from sbistream.frame import Size
from sbistream.pipeline import Background, Masked


def enlarged(image: Image, size: Size) -> Image:
    if image.shape[1::-1] == size:
        return image
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR), np.uint8)


def source_mask(output: Masked) -> Mask:
    """Each source pixel takes the nearest processed one."""
    mask, (width, height) = output.mask, output.frame.source_size
    if mask.shape == (height, width):
        return mask
    # OpenCV would work out each repeated row again, where a copy does.
    wide = cv2.resize(mask, (width, len(mask)), interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(wide[(2 * np.arange(height) + 1) * len(mask) // (2 * height)], np.uint8)


def source_background(output: Background) -> Image:
    return enlarged(output.estimate.image, output.frame.source_size)
