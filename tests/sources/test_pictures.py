import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace
from hypothesis import given
from hypothesis import strategies as st

from sbistream.colour import Planes
from sbistream.frame import Frame, reduced_size
from sbistream.sources.pictures import PictureReader
from sbistream.sources.recording import open_recording
from tests.sources.videos import BARS, bar_colours, bars, write_video


def first_frame(path, **options):
    return next(iter(open_recording(path, **options)))


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv422p", "yuv444p", "yuv420p10le"])
@pytest.mark.parametrize("span", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize(("matrix", "tag"), [(Colorspace.ITU601, 6), (Colorspace.ITU709, 1)])
def test_colours_come_back_in_every_matrix_range_and_layout(tmp_path, pix_fmt, span, matrix, tag):
    def label(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = tag, span

    colour = {"dst_colorspace": matrix, "dst_color_range": span}
    path = write_video(tmp_path / "bars.mkv", [bars()], pix_fmt=pix_fmt, prepare=label, **colour)
    assert np.abs(bar_colours(first_frame(path).bgr()) - BARS).max() <= 4


def test_motion_jpeg_is_full_range(tmp_path):
    path = write_video(tmp_path / "bars.avi", [bars()], "mjpeg", "yuvj422p")
    assert np.abs(bar_colours(first_frame(path).bgr()) - BARS).max() <= 4


def test_rgb_video_is_exact(tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (7, 9, 3), np.uint8)
    assert np.array_equal(
        first_frame(write_video(tmp_path / "a.mkv", [image], "ffv1", "bgr0")).picture, image
    )


@pytest.mark.parametrize(
    ("codec", "pix_fmt"), [("ffv1", "gray"), ("ffv1", "gray16le"), ("libx264", "gray"), ("libx265", "gray")]
)
def test_grey_video_keeps_its_levels(tmp_path, codec, pix_fmt):
    def label(stream):
        stream.codec_context.color_range = ColorRange.JPEG

    grey = np.repeat(bars()[..., :1], 3, axis=2)
    path = write_video(tmp_path / "a.mkv", [grey], codec, pix_fmt, prepare=label, dst_color_range="JPEG")
    assert np.abs(bar_colours(first_frame(path).bgr()) - BARS[:, :1]).max() <= 2


@pytest.mark.parametrize(("codec", "pix_fmt"), [("libx264", "yuv420p"), ("png", "rgb24")])
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_metadata_is_applied(tmp_path, codec, pix_fmt, turns):
    path = tmp_path / "turned.mov"
    write_video(
        path, [bars()], codec, pix_fmt, prepare=lambda stream: stream.set_display_rotation(90 * turns)
    )
    frame = first_frame(path)
    assert frame.size == frame.source_size == ((48, 80) if turns % 2 else (80, 48))
    assert np.abs(bar_colours(np.rot90(frame.bgr(), -turns)) - BARS).max() <= 4


@given(
    st.integers(1, 70),
    st.integers(1, 40),
    st.sampled_from(["yuv420p", "yuv444p", "nv12", "yuv420p10le", "yuva420p", "gray", "rgb24"]),
    st.none() | st.integers(16, 64),
)
def test_any_size_gives_contiguous_memory_of_its_own(width, height, pix_fmt, max_width):
    flat = np.full((height, width, 3), 120, np.uint8)
    decoded = av.VideoFrame.from_ndarray(flat, format="bgr24").reformat(format=pix_fmt)
    picture, source_size = PictureReader(max_width).read(decoded)
    for plane in decoded.planes:
        plane.update(bytes(plane.buffer_size))
    frame = Frame(picture, 0, 0, source_size)
    assert (source_size, frame.size) == ((width, height), reduced_size((width, height), max_width))
    assert np.abs(frame.bgr().astype(int) - 120).max() <= 2
    for array in picture[:3] if isinstance(picture, Planes) else [picture]:
        assert array.flags.c_contiguous and array.flags.writeable
