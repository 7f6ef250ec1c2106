"""Small videos for tests to read."""

from fractions import Fraction

import av
import numpy as np

BARS = np.array([[30, 30, 200], [40, 180, 50], [200, 60, 20], [235, 235, 235], [12, 12, 12]], np.uint8)
"""BGR: strong colours show a wrong matrix, and near-white and near-black a wrong range."""


def bars(width=80, height=48):
    return np.repeat(BARS[np.arange(width) * len(BARS) // width][None], height, axis=0)


def bar_colours(image):
    """The colour in the middle of each bar."""
    columns = (np.arange(len(BARS)) * 2 + 1) * image.shape[1] // (2 * len(BARS))
    return image[image.shape[0] // 2, columns].astype(int)


def write_video(path, images, codec="libx264", pix_fmt="yuv420p", times=None, prepare=None, **colour):
    """`times` are in milliseconds. `prepare` is given the stream, and `colour` goes to PyAV's `reformat`."""
    options = {"libx265": {"x265-params": "log-level=none"}, "libx264": {"crf": "10"}}.get(codec, {})
    if path.suffix == ".mp4":
        container = av.open(str(path), "w", options={"movflags": "faststart"})
    else:
        container = av.open(str(path), "w")
    with container:
        stream = container.add_stream(codec, 25, options=options)
        stream.height, stream.width = images[0].shape[:2]
        stream.pix_fmt, stream.bit_rate = pix_fmt, 4_000_000
        time_base = stream.codec_context.time_base = Fraction(1, 1000 if times else 25)
        if prepare:
            prepare(stream)
        for pts, image in zip(times or range(len(images)), images, strict=True):
            frame = av.VideoFrame.from_ndarray(image, format="bgr24").reformat(format=pix_fmt, **colour)
            frame.pts, frame.time_base = pts, time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
