"""Joins many publishers into one endpoint: cameras within a daemon, or daemons behind a proxy."""

import threading

import zmq

_POLLIN, _MORE = int(zmq.POLLIN), int(zmq.SNDMORE)
_SUBSCRIBE, _CANCEL = b"\x01", b"\x00"


def relay(publishers: zmq.Socket[bytes], subscribers: zmq.Socket[bytes], stop: threading.Event) -> None:
    """Pass messages from an XSUB to an XPUB socket, and subscriptions back, until `stop`."""
    subscribed: set[bytes] = set()
    watched = [(publishers, _POLLIN), (subscribers, _POLLIN)]
    while not stop.is_set():
        for socket, _ in zmq.zmq_poll(watched, 100):
            if socket is subscribers:
                _pass_subscription(subscribers.recv(), publishers, subscribed)
                continue
            while (part := publishers.recv(copy=False)).more:
                subscribers.send(part, _MORE, copy=False)
            subscribers.send(part, copy=False)


def _pass_subscription(notice: bytes, publishers: zmq.Socket[bytes], subscribed: set[bytes]) -> None:
    """Every new subscriber is announced, so that it gets the background; only the last to leave is.

    An XSUB socket counts subscriptions, so a repeat is taken back at once. The count stays at one, and that
    cancellation goes no further.
    """
    verb, prefix = notice[:1], notice[1:]
    if verb == _SUBSCRIBE:
        publishers.send(notice)
        if prefix in subscribed:
            publishers.send(_CANCEL + prefix)
        subscribed.add(prefix)
    elif verb == _CANCEL and prefix in subscribed:
        publishers.send(notice)
        subscribed.remove(prefix)
