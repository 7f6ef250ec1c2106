"""A window's luminance as the solver sees it, and the way back to its pictures and frame numbers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Plane
from sbistream.frame import Size, enlarge_mask, resize
from sbistream.initializers.nrpca.options import NrpcaOptions
from sbistream.initializers.nrpca.problem import Flags, Levels


def luminance(bgr: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Full-range BT.601 luma of a picture or a stack of them. Grey input keeps its levels."""
    grey = cv2.cvtColor(bgr.reshape(len(bgr), -1, 3), cv2.COLOR_BGR2GRAY)
    return np.asarray(grey, np.uint8).reshape(bgr.shape[:-1])


@dataclass(frozen=True)
class Window:
    grey: NDArray[np.uint8]
    """TxHxW, C-contiguous."""
    size: Size
    """Of the pictures that came in, which `grey` is smaller than if they were reduced."""
    numbers: Sequence[int]
    stride: int = 1
    """One frame in this many was kept."""

    @classmethod
    def of(cls, grey: NDArray[np.uint8]) -> "Window":
        return cls(grey, (grey.shape[2], grey.shape[1]), range(len(grey)))

    @property
    def levels(self) -> Levels:
        return self.grey.reshape(len(self.grey), -1)

    def squared(self, options: NrpcaOptions) -> "Window":
        """Reduced to about as many pixels as frames (the paper's Remark 1), unless X is to be repeated."""
        frames, *sides = self.grey.shape
        factor = math.sqrt(frames / math.prod(sides))
        if options.square == "repeat" or factor >= 1:
            return self
        height, width = (max(round(factor * side), 1) for side in sides)
        return replace(self, grey=np.stack([resize(each, (width, height)) for each in self.grey]))

    def position(self, pixel: int) -> tuple[int, int]:
        """The x and y, in the pictures that came in, of a column of `levels`."""
        _, height, width = self.grey.shape
        y, x = divmod(pixel, width)
        return int((x + 0.5) * self.size[0] / width), int((y + 0.5) * self.size[1] / height)

    def picture(self, per_pixel: NDArray[np.uint8]) -> Plane:
        """A value for each column of `levels`, laid out at the size of the pictures that came in."""
        return enlarge_mask(per_pixel.reshape(self.grey.shape[1:]), self.size)

    def flags(self, mask: Plane) -> Flags:
        """Which columns of `levels` lie where `mask` is not zero."""
        return np.asarray(enlarge_mask(mask, (self.grey.shape[2], self.grey.shape[1])).ravel() > 0)
