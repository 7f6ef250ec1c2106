"""Input that has an end: a video file or a folder of images."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import av

from sbistream.errors import InputError
from sbistream.frame import Frame
from sbistream.limits import check_frame_size
from sbistream.sources.decoding import Decoder, demux
from sbistream.sources.images import is_image, numbered_images, read_image, sequence_input
from sbistream.sources.pictures import PictureReader

log = logging.getLogger(__name__)

LONGEST_GAP = 60.0
"""Seconds between two frames past which their timestamps are taken to have jumped."""
CUT_SHORT = 0.5
"""Seconds missing from a file's stated duration past which it was truncated, and not just rounded."""
TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")
"""FFmpeg draws these, which any stray file may pass for, as a video of a terminal."""


@dataclass(frozen=True)
class Recording:
    """Frames, which can be read once, and their number where that is known beforehand."""

    frames: Iterator[Frame]
    length: int | None

    def __iter__(self) -> Iterator[Frame]:
        return self.frames


def open_recording(
    path: Path, source_fps: float = 25, max_width: int | None = None, part: slice = slice(None)
) -> Recording:
    """Open a video, an image, a folder of images, or a benchmark sequence's folder. `part` counts from 0."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    path = sequence_input(path) or path
    if path.is_dir() or is_image(path):
        images = (numbered_images(path) if path.is_dir() else [(0, path)])[part]
        return Recording(_not_empty(_images(images, source_fps, max_width), path), len(images))
    return read_video(_open_video(path), path, source_fps, max_width, part)


def read_video(
    stream: av.VideoStream, place: Path | str, source_fps: float, max_width: int | None, part: slice
) -> Recording:
    """The frames of an open video, which is closed at their end. `place` stands for it in messages."""
    length = len(range(stream.frames or part.stop or 0)[part]) or None
    return Recording(_not_empty(_video(stream, place, source_fps, max_width, part), place), length)


def _not_empty(frames: Iterator[Frame], path: Path | str) -> Iterator[Frame]:
    first = next(frames, None)
    if first is None:
        raise InputError(f"{path}: there are no frames to read")
    yield first
    yield from frames


def _images(images: list[tuple[int, Path]], fps: float, max_width: int | None) -> Iterator[Frame]:
    size = None
    for position, (number, path) in enumerate(images):
        frame = Frame.of(read_image(path), number, position / fps)
        size = size or frame.size
        if frame.size != size:
            raise InputError(
                "{}: is {}x{}, but {} is {}x{}".format(path, *frame.size, images[0][1].name, *size)
            )
        yield frame.reduced(max_width)


def _open_video(path: Path) -> av.VideoStream:
    try:
        # As an absolute path, a name with a colon in it is not taken for a protocol.
        container = av.open(str(path.absolute()), metadata_errors="replace")
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read as video ({error.strerror})") from None
    cover_art = av.stream.Disposition.attached_pic
    stream = next((each for each in container.streams.video if not each.disposition & cover_art), None)
    if stream is None or container.format.name in TEXT_FORMATS:
        raise InputError(f"{path}: there is no video in this file")
    if stream.codec_context is None:
        raise InputError(f"{path}: there is no decoder for this video")
    check_frame_size(stream.codec_context.width or 1, stream.codec_context.height or 1)
    stream.thread_count = 1
    return stream


def _video(
    stream: av.VideoStream, path: Path | str, fps: float, max_width: int | None, part: slice
) -> Iterator[Frame]:
    with stream.container as container:
        reader = PictureReader(max_width)
        clockless = bool(av.format.Flags(container.format.flags) & av.format.Flags.no_timestamps)
        usual_gap = 1 / fps if clockless or not stream.average_rate else float(1 / stream.average_rate)
        time, previous = -usual_gap, None
        for number, (decoded, damaged) in enumerate(islice(_decode(stream, path), part.stop)):
            pts = None if clockless else decoded.time
            gap = 0.0 if pts is None or previous is None else pts - previous
            time, previous = time + (gap if 0 < gap <= LONGEST_GAP else usual_gap), pts
            if number >= (part.start or 0):
                picture, source_size = reader.read(decoded)
                yield Frame(picture, number, time, source_size, pts=pts, damaged=damaged)


def _decode(stream: av.VideoStream, path: Path | str) -> Iterator[tuple[av.VideoFrame, bool]]:
    decoder = Decoder(stream.codec_context)
    for packet in _packets(stream, path):
        yield from decoder.decode(packet)
    if decoder.failures:
        log.warning("%s: skipped %d damaged packet(s)", path, decoder.failures)


def _packets(stream: av.VideoStream, path: Path | str) -> Iterator["av.Packet[Any]"]:
    """All that can be read, with a warning if that is less than the file says it holds."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    end = 0.0
    try:
        for packet in demux(container):  # every stream, as the file's duration is that of its longest
            if packet.pts is not None and packet.time_base:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream is stream:
                yield packet
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read to its end ({error.strerror})") from None
    promised = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens its duration to suit the size of the file
        promised = float(stream.frames * (stream.time_base or 0))
    if 0 < end < promised - CUT_SHORT:
        log.warning("%s: is cut short, at %.1f of %.1f seconds", path, end, promised)
