import signal
import stat
import subprocess

import psutil
import pytest

from tests.rig import wait_for
from tests.rig.cameras import street, write_clip
from tests.rig.daemon import Daemon, Recorder
from tests.support import missing, program


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_or_stopped_worker_is_replaced_and_resumes(tmp_path, steady):
    daemon = Daemon(tmp_path, {"a": steady, "b": steady}, workers=2, state_dir="state", stuck_after=4)
    with daemon, Recorder(daemon.endpoint) as recorder:
        daemon.wait_until("running")
        wait_for(lambda: len(list(tmp_path.glob("state/*.npz"))) == 2)
        spared, victim = daemon.workers()
        for count, blow in enumerate([signal.SIGKILL, signal.SIGSTOP], 1):
            victim.send_signal(blow)
            wait_for(lambda count=count: len({mask.run for mask in recorder.of("mask")}) == 2 + count)
            assert gone(victim) and daemon.metric("worker_restarts_total") == count
            [victim] = set(daemon.workers()) - {spared}
        assert sorted(map(recorder.missed_nothing, "ab")) == [False, True]
        assert sum("restored" in message.header for message in recorder.of("background")) == 2


def test_a_camera_that_brings_down_its_worker_twice_gets_its_own(tmp_path, steady, plug_ins):
    cameras = {"a": steady, "bad": steady | {"initializer": "cursed"}, "c": steady}
    daemon = Daemon(tmp_path, cameras, environment=plug_ins, workers=1, stuck_after=4)

    def curse(what, restarts):
        daemon.wait_until("running")
        (tmp_path / "next").write_text(what)
        (tmp_path / "next").rename(tmp_path / "curse")
        wait_for(lambda: daemon.cameras()["bad"]["state"] != "running")
        assert daemon.metric("worker_restarts_total") == restarts
        return len(daemon.wait_until("running").workers())

    with daemon:
        assert curse("raise", restarts=0) == 1
        assert curse("hang", restarts=1) == 1
        assert curse("crash", restarts=2) == 2
        with Recorder(daemon.endpoint) as recorder:
            recorder.more("mask", "a")
            assert curse("crash", restarts=3) == 2
        assert recorder.missed_nothing("a") and recorder.missed_nothing("c")


def test_killed_in_mid_save_it_leaves_no_worker_and_resumes(tmp_path, steady):
    daemon = Daemon(tmp_path, {"cam": steady}, state_dir="state", save_every=0.1)
    partial, saved = tmp_path / "state/cam.partial", tmp_path / "state/cam.npz"
    with Recorder(daemon.endpoint) as recorder:
        with daemon:
            [worker] = daemon.wait_until("running").workers()
            wait_for(saved.exists)

            def caught_saving():
                wait_for(partial.exists, every=0)
                worker.suspend()
                wait_for(lambda: worker.status() == psutil.STATUS_STOPPED)
                return partial.exists() or worker.resume()

            wait_for(caught_saving)
        wait_for(lambda: gone(worker), 5)
        assert (
            stat.S_IMODE(saved.stat().st_mode) == 0o600 and stat.S_IMODE(saved.parent.stat().st_mode) == 0o700
        )

        daemon.config["defaults"]["bootstrap"] = 3600
        with daemon:
            recorder.more("mask")  # the same subscriber, and no bootstrap
            workers = daemon.workers()
            assert daemon.stop() == 0 and all(map(gone, workers))
    assert len({mask.run for mask in recorder.of("mask")}) == 2


def test_state_that_is_corrupt_or_of_another_scene_is_set_aside(tmp_path, clip):
    cameras = {name: {"source": str(clip), "loop": True} for name in ("corrupt", "moved")}
    daemon = Daemon(tmp_path, cameras, state_dir="state")
    with daemon:
        assert daemon.wait_until("running").stop() == 0
    saved = tmp_path / "state/corrupt.npz"
    saved.write_bytes(saved.read_bytes()[:-1000])
    elsewhere = [picture[::-1, ::-1].copy() for picture in street(50)]
    cameras["moved"]["source"] = str(write_clip(tmp_path / "elsewhere.mp4", elsewhere))
    with daemon:
        daemon.wait_until("running")
        for name in cameras:
            assert f"[{name}] saved state is set aside" in daemon.log
            assert (tmp_path / f"state/{name}.rejected").exists()
            assert "restored" not in daemon.next("background", name).header


@pytest.mark.parametrize(("mount", "error"), [("size=4k", "No space left"), ("ro", "Read-only file system")])
def test_a_full_or_read_only_disk_stops_nothing(tmp_path, steady, mount, error):
    (tmp_path / "disk").mkdir()
    script = f'mount -t tmpfs -o {mount} none "$0" && exec "$@"'
    private_disk = [program("unshare"), "--mount", "--map-root-user", "sh", "-c", script, tmp_path / "disk"]
    if subprocess.run([*private_disk, "true"], capture_output=True).returncode:
        missing("needs user namespaces, to mount a disk of its own")
    daemon = Daemon(tmp_path, {"cam": steady}, prefix=private_disk, state_dir="disk", save_every=0.2)
    with daemon, Recorder(daemon.endpoint) as recorder:
        daemon.wait_until("running")
        wait_for(lambda: daemon.metric("failed_saves_total") >= 6)
        assert recorder.missed_nothing("cam")
        assert daemon.log.count(error) == 3  # repeats are held back
        assert daemon.stop() == 0
