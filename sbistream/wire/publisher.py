"""One camera's side of the wire: numbers its messages, and encodes only those that someone wants."""

import secrets
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import zmq
from pydantic_core import to_json

from sbistream.wire.message import ENCODINGS, KINDS, VERSION, topic

RESEND_GAP = 1.0
"""Least seconds between two sendings of one background, however many subscribers join."""

Content = Callable[[], tuple[dict[str, Any], bytes]]
"""Makes a message's own header fields and its payload."""

_EVENTS, _POLLIN, _MORE = zmq.EVENTS, int(zmq.POLLIN), int(zmq.SNDMORE)


class Publisher:
    """Owns a verbose XPUB socket, and so belongs to one thread."""

    def __init__(self, socket: zmq.Socket[bytes], camera: str) -> None:
        self._socket = socket
        self._identity = {"version": VERSION, "camera": camera, "run": secrets.token_hex(8)}
        self._topics = {kind: topic(kind, camera) for kind in KINDS}
        self._sequence = dict.fromkeys(KINDS, -1)
        self._subscriptions: set[bytes] = set()
        self._wanted: set[str] = set()
        self._background: Callable[[], list[bytes]] | None = None
        self._owed = False
        self._resent = -RESEND_GAP

    @property
    def has_subscribers(self) -> bool:
        return bool(self._wanted)

    def attend(self) -> None:
        """Take note of who came and went, and send the current background to those who came."""
        while self._socket.get(_EVENTS) & _POLLIN:  # type: ignore[operator]
            notice = self._socket.recv()
            joined, prefix = notice[:1] == b"\x01", notice[1:]
            if joined and any(name.startswith(prefix) for name in self._topics.values()):
                self._subscriptions.add(prefix)
                self._owed |= self._topics["background"].startswith(prefix)
            else:
                self._subscriptions.discard(prefix)
            prefixes = tuple(self._subscriptions)
            self._wanted = {kind for kind, name in self._topics.items() if name.startswith(prefixes)}
            # Pictures are opt-in: a subscription to everything does not have them encoded.
            if not self._topics["frame"].startswith(tuple(filter(None, prefixes))):
                self._wanted.discard("frame")
        if self._owed and self._background and time.monotonic() - self._resent >= RESEND_GAP:
            self._resent = time.monotonic()
            self._send("background", self._background)

    def publish(self, kind: str, content: Content) -> None:
        self._sequence[kind] += 1
        sequence = self._sequence[kind]

        def parts() -> list[bytes]:
            fields, payload = content()
            header = {**self._identity, "kind": kind, "sequence": sequence, "encoding": ENCODINGS.get(kind)}
            return [self._topics[kind], to_json(header | fields, inf_nan_mode="null"), payload]

        if kind == "background":
            parts = self._background = cache(parts)
        self._send(kind, parts)

    def _send(self, kind: str, parts: Callable[[], list[bytes]]) -> None:
        self._owed &= kind != "background"
        if kind in self._wanted:
            name, header, payload = parts()
            self._socket.send(name, _MORE)
            self._socket.send(header, _MORE)
            self._socket.send(payload)
