"""Every command and Python call that ends by itself, start-up included, on small, large and long input."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from benchmarks.timing import DATA, table

FRAMES = """
import sys, cv2
capture = cv2.VideoCapture(sys.argv[1], cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
frames = (capture.retrieve()[1] for _ in iter(capture.grab, False))
"""
SCRIPTS = {
    "`estimate_background`": "import sbistream; sbistream.estimate_background(frames)",
    "`Subtractor.apply`": "import sbistream; all(m.size for m in map(sbistream.Subtractor().apply, frames))",
    "OpenCV's MOG2": "all(m.size for m in map(cv2.createBackgroundSubtractorMOG2().apply, frames))",
    "Only reading the frames": "all(frame.size for frame in frames)",
}


def cost(*arguments):
    """Wall seconds and peak megabytes of one run of Python."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss // 1024} MB"


def command(*arguments):
    return cost("-m", "sbistream", *arguments)


def repeated(path, source, frames, times):
    """The first `frames` of `source`, `times` over, without encoding them again."""
    with av.open(str(path), "w") as output:
        for turn in range(times):
            with av.open(str(source)) as container:
                video = container.streams.video[0]
                stream = output.streams.video[0] if turn else output.add_stream_from_template(video)
                shift = round(turn * (frames + 4) / video.average_rate / video.time_base)
                for _, packet in zip(range(frames), container.demux(video), strict=False):
                    packet.stream, packet.pts, packet.dts = stream, packet.pts + shift, packet.dts + shift
                    output.mux(packet)
    return path


def on_video(out):
    people, night = DATA / "clips/people-one-by-one.mp4", DATA / "clips/night-infrared-hevc.mp4"
    inputs = {
        "768x432 H.264, 400 frames": repeated(out / "small.mkv", people, 400, 1),
        "The same, 4,000 frames": repeated(out / "long.mkv", people, 400, 10),
        "960x1088 H.265, 600 frames": repeated(out / "large.mkv", night, 600, 1),
    }
    commands = {
        "`replay`": ["replay"],
        "`replay --out`": ["replay", "--out", out / "replay"],
        "`replay --video`": ["replay", "--video", out / "overlay.mp4"],
        "`background`": ["background", "-o", out / "background.png"],
        "`certify`": ["certify"],
    }
    for name, *options in commands.values():  # so that no row pays for compiling
        command(name, people, "--frames", ":120", *options)
    rows = [
        [title, *(command(name, path, *options) for path in inputs.values())]
        for title, (name, *options) in commands.items()
    ]
    rows += [
        [title, *(cost("-c", FRAMES + code, path) for path in inputs.values())]
        for title, code in SCRIPTS.items()
    ]
    table(["", *inputs], rows)


def others(out):
    highway, cavignal = DATA / "cdnet/highway", DATA / "sbi/CaVignal"
    for count in 2, 2000:
        cameras = (f"  cam{number}: {{source: 'rtsp://127.0.0.1/{number}'}}\n" for number in range(count))
        (out / f"{count}.yaml").write_text("cameras:\n" + "".join(cameras))
    plan = "--resolution 1280x720 --object 40x80 --speed 200 --passes 1"
    commands = {
        "`--help`": ["--help"],
        "`keygen`": ["keygen", out / "key"],
        "`plan`": ["plan", *plan.split()],
        "`check`, 2 cameras": ["check", out / "2.yaml"],
        "`check`, 2,000 cameras": ["check", out / "2000.yaml"],
        "`background`, CaVignal (258 images)": ["background", cavignal, "-o", out / "b.png"],
        "`score`, two images": ["score", out / "b.png", cavignal],
        "`replay --truth --out`, highway (1,700 images)": [
            "replay",
            highway,
            "--truth",
            highway,
            "--out",
            out / "h",
        ],
        "`score`, highway's 1,231 masks": ["score", out / "h", highway],
        "`evaluate`, every method on the seven SBI sequences": [
            "evaluate",
            DATA / "sbi",
            "--out",
            out / "study",
        ],
    }
    table(["Command", "Cost"], [[title, command(*arguments)] for title, arguments in commands.items()])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        on_video(Path(folder))
        print()
        others(Path(folder))
