from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbistream.cli.arguments import ConfigFile, Sets, daemon_config
from sbistream.errors import InputError

if TYPE_CHECKING:
    from sbistream.config import Config

Publish = Annotated[str | None, typer.Option(metavar="ENDPOINT", help="Instead of tcp://127.0.0.1:5555.")]
Listen = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Instead of 127.0.0.1:9108.")]


def run(
    target: Annotated[
        str | None,
        typer.Argument(
            metavar="CONFIG.yaml|SOURCE", help="A config file, or one camera's URL, device or file."
        ),
    ] = None,
    config: ConfigFile = None,
    sets: Sets = None,
    name: Annotated[str, typer.Option(help="The camera's name, for a SOURCE.")] = "camera",
    publish: Publish = None,
    listen: Listen = None,
    shard: Annotated[
        str, typer.Option(metavar="I/N", help="Serve share I of N of the cameras, from 0.")
    ] = "0/1",
    log_level: Annotated[str | None, typer.Option(help="debug, info, warning or error.")] = None,
    log_format: Annotated[str | None, typer.Option(help="text or json.")] = None,
) -> None:
    """Run the daemon."""
    from sbistream.daemon.service import run_daemon
    from sbistream.daemon.shards import Shard

    given = {
        "publish.endpoint": publish,
        "http.listen": listen,
        "log.level": log_level,
        "log.format": log_format,
    }
    sections: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if not (target or config):
        raise InputError("give a config file or a source; `sbistream demo` needs neither")

    def load() -> "Config":
        if target:
            return daemon_config(target, config, sets, name, sections)
        return daemon_config(str(config), None, sets, name, sections)

    raise typer.Exit(run_daemon(load, Shard.parse(shard), _say_where))


def _say_where(config: "Config") -> None:
    print(f"Live page: http://{config.http.listen}/")
    print(f"Metrics:   http://{config.http.listen}/metrics")
    print(f"Messages:  sbistream watch {config.publish.endpoint}")
    print("The first start compiles kernels, which takes up to a minute. Ctrl-C stops.", flush=True)
