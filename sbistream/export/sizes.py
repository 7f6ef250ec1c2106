"""Backgrounds and masks brought back from the size that was processed to the source's."""

import cv2
import numpy as np

from sbistream.arrays import Image, Mask
from sbistream.frame import Size
from sbistream.pipeline import Background, Masked


def enlarged(picture: Image | Mask, size: Size, interpolation: int = cv2.INTER_LINEAR) -> Image | Mask:
    if picture.shape[1::-1] == size:
        return picture
    return np.asarray(cv2.resize(picture, size, interpolation=interpolation), np.uint8)


def source_mask(output: Masked) -> Mask:
    return enlarged(output.mask, output.frame.source_size, cv2.INTER_NEAREST_EXACT)


def source_background(output: Background) -> Image:
    return enlarged(output.estimate.image, output.frame.source_size)
