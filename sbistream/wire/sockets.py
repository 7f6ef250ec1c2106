"""The two ends of a connection between a publisher and a subscriber."""

import os
import socket as sockets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import zmq

from sbistream.errors import Failure, InputError

if TYPE_CHECKING:
    from sbistream.config import Publish

KeyFile = str | os.PathLike[str] | None

STALL_MS = 3000
"""The kernel cuts off a subscriber that takes nothing for this long, which frees its queue: ZeroMQ bounds
a queue in messages, not bytes. The subscriber connects again by itself."""
LINGER_MS = 1000
MAX_SUBSCRIPTION_BYTES = 4096


def _keep_alive(socket: zmq.Socket[bytes]) -> None:
    """Notice a peer that vanished. ZeroMQ's own heartbeats would also cut off one that is merely slow."""
    socket.tcp_keepalive = 1
    socket.tcp_keepalive_idle = socket.tcp_keepalive_intvl = 5
    socket.tcp_keepalive_cnt = 3


def connect(socket: zmq.Socket[bytes], endpoint: str, server_key: KeyFile, key: KeyFile) -> None:
    """Connect to a publisher, with CURVE if given its public key's file and this client's secret one."""
    if (server_key is None) != (key is None):
        raise InputError("CURVE needs both the publisher's .key file and this client's .key_secret file")
    if server_key is not None and key is not None:
        from sbistream.wire import keys

        socket.curve_serverkey = keys.public_key(server_key)
        socket.curve_publickey, socket.curve_secretkey = keys.key_pair(key)
    _keep_alive(socket)
    socket.linger = 0
    socket.ipv6 = "[" in endpoint
    try:
        socket.connect(endpoint)
    except zmq.ZMQError:
        raise InputError("an endpoint looks like tcp://127.0.0.1:5555 or ipc:///run/masks") from None


class _AllowList:
    def __init__(self, allowed: set[bytes]) -> None:
        self._allowed = allowed

    def callback(self, domain: str, key: bytes) -> bool:
        return key in self._allowed


@contextmanager
def bound(publish: "Publish", lossless: bool = False) -> Iterator[zmq.Socket[bytes]]:
    """A verbose XPUB socket for subscribers to connect to. A lossless one waits for the slowest of them."""
    from zmq.auth.thread import ThreadAuthenticator

    from sbistream.wire import keys

    with ExitStack() as stack:
        context = zmq.Context()
        stack.callback(context.term)
        socket = stack.enter_context(context.socket(zmq.XPUB))
        socket.xpub_verbose = 1
        socket.xpub_nodrop = int(lossless)
        socket.sndhwm = publish.queue
        socket.maxmsgsize = MAX_SUBSCRIPTION_BYTES
        socket.linger = -1 if lossless else LINGER_MS
        socket.tcp_maxrt = 0 if lossless else STALL_MS
        _keep_alive(socket)
        if publish.key_file:
            socket.curve_publickey, socket.curve_secretkey = keys.key_pair(publish.key_file)
            socket.curve_server = True
            allowed = _AllowList(keys.public_keys(publish.clients))
            authenticator = ThreadAuthenticator(context)
            authenticator.start()
            stack.callback(authenticator.stop)
            authenticator.configure_curve_callback(credentials_provider=allowed)
        _bind(socket, publish.endpoint)
        try:
            yield socket
        except BaseException:
            socket.linger = 0
            raise
        finally:
            socket.close()


def _bind(socket: zmq.Socket[bytes], endpoint: str) -> None:
    if endpoint.startswith("ipc://"):  # ZeroMQ would silently take the path from whoever has it
        with sockets.socket(sockets.AF_UNIX) as probe:
            if probe.connect_ex(endpoint.removeprefix("ipc://")) == 0:
                raise Failure(f"cannot publish on {endpoint}: Address already in use")
    socket.ipv6 = "[" in endpoint
    try:
        socket.bind(endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
    except zmq.ZMQError as error:
        raise Failure(f"cannot publish on {endpoint}: {zmq.strerror(error.errno or 0)}") from None
