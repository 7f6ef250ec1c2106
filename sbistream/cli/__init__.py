"""The command line. A command's module imports what is heavy only when the command runs."""

import logging
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from sbistream.address import is_url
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


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sbistream {version('sbistream')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Empty-scene backgrounds and foreground masks from IP cameras and recordings."""


def main() -> None:
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"max_content_width": 110},
    )
    app.callback()(_options)
    for name in [name for name in sys.argv[1:2] if name in COMMANDS] or COMMANDS:
        app.command(name)(getattr(import_module(f"sbistream.cli.{name}"), name))
    logging.basicConfig(format="sbistream: %(message)s")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="sbistream", standalone_mode=False) or 0)
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", 2)
    except (InputError, Failure, OSError) as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)


def _fail(message: str, status: int) -> NoReturn:
    """A URL that was typed in the wrong place would be quoted as an argument or a path, password and all."""
    for argument in sys.argv[1:]:
        if "@" in argument and is_url(argument):
            url = argument.split("=", 1)[-1] if argument.startswith("-") else argument
            for form in url, repr(url)[1:-1], str(Path(url)):
                message = message.replace(form, "<a URL with a login>")
    print(f"sbistream: {message}", file=sys.stderr)
    sys.exit(status)
