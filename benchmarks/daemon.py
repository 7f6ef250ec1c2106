"""The daemon on 720p H.264 RTSP cameras at 15 frames a second: `python -m benchmarks.daemon [PART...]`.

The server, the stand-in camera and the subscriber share the machine, but their CPU time is not counted.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import psutil

from benchmarks.timing import DATA, table
from sbistream import initializers
from sbistream.sources.recording import open_recording
from tests.rig import wait_for
from tests.rig.cameras import RtspCamera, write_clip
from tests.rig.daemon import Daemon, Recorder
from tests.rig.servers import mediamtx

FPS = 15
KEYFRAMES_EVERY = 30
SECONDS = 20
DEFAULTS = {"defaults": {"bootstrap": 10}, "log": {"level": "warning"}}


def cpu_ms_per_frame(processes):
    """Over `SECONDS`, for one camera."""

    def used():
        return sum(
            time.clock_gettime(~process.pid << 3 | 2) for process in processes
        )  # Linux's process clocks

    before = used()
    time.sleep(SECONDS)
    return 1000 * (used() - before) / SECONDS / FPS


@contextmanager
def running(*command):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(5)
            assert process.poll() is None, command
            yield psutil.Process(process.pid)
        finally:
            process.kill()


def peers(folder, sources):
    """One camera's CPU, beside other programs' on the same stream."""
    url, costs = sources(1)["cam0"]["source"], {}
    loops = {
        "PyAV, decoding alone": [],
        "PyAV and MOG2 at 640x360": ["640"],
        "PyAV and MOG2 at 720p": ["1280"],
    }
    for name, width in loops.items():
        with running(sys.executable, "-m", "benchmarks.loops", url, *width) as loop:
            costs[name] = cpu_ms_per_frame([loop])
    if motion := shutil.which("motion"):
        settings = (
            f"netcam_url {url}\nwidth 640\nheight 360\nframerate {FPS}\nnetcam_params capture_rate={FPS + 1}"
        )
        quiet = f"picture_output off\nmovie_output off\nwebcontrol_port 0\nstream_port 0\ntarget_dir {folder}"
        (folder / "motion.conf").write_text(f"{settings}\n{quiet}\n")
        with running(motion, "-n", "-c", folder / "motion.conf") as process:
            costs["motion at 640x360"] = cpu_ms_per_frame([process])
    with Daemon(folder, sources(1), **DEFAULTS) as daemon, Recorder(daemon.endpoint):
        costs["sbistream, all processes"] = cpu_ms_per_frame(daemon.wait_until("running").processes())
    decoding, mog2 = list(costs.values())[:2]
    rows = [[name, cost, cost / decoding, cost / mog2] for name, cost in costs.items()]
    table(["One camera", "CPU ms per frame", "x decoding", "x MOG2 at 640x360"], rows)


def crowd(folder, sources):
    """Many cameras at once, with a subscriber to all that they publish."""
    rows = []
    for count in 2, 10, 24:
        with Daemon(folder, sources(count), state_dir=f"state{count}", **DEFAULTS) as daemon:
            peak = 0
            while {status["state"] for status in daemon.cameras().values()} != {"running"}:
                peak = max(peak, sum(process.memory_info().rss for process in daemon.processes()))
                time.sleep(0.2)
            time.sleep(3)
            counts = [daemon.metric(f"frames_{name}_total") for name in ("read", "dropped")]
            with Recorder(daemon.endpoint) as recorder:
                cost = np.mean([cpu_ms_per_frame(daemon.processes()) for _ in range(3)]) / count
            read, dropped = np.subtract(
                [daemon.metric(f"frames_{name}_total") for name in ("read", "dropped")], counts
            )
            memory = sum(process.memory_info().rss for process in daemon.processes())
        masks = [message.kind == "mask" for message in recorder.messages]
        latency = np.percentile(1000 * np.array(recorder.latencies)[masks], [50, 99])
        sent = sum(len(message.payload) + len(str(message.header)) for message in recorder.messages)
        bandwidth = sent / (3 * SECONDS) / count / 1000
        rows.append(
            [
                count,
                cost,
                f"{dropped / read:.2%}",
                *latency,
                round(memory / 1e6),
                round(peak / 1e6),
                bandwidth,
            ]
        )
    header = (
        "Cameras, CPU ms per frame, Dropped, Median ms, 99% ms, Running MB, Bootstrap MB, Out kB/s per camera"
    )
    table(header.split(", "), rows)


def methods(folder, sources):
    """Each initializer on one camera, estimating again every five seconds."""
    rows = []
    for name in initializers.BUILT_IN:
        cameras = {"cam0": sources(1)["cam0"] | {"initializer": name, "refresh": 5}}
        with Daemon(folder, cameras, **DEFAULTS) as daemon, Recorder(daemon.endpoint) as recorder:
            wait_for(lambda: recorder.of("mask"), 240)
            first = recorder.latencies[recorder.messages.index(recorder.of("mask")[0])]
            cost = cpu_ms_per_frame(daemon.processes())
            memory = sum(process.memory_info().rss for process in daemon.processes())
            backgrounds, dropped = len(recorder.of("background")), int(daemon.metric("frames_dropped_total"))
            rows.append([name, first, cost, round(memory / 1e6), backgrounds, dropped])
    table(
        ["Initializer", "Window's end to first mask, s", "CPU ms per frame", "MB", "Backgrounds", "Dropped"],
        rows,
    )


def page(folder, sources):
    """What the live page and Prometheus ask for, with ten cameras."""
    with Daemon(folder, sources(10), **DEFAULTS) as daemon:
        daemon.wait_until("running")
        rows = []
        for path in (
            "/metrics",
            "/cameras",
            *(f"/cameras/cam0/{name}" for name in ("view", "thumbnail.jpg", "background.png")),
        ):
            start = time.perf_counter()
            sizes = [len(daemon.request(path)[1]) for _ in range(30)]
            rows.append(
                [f"`{path}`", 1000 * (time.perf_counter() - start) / 30, round(np.mean(sizes) / 1000)]
            )
    table(["Request", "ms", "kB"], rows)


def proxy(folder, sources):
    """A proxy's cost for each message, at the rate of 24 cameras."""
    with Daemon(folder, sources(24), **DEFAULTS) as daemon:
        endpoint = f"ipc://{folder}/proxy"
        with (
            running(
                sys.executable, "-m", "sbistream", "proxy", daemon.endpoint, "--publish", endpoint
            ) as process,
            Recorder(daemon.wait_until("running") and endpoint) as recorder,
        ):
            cost = cpu_ms_per_frame([process]) * SECONDS * FPS / len(recorder.messages)
            table(
                ["Proxy: CPU µs per message", "MB"], [[1000 * cost, round(process.memory_info().rss / 1e6)]]
            )


def main(*parts):
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        footage = (frame.bgr() for frame in open_recording(DATA / "clips/traffic-720p.mp4", part=slice(570)))
        clip = write_clip(
            folder / "camera.mp4", footage, FPS, keyframes_every=KEYFRAMES_EVERY, b="2M", profile="main"
        )
        server = stack.enter_context(mediamtx(folder).start())
        cameras = []

        def sources(count):
            """Cameras that are out of step with each other, as real ones are."""
            while len(cameras) < count:
                number = len(cameras)
                cameras.append(
                    stack.enter_context(RtspCamera(clip, server.port, f"cam{number}", number * 23))
                )
                wait_for(lambda: cameras[-1].sent, every=0.007)
            return {f"cam{number}": {"source": camera.url} for number, camera in enumerate(cameras[:count])}

        print(f"{os.cpu_count()} cores; the stream is {clip.stat().st_size * 8 * FPS / 570 / 1e6:.1f} Mbit/s")
        for part in peers, methods, page, crowd, proxy:
            if part.__name__ in parts or not parts:
                print()
                part(folder, sources)


if __name__ == "__main__":
    main(*sys.argv[1:])
