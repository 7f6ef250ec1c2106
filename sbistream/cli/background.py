"""`sbistream background`."""

from pathlib import Path
from typing import Annotated

import typer

from sbistream.cli.arguments import CameraName, ConfigFile, Frames, Json, Sets, Source


def background(
    source: Source,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The image to write.")] = None,
    initializer: Annotated[str | None, typer.Option(help="The method; patchwork by default.")] = None,
    truth: Annotated[Path | None, typer.Option(help="Score against this true background.")] = None,
    frames: Frames = None,
    config: ConfigFile = None,
    camera: CameraName = None,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Estimate one background from the whole input."""
    from itertools import chain

    from sbistream.background import fed_with
    from sbistream.cli.arguments import camera_settings, open_source
    from sbistream.cli.outputs import check_output, report
    from sbistream.errors import InputError
    from sbistream.evaluation.truth import BackgroundTruth
    from sbistream.sources.images import check_image_name, write_image

    if not output and not truth:
        raise InputError("give -o FILE to write the background, or --truth IMAGE to score it")
    chosen = [f"initializer={initializer}"] if initializer else []
    settings = camera_settings(source, config, camera, chosen + (sets or []), max_width=None)
    true_background = BackgroundTruth.at(truth) if truth else None
    if output:
        check_image_name(output)
        check_output(output, [Path(source), true_background.path if true_background else None])
    recording = iter(open_source(settings, frames))
    first = next(recording)
    if true_background:
        true_background.check_size(first.source_size)
    estimate = fed_with(chain([first], recording), settings).snapshot()()
    image = estimate.image
    if output:
        write_image(output, image)
    scores = {**true_background.score(image), "derived": true_background.derived} if true_background else {}
    report({**scores, "initializer": settings.initializer.name, "diagnostics": estimate.diagnostics}, as_json)
