"""Publishing a replay: at the subscriber's pace, and with nothing lost."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from sbistream.config import Publish
from sbistream.daemon import messages
from sbistream.pipeline import Output
from sbistream.wire.publisher import Publisher
from sbistream.wire.sockets import bound

log = logging.getLogger(__name__)

SETTLE = 0.3
"""Seconds for a subscriber's other topics to follow its first."""


@contextmanager
def publishing(endpoint: str, camera: str) -> Iterator[Callable[[Output], None]]:
    """Wait for a subscriber, and yield a function that publishes an output. A last status says `ended`."""
    with bound(Publish.parse({"endpoint": endpoint}, "--publish"), lossless=True) as socket:
        publisher = Publisher(socket, camera)
        log.warning("waiting for a subscriber to camera %r on %s", camera, endpoint)
        while not publisher.has_subscribers:
            socket.poll()
            time.sleep(SETTLE)
            publisher.attend()

        def send(output: Output) -> None:
            publisher.attend()
            messages.publish(publisher, replace(output, frame=replace(output.frame, timestamp=time.time())))

        yield send
        publisher.publish("status", lambda: ({"timestamp": time.time(), "state": "ended"}, b""))
