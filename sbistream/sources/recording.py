"""Input that has an end: a video file or a folder of images."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av

from sbistream.errors import InputError
from sbistream.frame import Frame
from sbistream.limits import check_frame_size
from sbistream.sources.images import is_image, numbered_images, read_image
from sbistream.sources.pictures import PictureReader

log = logging.getLogger(__name__)

LONGEST_GAP = 60.0
"""Seconds between two frames past which their timestamps are taken to have jumped."""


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
    container = _open_video(path)
    length = len(range(container.streams.video[0].frames)[part]) or None
    frames = islice(_video(container, path, source_fps, max_width), part.start, part.stop)
    return Recording(_not_empty(frames, path), length)


def sequence_input(folder: Path) -> Path | None:
    """Where a sequence in the SBI or CDnet layout keeps its frames: `input/`, `PNG/` or a video `input.*`."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    inputs = [entry for entry in entries if entry.is_dir() and entry.name.lower() in ("input", "png")]
    videos = [entry for entry in entries if entry.name.lower() in ("input.mkv", "input.mp4", "input.avi")]
    return next(iter(inputs + videos), None)


def _not_empty(frames: Iterator[Frame], path: Path) -> Iterator[Frame]:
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


def _open_video(path: Path) -> av.container.InputContainer:
    try:
        # As an absolute path, a name with a colon in it is not taken for a protocol.
        container = av.open(str(path.absolute()), metadata_errors="replace")
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read as video ({error.strerror})") from None
    # FFmpeg draws a text file as a video of a terminal.
    if not container.streams.video or container.format.name == "tty":
        raise InputError(f"{path}: there is no video in this file")
    decoder = container.streams.video[0].codec_context
    if decoder is None:
        raise InputError(f"{path}: there is no decoder for this video")
    check_frame_size(decoder.width or 1, decoder.height or 1)
    return container


def _video(
    container: av.container.InputContainer, path: Path, fps: float, max_width: int | None
) -> Iterator[Frame]:
    with container:
        stream = container.streams.video[0]
        stream.thread_count = 1
        reader = PictureReader(max_width)
        clockless = bool(container.format.flags & av.format.Flags.no_timestamps.value)
        usual_gap = 1 / fps if clockless or not stream.average_rate else float(1 / stream.average_rate)
        time, previous = -usual_gap, None
        for number, (decoded, damaged) in enumerate(_decode(container, path)):
            pts = None if clockless else decoded.time
            gap = 0.0 if pts is None or previous is None else pts - previous
            time, previous = time + (gap if 0 < gap <= LONGEST_GAP else usual_gap), pts
            picture, source_size = reader.read(decoded)
            yield Frame(picture, number, time, source_size, pts=pts, damaged=damaged)


def _decode(container: av.container.InputContainer, path: Path) -> Iterator[tuple[av.VideoFrame, bool]]:
    damaged = False
    try:
        for packet in container.demux(container.streams.video[0]):
            try:
                for decoded in packet.decode():
                    assert isinstance(decoded, av.VideoFrame)
                    damaged = decoded.is_corrupt or (damaged and not decoded.key_frame)
                    yield decoded, damaged
            except av.FFmpegError:
                log.warning("%s: skipped a damaged packet", path)
                damaged = True
    except av.FFmpegError as error:
        raise InputError(f"{path}: cannot be read to its end ({error.strerror})") from None
