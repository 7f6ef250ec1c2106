import time

import numpy as np
import zmq

from tests.rig.cameras import write_clip
from tests.rig.daemon import Daemon, Recorder
from tests.rig.soak import soak


def test_memory_threads_and_descriptors_stay_level_over_reconnects(tmp_path, clip):
    samples = list(soak(tmp_path, clip, cameras=6, rounds=6, seconds=24))
    settled, last = samples[1], samples[-1]
    assert last.reconnections == 36
    assert last.megabytes < settled.megabytes + 12
    assert last.threads <= settled.threads + 2  # pools start their threads when first needed
    assert last.descriptors <= settled.descriptors + 2


def test_stalled_and_rejoining_subscribers_cost_little_and_harm_no_one(tmp_path):
    """The picture is noise, so that frames and backgrounds are as large as they get."""
    noise = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)
    clip = write_clip(tmp_path / "noise.mp4", [noise] * 25, fps=25, keyframes_every=25)
    cameras = {name: {"source": str(clip), "loop": True} for name in "ab"}
    with (
        Daemon(tmp_path, cameras) as daemon,
        zmq.Context() as context,
        Recorder(daemon.wait_until("running").endpoint, kinds=["mask", "background"]) as healthy,
    ):

        def join():
            socket = context.socket(zmq.SUB)
            socket.rcvhwm, socket.linger = 1, 0
            socket.connect(daemon.endpoint)
            for kind in "mask", "background", "event", "status", "frame":
                socket.subscribe(f"{kind}/")
            return socket

        healthy.more("mask", count=25)
        before, growth = daemon.memory(), 0
        with join():
            for _ in range(14):
                with join():
                    time.sleep(1)
                growth = max(growth, daemon.memory() - before)
    assert growth < 50e6
    assert len(healthy.of("mask")) > 500 and not any(message.missed for message in healthy.messages)
    assert len(healthy.of("background")) == 2  # those sent again for the others are not passed on
