"""Receiving what a daemon publishes."""

import math
import time
import weakref
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import zmq

from sbistream.errors import InputError
from sbistream.wire.message import KINDS, Message, topic
from sbistream.wire.sockets import KeyFile, connect

if TYPE_CHECKING:
    import zmq.asyncio


def subscribe(
    endpoint: str = "tcp://127.0.0.1:5555",
    cameras: Iterable[str] | None = None,
    kinds: Iterable[str] | None = None,
    timeout: float | None = None,
    *,
    server_key: KeyFile = None,
    key: KeyFile = None,
) -> "Subscription":
    """Messages from a daemon or proxy, for `for` or `async for`. It reconnects by itself.

    By default that is every camera, and every kind but `frame`. `TimeoutError` is raised after `timeout`
    seconds without a message. For CURVE, `server_key` is the publisher's `.key` file and `key` is this
    client's `.key_secret` file.
    """
    kinds = [kind for kind in KINDS if kind != "frame"] if kinds is None else _listed(kinds)
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"unknown kind {kind!r}; valid kinds: {', '.join(KINDS)}")
    names = [None] if cameras is None else _listed(cameras)
    socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.SUB)
    subscription = Subscription(socket, timeout)
    for prefix in {topic(kind, name) for kind in kinds for name in names}:
        socket.subscribe(prefix)
    connect(socket, endpoint, server_key, key)
    return subscription


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Subscription:
    """An endless iterator of messages, for one thread. It is also a context manager."""

    def __init__(self, socket: zmq.Socket[bytes], timeout: float | None) -> None:
        self._socket = socket
        self._awaitable: zmq.asyncio.Socket | None = None
        self._timeout = timeout
        self._latest: dict[tuple[str, str], tuple[str, int]] = {}
        self._close = weakref.finalize(self, socket.close, 0)

    def close(self) -> None:
        if self._awaitable is not None:
            self._awaitable.close(0)
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __aiter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        start = time.monotonic()
        while self._socket.poll(self._milliseconds_left(start)):
            if message := self._receive():
                return message
        raise self._timed_out()

    async def __anext__(self) -> Message:
        import zmq.asyncio

        if self._awaitable is None:
            self._awaitable = zmq.asyncio.Socket.from_socket(self._socket)
        start = time.monotonic()
        while await self._awaitable.poll(self._milliseconds_left(start)):
            if message := self._receive():
                return message
        raise self._timed_out()

    def _milliseconds_left(self, start: float) -> int | None:
        if self._timeout is None:
            return None
        return max(math.ceil((start + self._timeout - time.monotonic()) * 1000), 0)

    def _timed_out(self) -> TimeoutError:
        return TimeoutError(f"no message for {self._timeout:g} seconds")

    def _receive(self) -> Message | None:
        """The message that is waiting, unless it is a background sent again for someone else."""
        message = Message.decode(self._socket.recv_multipart())
        run, sequence = self._latest.get((message.camera, message.kind), (None, 0))
        self._latest[message.camera, message.kind] = message.run, message.sequence
        step = message.sequence - sequence if run == message.run else 1
        if step == 0:
            return None
        return replace(message, missed=step - 1) if step > 1 else message
