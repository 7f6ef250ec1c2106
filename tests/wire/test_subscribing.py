"""A publisher, two relays in a row (a daemon's and a proxy's) and subscribers, over real sockets."""

import asyncio
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest
import zmq

import sbistream
from sbistream.config import Publish
from sbistream.errors import Failure
from sbistream.wire.publisher import Publisher
from sbistream.wire.relay import relay
from sbistream.wire.sockets import bound
from tests.rig import free_port, wait_for


def content():
    return {"timestamp": 0.0}, b""


class Wire:
    def __init__(self, stack):
        stop = threading.Event()
        endpoints = [f"tcp://127.0.0.1:{free_port()}" for _ in range(3)]
        self.endpoint = endpoints[-1]
        first, *fronts = [stack.enter_context(bound(Publish(endpoint=endpoint))) for endpoint in endpoints]
        self.publisher = Publisher(first, "cam1")
        for upstream, front in zip(endpoints, fronts, strict=False):
            back = stack.enter_context(front.context.socket(zmq.XSUB))
            back.linger = 0
            back.connect(upstream)
            thread = threading.Thread(target=relay, args=(back, front, stop))
            thread.start()
            stack.callback(thread.join)
        stack.callback(stop.set)

    def encodes(self, kind):
        """Publish one message, and say whether it had to be made."""
        made = []
        self.publisher.attend()
        self.publisher.publish(kind, lambda: made.append(kind) or content())
        return bool(made)

    def attend(self, seconds):
        for _ in range(round(seconds * 50)):
            self.publisher.attend()
            time.sleep(0.02)


@pytest.fixture
def wire():
    with ExitStack() as stack:
        yield Wire(stack)


def test_only_what_is_wanted_is_encoded_and_only_while_it_is(wire):
    with sbistream.subscribe(wire.endpoint, ["cam", "cam10"]):
        wire.attend(0.4)
        assert not wire.encodes("mask")
    with sbistream.subscribe(wire.endpoint):
        with sbistream.subscribe(wire.endpoint):
            wire.attend(0.4)
        wire.attend(0.2)
        assert wire.encodes("mask") and not wire.encodes("frame")
    wait_for(lambda: not wire.encodes("mask"), 5)


def test_each_late_subscriber_gets_the_background_once(wire):
    made = []
    wire.publisher.publish("background", lambda: made.append(1) or content())
    with ExitStack() as stack:
        subscribers = []
        for _ in range(2):
            subscribers.append(stack.enter_context(sbistream.subscribe(wire.endpoint, timeout=0.3)))
            wire.attend(1.3)
        for subscriber in subscribers:
            assert next(subscriber).kind == "background"
            with pytest.raises(TimeoutError):
                next(subscriber)
    assert made == [1]


def test_a_subscriber_that_fell_behind_is_told_how_many_it_missed(wire):
    with sbistream.subscribe(wire.endpoint, "cam1", "event", timeout=0.5) as subscriber:
        wait_for(lambda: wire.encodes("event"))
        got = [next(subscriber)]
        for _ in range(20_000):
            wire.publisher.publish("event", lambda: ({"timestamp": 0.0}, bytes(2000)))
        with pytest.raises(TimeoutError):
            got.extend(subscriber)
        wait_for(lambda: wire.encodes("event"))
        got.append(next(subscriber))
    missed = sum(message.missed for message in got)
    assert missed > 0 and len(got) + missed == 20_002


def test_async_for(wire):
    async def receive():
        got = []
        with sbistream.subscribe(wire.endpoint, kinds=["event"], timeout=0.5) as subscriber:
            wait_for(lambda: wire.encodes("event"))
            asyncio.get_running_loop().call_later(0.1, wire.encodes, "event")
            with pytest.raises(TimeoutError):
                async for message in subscriber:
                    got.append(message.kind)
        return got

    assert asyncio.run(receive()) == ["event", "event"]


def test_an_unknown_kind_is_answered_with_the_valid_ones():
    with pytest.raises(sbistream.InputError, match="mask, background"):
        sbistream.subscribe(kinds=["masks"])


def test_an_ipc_path_is_not_taken_from_its_owner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    publish = Publish(endpoint="ipc://masks")
    with bound(publish), pytest.raises(Failure, match="in use"), bound(publish):
        pass


@pytest.mark.parametrize(
    "arguments",
    [["-m", "sbistream", "--help"], ["-c", "import sbistream; sbistream.subscribe().close()"]],
    ids=["help", "subscriber"],
)
def test_nothing_heavy_is_loaded(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sbistream" in loaded and not loaded & {"numba", "cv2", "av"}
