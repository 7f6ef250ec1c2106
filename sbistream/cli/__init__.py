"""The command line. A command's module imports what is heavy only when the command runs."""

import logging
import sys
from importlib import import_module

import typer

from sbistream.errors import Failure, InputError

COMMANDS = (
    "demo",
    "run",
    "check",
    "watch",
    "replay",
    "background",
    "score",
    "evaluate",
    "certify",
    "plan",
    "proxy",
    "keygen",
)


def main() -> None:
    app = typer.Typer(
        help="Empty-scene backgrounds and foreground masks from IP cameras and recordings.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    for name in [name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS:
        app.command(name)(getattr(import_module(f"sbistream.cli.{name}"), name))
    logging.basicConfig(format="sbistream: %(message)s")
    try:
        app(prog_name="sbistream")
    except (InputError, Failure, OSError) as error:
        print(f"sbistream: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
