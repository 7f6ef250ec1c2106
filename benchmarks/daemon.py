"""The daemon on 720p H.264 RTSP cameras at 15 frames a second.

The server, the stand-in camera and the subscriber share the machine, but their CPU time is not counted.
"""

import argparse
import gc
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
from sbistream.frame import Frame
from sbistream.sources.recording import open_recording
from tests.rig import wait_for
from tests.rig.cameras import RtspCamera, write_clip
from tests.rig.daemon import Daemon, Recorder
from tests.rig.servers import mediamtx

FPS = 15
KEYFRAMES_EVERY = 30
FRAMES = 570
DEFAULTS = {"defaults": {"bootstrap": 10}, "log": {"level": "warning"}}


def cpu_ms_per_frame(*groups, seconds=FRAMES / FPS):
    """For each group of processes, over one round of the clip, as if it served one camera."""

    def used():
        clocks = [[~process.pid << 3 | 2 for process in group] for group in groups]  # Linux's process clocks
        return np.array([sum(map(time.clock_gettime, group)) for group in clocks])

    before = used()
    time.sleep(seconds)
    return (1000 * (used() - before) / seconds / FPS).tolist()


def megabytes(processes):
    return round(sum(process.memory_info().rss for process in processes) / 1e6)


@contextmanager
def running(*command):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(3)
            assert process.poll() is None, command
            yield [psutil.Process(process.pid)]
        finally:
            process.kill()


def peers(folder, sources):
    """One camera's CPU, beside other programs' on the same stream at the same time."""
    url = sources(1)["cam0"]["source"]
    loop = [sys.executable, "-m", "benchmarks.loops", url]
    commands = {"PyAV, decoding alone": loop, "PyAV and MOG2 at 640x360": [*loop, "640"]}
    if motion := shutil.which("motion"):
        settings = (
            f"netcam_url {url}\nwidth 640\nheight 360\nframerate {FPS}\nnetcam_params capture_rate={FPS + 1}"
        )
        quiet = f"picture_output off\nmovie_output off\nwebcontrol_port 0\nstream_port 0\ntarget_dir {folder}"
        (folder / "motion.conf").write_text(f"{settings}\n{quiet}\n")
        commands["motion at 640x360"] = [motion, "-n", "-c", folder / "motion.conf"]
    with Daemon(folder, sources(1), **DEFAULTS) as daemon, Recorder(daemon.endpoint), ExitStack() as stack:
        groups = {name: stack.enter_context(running(*command)) for name, command in commands.items()}
        groups["sbistream, its worker"] = daemon.wait_until("running").workers()
        groups["sbistream, all processes"] = daemon.processes()
        costs = cpu_ms_per_frame(*groups.values())
    rows = [[name, cost, cost / costs[0], cost / costs[1]] for name, cost in zip(groups, costs, strict=True)]
    table(["One camera", "CPU ms per frame", "x decoding", "x the MOG2 loop"], rows)


def crowd(folder, sources):
    """Many cameras at once, with a subscriber to all that they publish."""
    rows = []
    for count in 2, 10, 24:
        with Daemon(folder, sources(count), state_dir=f"state{count}", **DEFAULTS) as daemon:
            peak = 0
            while {status["state"] for status in daemon.cameras().values()} != {"running"}:
                peak = max(peak, megabytes(daemon.processes()))
                time.sleep(0.2)
            time.sleep(3)
            counts = [daemon.metric(f"frames_{name}_total") for name in ("read", "dropped")]
            with Recorder(daemon.endpoint) as recorder:
                cost = cpu_ms_per_frame(daemon.processes())[0] / count
            read, dropped = np.subtract(
                [daemon.metric(f"frames_{name}_total") for name in ("read", "dropped")], counts
            )
            memory = megabytes(daemon.processes())
        masks = [message.kind == "mask" for message in recorder.messages]
        latency = np.percentile(1000 * np.array(recorder.latencies)[masks], [50, 99])
        sent = sum(len(message.payload) + len(str(message.header)) for message in recorder.messages)
        bandwidth = sent * FPS / FRAMES / count / 1000
        rows.append([count, cost, f"{dropped / read:.2%}", *latency, memory, peak, bandwidth])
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
            [cost] = cpu_ms_per_frame(daemon.processes(), seconds=20)
            backgrounds, dropped = len(recorder.of("background")), int(daemon.metric("frames_dropped_total"))
            rows.append([name, first, cost, megabytes(daemon.processes()), backgrounds, dropped])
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
            ) as relay,
            Recorder(daemon.wait_until("running") and endpoint) as recorder,
        ):
            cost = cpu_ms_per_frame(relay)[0] * FRAMES / len(recorder.messages)
            table(["Proxy: CPU µs per message", "MB"], [[1000 * cost, megabytes(relay)]])


def main():
    parts = {part.__name__: part for part in (peers, methods, page, crowd, proxy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--bitrate", default="500k", help="the default is about the footage's own, per frame")
    options = parser.parse_args()
    gc.disable()  # a collection would stall the stand-in cameras and the subscriber, and count as latency
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        footage = map(Frame.bgr, open_recording(DATA / "clips/traffic-720p.mp4", part=slice(FRAMES)))
        clip = write_clip(
            folder / "camera.mp4",
            footage,
            FPS,
            keyframes_every=KEYFRAMES_EVERY,
            b=options.bitrate,
            profile="main",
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

        print(f"{os.cpu_count()} cores, {clip.stat().st_size * 8 * FPS / FRAMES / 1e6:.1f} Mbit/s")
        for name in options.parts:
            print()
            parts[name](folder, sources)


if __name__ == "__main__":
    main()
