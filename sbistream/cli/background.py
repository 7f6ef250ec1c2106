"""`sbistream background`."""

import json
import logging
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from sbistream.cli.arguments import CameraName, ConfigFile, Frames, Json, Sets, Source
from sbistream.cli.outputs import check_output, report
from sbistream.errors import InputError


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
    from sbistream.background import fed_with
    from sbistream.cli.arguments import camera_settings, open_source
    from sbistream.evaluation.metrics import thinning
    from sbistream.evaluation.truth import BackgroundTruth
    from sbistream.export.sizes import enlarged
    from sbistream.sources.ahead import read_ahead
    from sbistream.sources.images import check_image_name, write_image

    if not output and not truth:
        raise InputError("give -o FILE to write the background, or --truth IMAGE to score it")
    if initializer:
        configured = camera_settings(source, config, camera, None).initializer.name if config else None
        sets = _choosing(initializer, configured, sets or [])
    settings = camera_settings(source, config, camera, sets, max_width=None)
    known = BackgroundTruth.at(truth) if truth else None
    if output:
        check_image_name(output)
        check_output(output, [settings.path, known.path if known else None])
    with read_ahead(open_source(settings, frames)) as decoded:
        first = next(decoded)
        whole = chain([first], decoded)
        estimate = fed_with(known.matching(whole) if known else whole, settings).snapshot()()
    image = enlarged(estimate.image, first.source_size)
    if output:
        write_image(output, image)
    name = settings.initializer.name
    if how := thinning(estimate.diagnostics):
        logging.warning("%s %s", name, how)
    scores = {**known.score(image), "derived": known.derived} if known else {}
    result = {**scores, "initializer": name, "size": first.source_size, "diagnostics": estimate.diagnostics}
    report(result, as_json, "{} background, {}x{}".format(name, *first.source_size))


def _choosing(initializer: str, configured: str | None, sets: list[str]) -> list[str]:
    """`sets` with `initializer` in place of any other choice. A config's options stay if they are its own."""
    choices = ("initializer", "initializer.name")
    others = [text for text in sets if text.partition("=")[0].strip() not in choices]
    return others if initializer == configured else [f"initializer={json.dumps(initializer)}", *others]
