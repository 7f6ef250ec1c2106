import json
import socket
import subprocess
import sys
import time
import urllib.request
from base64 import b64encode

import cv2
import numpy as np
import pytest

from sbistream.sources.recording import open_recording
from sbistream.sources.synthetic import empty_street
from tests.rig import free_port, wait_for
from tests.rig.cameras import MjpegCamera, RtspCamera, street
from tests.rig.daemon import COLD_START, Daemon, Recorder
from tests.rig.servers import mediamtx, prometheus
from tests.support import cli, cli_json, data


def test_real_traffic_over_rtsp_gives_an_empty_road_masks_and_metrics(tmp_path):
    footage = data("clips/traffic-720p.mp4")
    sample = np.stack(
        [frame.bgr() for frame in open_recording(footage, max_width=640) if frame.number % 12 == 0]
    )
    road = np.median(sample, axis=0).astype(np.uint8)
    with (
        mediamtx(tmp_path).start() as server,
        RtspCamera(footage, server.port) as camera,
        Daemon(tmp_path, {"road": {"source": camera.url, "bootstrap": 10}}) as daemon,
        prometheus(tmp_path, f"127.0.0.1:{daemon.port}").start() as scraper,
    ):
        background = daemon.wait_until("running").next("background")
        assert background.header["size"] == [640, 360] and background.header["source_size"] == [1280, 720]
        assert (cv2.absdiff(background.array, road).max(axis=2) > 40).mean() < 0.005

        with Recorder(daemon.endpoint, kinds=["mask", "frame"]) as recorder:
            wait_for(lambda: sum(mask.regions != [] for mask in recorder.of("mask")) > 50)
        frames = {message.frame: message.array for message in recorder.of("frame")}
        masks = [mask for mask in recorder.of("mask") if mask.frame in frames]
        cars = np.stack([cv2.absdiff(frames[mask.frame], road).max(axis=2) for mask in masks])
        masked = np.stack([mask.array > 0 for mask in masks])
        assert masked[cars > 70].mean() > 0.8
        assert masked[cars < 8].mean() < 0.01

        query = "sbistream_latency_seconds_count%7Bcamera=%22road%22%7D%3E0"
        url = f"http://127.0.0.1:{scraper.port}/api/v1/query?query={query}"
        wait_for(lambda: json.load(urllib.request.urlopen(url))["data"]["result"])


def test_the_daemon_publishes_the_masks_that_a_replay_writes(tmp_path, clip):
    cli("replay", clip, "--set", "bootstrap=1", "--out", tmp_path / "out")
    daemon = Daemon(tmp_path, {"yard": {"source": str(clip)}})
    with Recorder(daemon.endpoint) as recorder, daemon:
        assert daemon.process.wait(COLD_START) == 0
    assert (
        recorder.of("status")[-1].header | {"state": "ended", "dropped": 0}
        == recorder.of("status")[-1].header
    )
    assert [mask.frame for mask in recorder.of("mask")] == list(range(13, 50))
    assert any(mask.regions for mask in recorder.of("mask"))
    for mask in recorder.of("mask"):
        replayed = cv2.imread(str(tmp_path / f"out/masks/bin{mask.frame:06d}.png"), cv2.IMREAD_GRAYSCALE)
        assert np.array_equal(mask.array, replayed)


def test_the_demo_recovers_its_street_and_stops_cleanly():
    endpoint, listen = f"tcp://127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "sbistream", "demo", "--publish", endpoint, "--listen", listen]
    with Recorder(endpoint) as recorder, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert listen in demo.stdout.readline()
            assert recorder.more("mask", seconds=COLD_START)[0].regions
        finally:
            demo.terminate()
        assert demo.wait(5) == 0
    error = cv2.absdiff(recorder.of("background")[0].array, empty_street())
    assert (error.max(axis=2) > 20).mean() < 0.002


def test_mjpeg_with_a_login_and_a_size_that_changes_in_mid_stream(tmp_path):
    authorization = "Basic " + b64encode(b"viewer:p@ss w+rd").decode()
    with MjpegCamera(street(20), authorization) as camera:
        source = {"source": camera.url, "username": "viewer", "password": "p@ss w+rd"}
        with Daemon(tmp_path, {"door": source}) as daemon:
            assert daemon.wait_until("running").next("mask").array.shape == (180, 320)
            camera.pictures = street(20, (161, 91))
            wait_for(lambda: daemon.next("mask").array.shape == (91, 161))
            assert daemon.cameras()["door"]["reconnects"] == 0


def test_orders_the_fps_limit_and_pictures_over_http(tmp_path, steady):
    with Daemon(tmp_path, {"a b{1}": steady | {"fps": 5}}) as daemon, Recorder(daemon.endpoint) as recorder:
        camera = "/cameras/a%20b%7B1%7D"
        first = daemon.wait_until("running").next("background")
        assert daemon.request("/readyz")[0] == 200
        assert daemon.request(f"{camera}/background.png") == (200, first.payload)
        assert daemon.request("/cameras/other/background.png")[0] == 404

        masks = recorder.more("mask", count=11)
        assert 2.2 < (masks[10].frame - masks[0].frame) / 10 < 2.9  # 5 of 12.5 frames a second
        assert daemon.metric("frames_skipped_total", camera="a b{1}") > 0

        daemon.request(f"{camera}/pause", "POST")
        wait_for(lambda: daemon.metric("learning_paused") == 1)
        daemon.request(f"{camera}/resume", "POST")
        wait_for(lambda: daemon.metric("learning_paused") == 0)
        daemon.request(f"{camera}/bootstrap", "POST")
        wait_for(lambda: len(recorder.of("background")) == 2)
        assert (
            recorder.more("mask")[0].header["background"]
            == recorder.of("background")[1].header["background"]
            == 1
        )


