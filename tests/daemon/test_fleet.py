import subprocess
import sys
from contextlib import ExitStack

import pytest

from sbistream.daemon.shards import Shard
from tests.rig import free_port, wait_for
from tests.rig.daemon import Daemon, Recorder
from tests.support import cli


def test_three_shards_behind_a_proxy_with_curve(tmp_path, steady):
    for name in "shards", "proxy", "app", "stranger":
        cli("keygen", tmp_path / name)
    cameras = {f"cam{number}": steady | {"max_width": 80} for number in range(9)}
    publish = {"key_file": "shards.key_secret", "clients": ["proxy.key"]}
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:
        shards = [
            Daemon(tmp_path, cameras, ["--shard", f"{i}/3"], publish=publish, workers=1) for i in range(3)
        ]
        options = (
            f"--publish {endpoint} --key proxy.key_secret --server-key shards.key --client app.key".split()
        )
        command = [
            sys.executable,
            "-m",
            "sbistream",
            "proxy",
            *(shard.endpoint for shard in shards),
            *options,
        ]
        proxy = stack.enter_context(subprocess.Popen(command, cwd=tmp_path))
        stack.callback(proxy.kill)
        for shard in shards:
            stack.enter_context(shard)
        for shard in shards:
            shard.wait_until("running")
        assert sorted(name for shard in shards for name in shard.cameras()) == sorted(cameras)

        def client(name):
            keys = {"server_key": tmp_path / "proxy.key", "key": tmp_path / f"{name}.key_secret"}
            return stack.enter_context(Recorder(endpoint, **keys))

        stranger = client("stranger")
        for _ in "late", "later":
            app = client("app")
            wait_for(
                lambda app=app: all(app.of("background", name) and app.of("mask", name) for name in cameras),
                10,
            )
            assert len({(message.camera, message.run) for message in app.messages}) == len(cameras)
        assert not stranger.messages
        proxy.terminate()
        assert proxy.wait(5) == 0


def test_a_fourth_shard_takes_a_quarter_and_nothing_else_moves():
    def owner(camera, shards):
        [only] = [number for number in range(shards) if Shard(number, shards).serves(camera)]
        return only

    moves = [(owner(f"cam{number}", 3), owner(f"cam{number}", 4)) for number in range(2000)]
    assert all(after in (before, 3) for before, after in moves)
    assert 0.22 < sum(after == 3 for _, after in moves) / 2000 < 0.28


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "synthetic://", "--shard", "3/3"],
        ["run", "synthetic://", "--listen", "0.0.0.0:9108"],
        ["proxy", "tcp://127.0.0.1:1", "--publish", "tcp://*:5555"],
        ["proxy", "tcp://127.0.0.1:5555"],
        ["watch", "127.0.0.1"],
    ],
)
def test_bad_or_unsafe_arguments_get_one_line(arguments):
    assert len(cli(*arguments, status=2, timeout=30).stderr.splitlines()) == 1
