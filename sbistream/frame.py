"""One picture from a source, in the form it came in, with its place in time."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from sbistream.arrays import Image, Mask, Plane
from sbistream.colour import Colorimetry, Planes, to_bgr, to_planes
from sbistream.errors import InputError
from sbistream.limits import check_frame_size

Size = tuple[int, int]
"""Width, height."""


@dataclass(frozen=True, slots=True)
class Frame:
    """`picture` is the decoder's planes, or BGR for RGB input: neither is converted until someone asks."""

    picture: Planes | Image
    number: int
    time: float
    """Seconds on the source's own clock, which never goes back."""
    source_size: Size
    timestamp: float = 0.0
    """Unix time at which the frame's packet arrived."""
    pts: float | None = None
    damaged: bool = False
    """The decoder met an error since the last keyframe, so the picture may be smeared."""

    @classmethod
    def of(cls, array: np.ndarray, number: int, time: float) -> "Frame":
        """A frame from a user's BGR, BGRA or grey uint8 array. It may share the array's memory."""
        if not isinstance(array, np.ndarray):
            raise InputError(f"frame {number} is {type(array).__name__}, not an array")
        if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
            raise InputError(
                f"frame {number} is {array.dtype} {array.shape}; give HxWx3 BGR or HxW grey uint8"
            )
        height, width = array.shape[:2]
        check_frame_size(width, height)
        if array.shape[2:] != (3,):
            array = cv2.cvtColor(array, cv2.COLOR_BGRA2BGR if array.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR)
        picture = np.asarray(array if array.flags.carray else array.copy(), np.uint8)
        return cls(picture, number, time, (width, height))

    @property
    def size(self) -> Size:
        shape = self.picture.y.shape if isinstance(self.picture, Planes) else self.picture.shape
        return shape[1], shape[0]

    @property
    def nbytes(self) -> int:
        return (
            sum(p.nbytes for p in self.picture[:3])
            if isinstance(self.picture, Planes)
            else self.picture.nbytes
        )

    @property
    def colorimetry(self) -> Colorimetry:
        return self.picture.colorimetry if isinstance(self.picture, Planes) else Colorimetry()

    def bgr(self) -> Image:
        return to_bgr(self.picture) if isinstance(self.picture, Planes) else self.picture

    def planes(self) -> Planes:
        return self.picture if isinstance(self.picture, Planes) else to_planes(self.picture, self.colorimetry)

    def reduced(self, max_width: int | None) -> "Frame":
        """This frame, reduced by the smallest whole factor that brings it within `max_width`."""
        size = reduced_size(self.size, max_width)
        if size == self.size:
            return self
        if isinstance(self.picture, Planes):
            return replace(self, picture=resize_planes(self.picture, size))
        return replace(self, picture=resize(self.picture, size))


def reduced_size(size: Size, max_width: int | None) -> Size:
    factor = -(-size[0] // max_width) if max_width else 1
    return size[0] // factor, max(size[1] // factor, 1)


def resize(picture: Image | Plane, size: Size) -> Image | Plane:
    """A C-contiguous copy at `size`, averaged over the pixels that merge."""
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


def resize_planes(planes: Planes, size: Size) -> Planes:
    half = (size[0] + 1) // 2, (size[1] + 1) // 2
    return Planes(resize(planes.y, size), resize(planes.u, half), resize(planes.v, half), planes.colorimetry)


def enlarge_mask(mask: Mask, size: Size) -> Mask:
    """`mask` at `size`: itself if it is that size already."""
    if mask.shape[::-1] == size:
        return mask
    return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