@pytest.mark.parametrize("initializer", ["median", "som", "nrpca", "ws2006", "rsl2011", "photomontage"])
def test_every_initializer_runs_live_and_estimates_again(tmp_path, steady, initializer):
    camera = steady | {"initializer": initializer, "segmenter": "native", "refresh": 0.5, "max_width": 160}
    with Daemon(tmp_path, {"cam": camera}) as daemon, Recorder(daemon.endpoint) as recorder:
        daemon.wait_until("running")
        backgrounds = recorder.more("background", count=2)
        assert {message.header["initializer"] for message in backgrounds} == {initializer}
        assert recorder.more("mask")[0].regions
        assert (daemon.metric("nrpca_certified") is not None) == (initializer == "nrpca")
        assert ("certificate" in backgrounds[0].header) == (initializer == "nrpca")


def test_reload_restarts_only_what_changed_and_survives_a_bad_file(tmp_path, steady):
    cameras = {name: dict(steady) for name in ("same", "changed", "removed")}
    with Daemon(tmp_path, cameras, workers=1) as daemon, Recorder(daemon.endpoint) as recorder:
        daemon.wait_until("running").reload("cameras:\n  same: {sauce: x}\n")
        wait_for(lambda: "unknown key 'sauce'" in daemon.log)
        assert daemon.cameras().keys() == cameras.keys() and daemon.metric("failed_reloads_total") == 1

        cameras["added"] = cameras.pop("removed")
        cameras["changed"]["max_width"] = 160
        daemon.reload()
        wait_for(lambda: recorder.of("mask", "changed")[-1].array.shape == (90, 160))
        recorder.more("mask", "added")
        assert daemon.metric("frames_read_total", camera="removed") is None
        assert recorder.missed_nothing("same")


def test_check_connects_and_says_what_it_found(tmp_path, steady):
    dead = {"source": f"rtsp://127.0.0.1:{free_port()}/none"}
    (tmp_path / "c.yaml").write_text(json.dumps({"cameras": {"up": steady, "down": dead}}))
    assert cli_json("check", tmp_path / "c.yaml")["cameras"].keys() == {"up", "down"}
    lines = cli("check", tmp_path / "c.yaml", "--connect", status=1).stdout.splitlines()
    assert lines[1].startswith("up: ok: 320x180 at 12.5 frames a second")
    assert lines[2].startswith("down: FAILED") and "refused" in lines[2]


def test_a_background_from_a_stream_needs_an_end(tmp_path, steady):
    command = "background", steady["source"], "-o", tmp_path / "b.png"
    assert "--frames" in cli(*command, status=2).stderr
    cli(*command, "--frames", "0:10")
    assert cv2.imread(str(tmp_path / "b.png")).shape == (180, 320, 3)


def test_hardware_decoding_falls_back_and_says_so(tmp_path, steady):
    cameras = {"absent": steady | {"hwaccel": "qsv"}, "unknown": steady | {"hwaccel": "abacus"}}
    with Daemon(tmp_path, cameras) as daemon:
        daemon.wait_until("running")
        assert "in software, not with qsv" in daemon.log and "in software, not with abacus" in daemon.log


@pytest.mark.parametrize("problem", ["no such file", "no images", "cannot be read", "but 0.png is 32x18"])
def test_a_bad_source_ends_the_daemon_with_one_line(tmp_path, problem):
    source = tmp_path / "source"
    if problem == "cannot be read":
        source.write_bytes(bytes(100))
    elif problem != "no such file":
        source.mkdir()
    if "0.png" in problem:
        for number, size in enumerate([(32, 18), (64, 36)]):
            cv2.imwrite(str(source / f"{number}.png"), street(1, size)[0])
    ports = "--publish", f"tcp://127.0.0.1:{free_port()}", "--listen", f"127.0.0.1:{free_port()}"
    [line] = cli("run", source, *ports, status=2).stderr.splitlines()
    assert problem in line


@pytest.mark.parametrize("taken", ["--publish", "--listen"])
def test_a_port_in_use_gets_one_line(clip, taken):
    with socket.create_server(("127.0.0.1", 0)) as other:
        ports = {"--publish": free_port(), "--listen": free_port(), taken: other.getsockname()[1]}
        options = f"--publish=tcp://127.0.0.1:{ports['--publish']}", f"--listen=127.0.0.1:{ports['--listen']}"
        [line] = cli("run", clip, *options, status=1).stderr.splitlines()
    assert f"{ports[taken]}: Address already in use" in line


def test_systemd_hears_ready_and_the_watchdog(tmp_path, steady):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        name = f"sbistream-test-{time.time_ns()}"
        systemd.bind(f"\0{name}")
        systemd.settimeout(20)
        with Daemon(tmp_path, {"cam": steady}, environment={"NOTIFY_SOCKET": f"@{name}"}) as daemon:
            assert [systemd.recv(64) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            daemon.wait_until("running")  # by now the unread notices have filled the socket's queue
            assert daemon.stop() == 0
