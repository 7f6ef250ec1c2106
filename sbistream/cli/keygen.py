from pathlib import Path
from typing import Annotated

import typer


def keygen(
    name: Annotated[Path, typer.Argument(help="Where to write NAME.key and NAME.key_secret.")],
) -> None:
    """Make a CURVE key pair, for a daemon, a proxy or a client."""
    from sbistream.wire import keys

    public, secret = keys.generate(name)
    print(f"{public}: the public key, to hand out\n{secret}: the secret key, which only you can read")
