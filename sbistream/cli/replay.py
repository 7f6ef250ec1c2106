"""`sbistream replay`."""

from pathlib import Path
from typing import Annotated

import typer

from sbistream.cli.arguments import CameraName, ConfigFile, Frames, Json, Sets, Source


def replay(
    source: Source,
    truth: Annotated[
        Path | None, typer.Option(help="A folder scores the masks; an image scores each background.")
    ] = None,
    frames: Frames = None,
    config: ConfigFile = None,
    camera: CameraName = None,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Run the pipeline on a recording, as fast as it goes."""
    from sbistream.cli.arguments import camera_settings, open_source
    from sbistream.cli.outputs import report
    from sbistream.evaluation.replayed import ReplaySummary
    from sbistream.evaluation.truth import open_truth
    from sbistream.replay import replay as run

    settings = camera_settings(source, config, camera, sets)
    summary = ReplaySummary(open_truth(truth) if truth else None)
    for output in run(open_source(settings, frames), settings):
        summary.add(output)
    report(summary.result(part=frames is not None), as_json)
