"""A replay as H.264, with masks, regions and zones laid over the frames."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from sbistream.arrays import Image
from sbistream.errors import Failure, InputError
from sbistream.events.regions import find_regions
from sbistream.export.staging import staged
from sbistream.pipeline import Masked, Output
from sbistream.settings import Settings

SUFFIXES = (".mp4", ".mkv", ".mov")
"""Containers that hold H.264 at a variable frame rate."""
TIME_BASE = Fraction(1, 90000)
BT601 = 6
"""FFmpeg's number for the matrix that swscale converts with. Players assume another for large pictures."""
MASK_TINT = np.array([[0.5, 0, 0, 0], [0, 0.5, 0, 0], [0, 0, 0.5, 127]])
"""Halfway to red."""
REGION_COLOUR, ZONE_COLOUR, TEXT_COLOUR = (0, 255, 0), (255, 200, 0), (0, 255, 255)


@contextmanager
def writing_video(path: Path, settings: Settings) -> Iterator[Callable[[Output], None]]:
    """Yield a function that takes each output. The file appears once it is complete."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a video's name must end in one of {', '.join(SUFFIXES)}")
    try:
        with staged(path.parent) as stage, av.open(str((stage / path.name).absolute()), "w") as container:
            encoder = _Encoder(container, settings)
            yield encoder.add
            encoder.flush()
    except av.FFmpegError as error:
        raise Failure(f"{path}: cannot be written ({error.strerror})") from None


class _Encoder:
    def __init__(self, container: av.container.OutputContainer, settings: Settings) -> None:
        self._container = container
        self._settings = settings
        self._stream: av.VideoStream | None = None
        self._pts = -1

    def add(self, output: Output) -> None:
        if not isinstance(output, Masked):
            return
        picture = _overlaid(output, self._settings)
        height, width = picture.shape[:2]
        even = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)  # for 4:2:0
        frame = av.VideoFrame.from_ndarray(np.asarray(even, np.uint8), format="bgr24")
        self._stream = self._stream or self._open(frame.width, frame.height)
        self._pts = max(round(output.frame.time / TIME_BASE), self._pts + 1)
        frame.pts, frame.time_base = self._pts, TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def flush(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode())

    def _open(self, width: int, height: int) -> av.VideoStream:
        stream = self._container.add_stream("libx264", options={"preset": "ultrafast"})
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        stream.codec_context.time_base, stream.codec_context.colorspace = TIME_BASE, BT601
        return stream


def _overlaid(output: Masked, settings: Settings) -> Image:
    frame = output.frame
    picture = frame.bgr().copy()
    cv2.copyTo(cv2.transform(picture, MASK_TINT), output.mask, picture)
    for zone in settings.zones.values():
        corners = np.rint(np.multiply(zone.polygon, np.subtract(frame.size, 1))).astype(np.int32)
        cv2.polylines(picture, [corners], True, ZONE_COLOUR)
    for region in find_regions(output.mask, frame.size):
        cv2.rectangle(picture, region.box, REGION_COLOUR)
    cv2.putText(picture, str(frame.number), (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.4, TEXT_COLOUR)
    return picture
