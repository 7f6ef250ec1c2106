"""Cameras whose server keeps dying, and what the daemon holds meanwhile."""

import time
from contextlib import ExitStack
from typing import NamedTuple

from tests.rig.cameras import RtspCamera
from tests.rig.daemon import Daemon, Recorder
from tests.rig.servers import mediamtx


class Sample(NamedTuple):
    seconds: int
    reconnections: int
    """That succeeded, over all cameras."""
    megabytes: float
    threads: int
    descriptors: int


def soak(folder, clip, cameras, rounds, seconds):
    """Kill and restart the server `rounds` times over `seconds`, and yield a sample after each."""
    with ExitStack() as stack:
        server = stack.enter_context(mediamtx(folder).start())
        source = stack.enter_context(RtspCamera(clip, server.port)).url
        config = {f"cam{number}": {"source": source, "zones": {"all": {}}} for number in range(cameras)}
        daemon = stack.enter_context(
            Daemon(folder, config, state_dir="state", save_every=5, defaults={"refresh": 5})
        )
        daemon.wait_until("running")
        start = time.monotonic()
        for done in range(1, rounds + 1):
            with Recorder(daemon.endpoint, kinds=["mask", "background", "frame"]) as recorder:
                server.kill()
                daemon.wait_until("offline", seconds=20)
                server.start()
                daemon.wait_until("running", seconds=30)
                recorder.more("mask", count=3 * cameras)
            time.sleep(max(start + seconds * done / rounds - time.monotonic(), 0.6))
            reconnections, processes = daemon.metric("events_total", type="online"), daemon.processes()
            yield Sample(
                round(time.monotonic() - start),
                int(reconnections),
                round(sum(process.memory_info().rss for process in processes) / 1e6, 1),
                sum(process.num_threads() for process in processes),
                sum(process.num_fds() for process in processes),
            )
        assert daemon.metric("worker_restarts_total") == 0
