import av
import numpy as np
import pytest

from sbistream.errors import InputError
from sbistream.sources.images import write_image
from sbistream.sources.recording import open_recording
from tests.sources.videos import write_video


def ramp(count, width=64, height=48):
    """Frames that tell their own number."""
    return [np.full((height, width, 3), 20 + 10 * number, np.uint8) for number in range(count)]


def told(frames):
    return [round((frame.bgr().mean() - 20) / 10) for frame in frames]


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 32, 32, 3), np.uint8))


@pytest.mark.parametrize(
    ("name", "codec", "size"),
    [
        ("a.mp4", "libx264", (64, 48)),
        ("a.ts", "libx264", (64, 48)),
        ("a.mp4", "libx265", (64, 48)),
        ("a.avi", "mpeg4", (63, 47)),
        ("a:b %d é.MKV", "ffv1", (15, 9)),
        ("a.mkv", "ffv1", (1, 1)),
    ],
)
def test_every_frame_comes_in_order_on_the_files_clock(tmp_path, caplog, name, codec, size):
    frames = list(open_recording(write_video(tmp_path / name, ramp(12, *size), codec), source_fps=5))
    assert told(frames) == [frame.number for frame in frames] == list(range(12))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 25)
    assert {(frame.size, frame.damaged) for frame in frames} == {(size, False)}
    assert not caplog.records


def test_raw_h264_has_no_clock_so_it_runs_at_source_fps(tmp_path):
    frames = list(open_recording(write_video(tmp_path / "a.h264", ramp(5)), source_fps=10))
    assert told(frames) == list(range(5))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(5) / 10)


def test_a_variable_frame_rate_is_kept_and_a_jump_is_not(tmp_path):
    path = write_video(tmp_path / "a.mkv", ramp(5), times=[1000, 1040, 1500, 3500, 9_000_000])
    times = [frame.time for frame in open_recording(path)]
    assert times[:4] == pytest.approx([0, 0.04, 0.5, 2.5])
    assert 2.5 < times[4] < 3.5


def test_a_part_keeps_its_frame_numbers(tmp_path):
    for number, image in enumerate(ramp(8), 1):
        write_image(tmp_path / "images" / f"in{number}.png", image)
    video = open_recording(write_video(tmp_path / "a.mp4", ramp(8)), part=slice(2, 5))
    images = open_recording(tmp_path / "images", part=slice(2, 5))
    assert video.length == images.length == 3
    video, images = list(video), list(images)
    assert told(video) == told(images) == [frame.number for frame in video] == [2, 3, 4]
    assert [frame.number for frame in images] == [3, 4, 5]
    with pytest.raises(InputError, match="no frames"):
        list(open_recording(tmp_path / "a.mp4", part=slice(8, None)))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "ffv1"), ("a.avi", "mpeg4")])
def test_a_truncated_file_gives_what_it_has_and_says_so(tmp_path, caplog, name, codec):
    path = write_video(tmp_path / name, noise(100), codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 30 < len(list(open_recording(path))) < 60
    assert "cut short" in caplog.text


def test_a_video_may_change_size(tmp_path):
    parts = [write_video(tmp_path / "a.h264", ramp(3, *size)).read_bytes() for size in [(64, 48), (32, 16)]]
    (tmp_path / "a.h264").write_bytes(b"".join(parts))
    assert [frame.size for frame in open_recording(tmp_path / "a.h264")] == [(64, 48)] * 3 + [(32, 16)] * 3


@pytest.mark.parametrize("cover_art", [False, True])
def test_audio_is_not_video(tmp_path, cover_art):
    with av.open(str(tmp_path / "song.flac"), "w") as container:
        audio = container.add_stream("flac", 8000, layout="mono")
        if cover_art:
            cover = container.add_stream("png")
            cover.width, cover.height, cover.pix_fmt = 64, 48, "rgb24"
            cover.disposition = av.stream.Disposition.attached_pic.value
            container.mux(cover.encode(av.VideoFrame.from_ndarray(ramp(1)[0])) + cover.encode())
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), layout="mono")
        silence.sample_rate = 8000
        container.mux(audio.encode(silence) + audio.encode())
    with av.open(str(tmp_path / "song.flac")) as container:
        assert len(container.streams.video) == cover_art
    with pytest.raises(InputError, match="no video in this file"):
        open_recording(tmp_path / "song.flac")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.mp4", b""),
        ("a.mp4", b"not a video"),
        ("a.txt", b"words\n" * 500),
        ("a.bin", bytes(range(250)) * 16),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        list(open_recording(tmp_path / name))


def test_images_of_mixed_sizes_are_refused_with_both_names(tmp_path):
    write_image(tmp_path / "1.png", ramp(1)[0])
    write_image(tmp_path / "2.png", ramp(1, 32, 16)[0])
    with pytest.raises(InputError, match=r"2\.png: is 32x16, but 1\.png is 64x48"):
        list(open_recording(tmp_path))


@pytest.mark.parametrize("inner", ["input", "PNG", "Input.MKV"])
def test_a_sequence_folder_stands_for_its_frames(tmp_path, inner):
    write_image(tmp_path / "GT_scene.png", ramp(9)[8])
    if inner.endswith("MKV"):
        write_video(tmp_path / inner, ramp(3), "ffv1")
    else:
        for number, image in enumerate(ramp(3)):
            write_image(tmp_path / inner / f"scene_{number:06d}.png", image)
    assert told(open_recording(tmp_path)) == [0, 1, 2]
