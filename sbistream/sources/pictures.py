"""A decoder's output as an upright picture at the size that is processed."""

from functools import cache

import av
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter

from sbistream.arrays import Image, Plane
from sbistream.colour import Colorimetry, Planes
from sbistream.frame import Size, reduced_size, resize, resize_planes
from sbistream.limits import check_frame_size

LUMA_WEIGHTS = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
"""Red and blue, by FFmpeg's number for BT.709, SMPTE 240M and BT.2020. Anything else is taken as BT.601."""


class PictureReader:
    """Keeps swscale's context between the frames of one stream."""

    def __init__(self, max_width: int | None) -> None:
        self._max_width = max_width
        self._reformatter = VideoReformatter()

    def read(self, decoded: av.VideoFrame) -> tuple[Planes | Image, Size]:
        """The picture, in memory of its own, and the size of the source."""
        check_frame_size(decoded.width, decoded.height)
        turns = round(decoded.rotation / 90) % 4
        source_size = (decoded.height, decoded.width) if turns % 2 else (decoded.width, decoded.height)
        size = reduced_size(source_size, self._max_width)
        form = decoded.format.name
        colorimetry = _colorimetry(form, decoded.colorspace, decoded.color_range)
        if colorimetry is None:
            bgr = self._reformatter.reformat(decoded, format="bgr24", threads=1).to_ndarray()
            return resize(np.rot90(np.asarray(bgr, np.uint8), turns), size), source_size
        if form not in ("yuv420p", "yuvj420p"):
            span = ColorRange.JPEG if colorimetry.full_range else ColorRange.MPEG
            decoded = self._reformatter.reformat(
                decoded, format="yuv420p", src_color_range=span, dst_color_range=span, threads=1
            )
        y, u, v = (np.rot90(_view(plane), turns) if turns else _view(plane) for plane in decoded.planes)
        return resize_planes(Planes(y, u, v, colorimetry), size), source_size


@cache
def _colorimetry(name: str, colorspace: int, color_range: int) -> Colorimetry | None:
    """None for a pixel format that is not YUV."""
    form = av.VideoFormat(name)
    if form.is_rgb or form.has_palette or len(form.components) < 3:
        return None
    full_range = color_range == ColorRange.JPEG or name.startswith("yuvj")
    return Colorimetry(*LUMA_WEIGHTS.get(colorspace, Colorimetry()[:2]), full_range)


def _view(plane: av.video.plane.VideoPlane) -> Plane:
    """The decoder's own padded memory, which it goes on using as a reference: read, never write."""
    memory = memoryview(plane)
    return np.ndarray((plane.height, plane.width), np.uint8, memory, strides=(plane.line_size, 1))
