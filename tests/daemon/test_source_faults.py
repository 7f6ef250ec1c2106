"""Bad things happen to one camera, beside a second in the same worker, which must miss nothing."""

import random
import signal
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.rig import wait_for
from tests.rig.cameras import RtspCamera, street, write_clip
from tests.rig.daemon import Daemon, Recorder
from tests.rig.servers import mediamtx
from tests.support import missing

RESUME = 15
"""Seconds within which masks must be back."""


@pytest.fixture
def site(tmp_path, clip, steady):
    with ExitStack() as stack:
        server = stack.enter_context(mediamtx(tmp_path))
        camera = stack.enter_context(RtspCamera(clip, server.port))
        cameras = {"victim": {"source": camera.url, "timeout": 2}, "other": steady}
        daemon = stack.enter_context(Daemon(tmp_path, cameras, workers=1))
        recorder = stack.enter_context(Recorder(daemon.endpoint))
        daemon.wait_until("running", "other")
        yield SimpleNamespace(server=server, camera=camera, daemon=daemon, recorder=recorder)
        recorder.more("mask", "other")
        assert recorder.missed_nothing("other")
        assert daemon.metric("worker_restarts_total") == 0 and "Traceback" not in daemon.log


def test_a_server_that_is_absent_at_start_then_killed_then_frozen(site):
    server, daemon, recorder = site.server, site.daemon, site.recorder
    daemon.wait_until("offline", "victim")
    assert daemon.request("/healthz")[0] == daemon.request("/readyz")[0] == 200
    server.start()
    recorder.more("mask", "victim", seconds=RESUME + 1)

    daemon.wait_until("running")
    server.kill()
    daemon.wait_until("offline", "victim", seconds=5)
    assert daemon.metric("camera_state", camera="victim", state="offline") == 1
    server.start()
    recorder.more("mask", "victim", seconds=RESUME)

    daemon.wait_until("running")
    server.process.send_signal(signal.SIGSTOP)
    daemon.wait_until("offline", "victim", seconds=10)
    server.process.send_signal(signal.SIGCONT)
    recorder.more("mask", "victim", seconds=RESUME)

    wait_for(lambda: [event.header["type"] for event in recorder.of("event", "victim")].count("online") == 3)
    assert len(recorder.of("background", "victim")) == 1  # the model outlives the connection


def test_a_change_of_codec_then_of_resolution(site, tmp_path):
    hevc = write_clip(tmp_path / "hevc.mp4", street(24), codec="libx265")
    larger = write_clip(tmp_path / "larger.mp4", street(24, (480, 270)))
    site.server.start()
    site.recorder.more("mask", "victim")
    site.camera.clip = hevc
    wait_for(
        lambda: (
            site.daemon.cameras()["victim"]["reconnects"] and "offline" in site.daemon.events("victim")[-2:]
        )
    )
    site.recorder.more("mask", "victim", count=10, seconds=RESUME)
    site.camera.clip = larger
    wait_for(lambda: site.recorder.of("mask", "victim")[-1].array.shape == (270, 480), RESUME + 1)
    assert site.recorder.of("background", "victim")[-1].array.shape == (270, 480, 3)


def test_damaged_packets_and_timestamps_that_jump(site):
    site.server.start()
    site.recorder.more("mask", "victim")
    noise = random.Random(0)
    site.camera.spoil = lambda data: data[: len(data) // 2] + noise.randbytes(len(data) - len(data) // 2)
    wait_for(lambda: site.daemon.metric("frames_damaged_total", camera="victim") > 5)
    site.camera.spoil = lambda data: data
    wait_for(
        lambda: not any(mask.header["damaged"] for mask in site.recorder.more("mask", "victim", count=12))
    )

    site.camera.clock_error = 3600
    wait_for(lambda: site.recorder.more("mask", "victim")[-1].header["pts"] > 3600, RESUME)
    site.recorder.more("mask", "victim", count=5, seconds=RESUME)
    assert len(site.recorder.of("background", "victim")) == 1  # an hour did not pass


def test_steps_of_the_system_clock(tmp_path, steady):
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None) or missing(
        "needs libfaketime"
    )
    offset = tmp_path / "offset"
    offset.write_text("+0")
    faked = {
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_CACHE_DURATION": "1",
        "DONT_FAKE_MONOTONIC": "1",
    }
    faked |= {"LD_PRELOAD": str(library), "NO_FAKE_STAT": "1"}
    with (
        Daemon(tmp_path, {"cam": steady}, environment=faked) as daemon,
        Recorder(daemon.endpoint) as recorder,
    ):
        daemon.wait_until("running")
        for step in 86400, -86400:
            offset.write_text(f"{step:+d}")
            wait_for(lambda step=step: abs(recorder.more("mask")[-1].timestamp - time.time() - step) < 60)
            recorder.more("mask", count=10)
        assert recorder.missed_nothing("cam") and len(recorder.of("background")) == 1
        assert daemon.metric("worker_restarts_total") == 0


def test_overload_sheds_frames_fairly_and_builds_no_lag(tmp_path, steady, plug_ins):
    cameras = dict.fromkeys("ab", steady | {"initializer": "slow"})
    with Daemon(tmp_path, cameras, environment=plug_ins, workers=1) as daemon:
        daemon.wait_until("running")
        with Recorder(daemon.endpoint, kinds=["mask"]) as recorder:
            recorder.more("mask", count=40, seconds=30)
        assert daemon.metric("overloaded") == 2 and "overloaded" in daemon.log
        for status in daemon.cameras().values():
            assert status["dropped"] > status["processed"]
            assert status["dropped"] + status["processed"] == status["read"]
    assert abs(len(recorder.of("mask", "a")) - len(recorder.of("mask", "b"))) <= 6
    # Had every frame been kept, the masks would be of consecutive frames, ever further behind.
    assert recorder.of("mask", "a")[-1].frame - recorder.of("mask", "a")[0].frame > 40
