"""The offline commands end to end, start-up included, beside a script that does the job with OpenCV alone."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from benchmarks.timing import DATA, table

MOG2_TO_FILES = """
import sys, cv2
capture, subtractor = cv2.VideoCapture(sys.argv[1]), cv2.createBackgroundSubtractorMOG2(detectShadows=False)
for number in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT))):
    frame = capture.read()[1]
    small = cv2.resize(frame, (640, 360), interpolation=cv2.INTER_AREA)
    mask = cv2.resize(subtractor.apply(small), frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    cv2.imwrite(f"{sys.argv[2]}/{number}.png", mask)
"""


def cost(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of one run of Python."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def main():
    clip, highway, cavignal = DATA / "clips/traffic-720p.mp4", DATA / "cdnet/highway", DATA / "sbi/CaVignal"
    with TemporaryDirectory() as out:
        commands = {
            "`background`, CaVignal (258 frames)": ("background", cavignal, "-o", f"{out}/b.png"),
            "`score`, two 200x136 images": ("score", f"{out}/b.png", cavignal),
            "`replay --truth --out`, highway (1,700 frames)": (
                "replay",
                highway,
                "--truth",
                highway,
                "--out",
                out,
            ),
            "`score`, highway's 1,231 masks": ("score", out, highway),
            "`replay`, 720p H.264 (576 frames)": ("replay", clip),
            "`replay --video`, the same": ("replay", clip, "--video", f"{out}/v.mp4"),
            "`replay --out`, the same": ("replay", clip, "--out", out),
        }
        cost(
            "-m", "sbistream", "replay", clip, "--frames", ":5"
        )  # compiles the kernels if they are not cached
        rows = [[name, *cost("-m", "sbistream", *command)] for name, command in commands.items()]
        rows.append(
            ["OpenCV's MOG2 at the same size, to the same files", *cost("-c", MOG2_TO_FILES, clip, out)]
        )
    table(["Command", "Wall, s", "CPU, s", "Peak memory, MB"], rows)


if __name__ == "__main__":
    main()
