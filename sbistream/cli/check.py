import json
from typing import Annotated

import typer

from sbistream.cli.arguments import Json, Sets, daemon_config

AT_ONCE = 16


def _print_schema(wanted: bool) -> None:
    if wanted:
        from sbistream.config import Config

        print(json.dumps(Config.model_json_schema(), indent=2))
        raise typer.Exit


def check(
    target: Annotated[str, typer.Argument(metavar="CONFIG.yaml|SOURCE")],
    connect: Annotated[
        bool, typer.Option("--connect", help="Try each camera, and say what it sends.")
    ] = False,
    sets: Sets = None,
    as_json: Json = False,
    schema: Annotated[
        bool,
        typer.Option(
            "--schema", callback=_print_schema, is_eager=True, help="Print the JSON Schema, for editors."
        ),
    ] = False,
) -> None:
    """Validate a config file, or one source."""
    from sbistream import address
    from sbistream.daemon.shards import Shard
    from sbistream.wire import keys

    loaded = daemon_config(target, None, sets, "camera", {})
    cameras = Shard().cameras(loaded)
    if loaded.publish.key_file:
        keys.key_pair(loaded.publish.key_file)
        keys.public_keys(loaded.publish.clients)
    findings = dict.fromkeys(cameras, (True, ""))
    if connect:
        from concurrent.futures import ThreadPoolExecutor

        from sbistream.cli.progress import track
        from sbistream.sources.opening import probe

        with ThreadPoolExecutor(AT_ONCE) as pool:
            results = track(pool.map(probe, cameras.values()), len(cameras), "cameras")
            findings = dict(zip(cameras, results, strict=True))
    if as_json:
        described = {
            name: camera.model_dump(mode="json", exclude={"password"}, warnings=False)
            | {"source": address.shown(camera.source), "ok": findings[name][0], "found": findings[name][1]}
            for name, camera in cameras.items()
        }
        print(
            json.dumps({"cameras": described, "publish": loaded.publish.endpoint, "http": loaded.http.listen})
        )
    else:
        print(f"{address.shown(target)}: valid, with {len(cameras)} camera{'s' * (len(cameras) > 1)}")
        for name, (works, found) in findings.items():
            if found:
                print(f"{name}: {'ok' if works else 'FAILED'}: {found}")
    raise typer.Exit(0 if all(works for works, _ in findings.values()) else 1)
