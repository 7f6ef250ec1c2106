import signal
import threading
from pathlib import Path
from typing import Annotated

import typer

from sbistream.cli.watch import ServerKey


def proxy(
    upstreams: Annotated[list[str], typer.Argument(metavar="ENDPOINT...", help="The daemons to join.")],
    publish: Annotated[
        str, typer.Option(metavar="ENDPOINT", help="For subscribers.")
    ] = "tcp://127.0.0.1:5555",
    key: Annotated[Path | None, typer.Option(help="For CURVE: this proxy's .key_secret file.")] = None,
    client: Annotated[
        list[Path] | None, typer.Option(help="An allowed client's .key file, or a folder.")
    ] = None,
    server_key: ServerKey = None,
    is_open: Annotated[bool, typer.Option("--open", help="Allow anyone in, beyond loopback too.")] = False,
    queue: Annotated[int, typer.Option(help="Messages held for a slow subscriber.")] = 500,
) -> None:
    """Join many publishers into one endpoint."""
    import zmq

    from sbistream.config import Publish
    from sbistream.errors import InputError
    from sbistream.wire.relay import relay
    from sbistream.wire.sockets import bound, connect

    if publish in upstreams:
        raise InputError(f"{publish}: a proxy cannot join itself; give --publish another endpoint")
    if key and not (client or server_key):
        raise InputError("--key needs --client (who may subscribe), --server-key (the daemons' key), or both")
    curve = {"key_file": key, "clients": client} if client else {}
    settings = Publish.parse({"endpoint": publish, "open": is_open, "queue": queue, **curve}, "--publish")
    stop = threading.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: stop.set())
    with bound(settings) as subscribers, subscribers.context.socket(zmq.XSUB) as publishers:
        publishers.sndhwm = 0  # a subscription must never be dropped
        for upstream in dict.fromkeys(upstreams):
            connect(publishers, upstream, server_key, key if server_key else None)
        print(f"Joining {len(set(upstreams))} publishers on {publish}", flush=True)
        relay(publishers, subscribers, stop)
