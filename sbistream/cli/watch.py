import contextlib
import json
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sbistream.errors import Failure

if TYPE_CHECKING:
    from sbistream.wire.message import Message

ServerKey = Annotated[Path | None, typer.Option(help="For CURVE: the publisher's .key file.")]


def watch(
    endpoint: Annotated[str, typer.Argument()] = "tcp://127.0.0.1:5555",
    camera: Annotated[list[str] | None, typer.Option(help="Only this camera. May be repeated.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="mask, background, event, status or frame.")] = None,
    save: Annotated[Path | None, typer.Option("--save", "--out", help="Write the pictures here.")] = None,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many messages.")] = None,
    timeout: Annotated[
        float | None, typer.Option(min=0, max=1e6, help="Fail after this much silence.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each header as a line of JSON.")] = False,
    server_key: ServerKey = None,
    key: Annotated[Path | None, typer.Option(help="For CURVE: this client's .key_secret file.")] = None,
) -> None:
    """Print, or save, what is being published."""
    from sbistream.wire.subscriber import subscribe

    messages = subscribe(endpoint, camera or None, kind or None, timeout, server_key=server_key, key=key)
    try:
        with messages, contextlib.suppress(KeyboardInterrupt):
            for message in islice(messages, count):
                print(json.dumps(message.header) if as_json else _line(message), flush=True)
                if save and message.payload:
                    _save(message, save)
    except TimeoutError as error:
        raise Failure(f"{endpoint}: {error}") from None


def _line(message: "Message") -> str:
    header = message.header
    by_kind: dict[str, dict[str, object]] = {
        "mask": {"frame": message.frame, "regions": len(message.regions)},
        "event": {key: header[key] for key in ("type", "zone", "box", "reason") if key in header},
        "status": {key: header[key] for key in ("state", "reason", "read", "dropped") if header.get(key)},
    }
    fields = by_kind.get(message.kind, {"frame": message.frame, "size": header.get("size")})
    if message.missed:
        fields["missed"] = message.missed
    details = " ".join(f"{key}={value}" for key, value in fields.items())
    line = f"{message.camera} {message.kind} #{message.sequence} {details}"
    return "".join(filter(str.isprintable, line))


def _save(message: "Message", folder: Path) -> None:
    from urllib.parse import quote

    from PIL import Image

    # The names come from the network, so they must not be able to leave the folder.
    camera, run, kind = (
        quote(name, safe="").replace(".", "%2E") for name in (message.camera, message.run, message.kind)
    )
    stem = folder / (camera or "_") / f"{kind}-{run}-{message.sequence:06d}"
    stem.parent.mkdir(parents=True, exist_ok=True)
    if message.kind == "mask" and message.array is not None:
        Image.fromarray(message.array).save(f"{stem}.png", compress_level=1)
    else:
        Path(f"{stem}.{'jpg' if message.kind == 'frame' else 'png'}").write_bytes(message.payload)
