"""`sbistream replay`."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from sbistream.cli.arguments import CameraName, ConfigFile, Frames, Json, Sets, Source
from sbistream.cli.outputs import check_output, report
from sbistream.errors import InputError

Truth = Annotated[Path | None, typer.Option(help="A folder scores the masks; an image, each background.")]
Out = Annotated[Path | None, typer.Option(help="Write background.png, masks/ and events.jsonl here.")]
Video = Annotated[Path | None, typer.Option(help="Write a video with masks and regions laid over it.")]
Publish = Annotated[
    str | None, typer.Option(metavar="ENDPOINT", help="Wait for a subscriber, then publish without loss.")
]


def replay(
    source: Source,
    truth: Truth = None,
    out: Out = None,
    video: Video = None,
    publish: Publish = None,
    frames: Frames = None,
    config: ConfigFile = None,
    camera: CameraName = None,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Run the pipeline on a recording, as fast as it goes."""
    from sbistream.cli.arguments import camera_settings, open_source
    from sbistream.evaluation.replayed import ReplaySummary
    from sbistream.evaluation.truth import BackgroundTruth, open_truth
    from sbistream.export.folder import writing_folder
    from sbistream.pipeline import Output
    from sbistream.replay import replay as outputs_of
    from sbistream.sources.ahead import read_ahead

    settings = camera_settings(source, config, camera, sets)
    known = open_truth(truth) if truth else None
    summary = ReplaySummary(known)
    _check_outputs(
        out, video, [settings.path, truth, known.path if isinstance(known, BackgroundTruth) else None]
    )
    recording = open_source(settings, frames)
    with ExitStack() as stack:
        sinks: list[Callable[[Output], None]] = [summary.add]
        if out:
            sinks.append(stack.enter_context(writing_folder(out)))
        if video:
            from sbistream.export.video import writing_video

            sinks.append(stack.enter_context(writing_video(video, settings)))
        if publish:
            from sbistream.daemon.lossless import publishing

            sinks.append(stack.enter_context(publishing(publish, camera or "replay")))
        decoded = stack.enter_context(read_ahead(recording))
        for output in stack.enter_context(read_ahead(outputs_of(decoded, settings))):
            for sink in sinks:
                sink(output)
    result = summary.result(part=frames is not None, thinned=settings.fps is not None)
    report(result, as_json, *_lines(result))


def _check_outputs(out: Path | None, video: Path | None, inputs: list[Path | None]) -> None:
    from sbistream.export.folder import BACKGROUND, EVENTS, MASKS

    if video:
        check_output(video, inputs)
    if not out:
        return
    check_output(out / BACKGROUND, inputs)
    check_output(out / EVENTS, inputs)
    check_output(out / MASKS, inputs, folder=True)
    for path in filter(None, [video, *inputs]):
        if path.resolve().is_relative_to((out / MASKS).resolve()):
            raise InputError(f"{path}: is inside {out / MASKS}, which a replay replaces")


def _lines(result: dict[str, Any]) -> list[str]:
    backgrounds = result["backgrounds"]
    scored = f", {result['scored_frames']} of them scored" if "scored_frames" in result else ""
    return [
        f"{result['frames']} frames{scored}; {len(backgrounds)} background(s); {result['events']} event(s).",
        *(
            "Background {id}, from frame {frame}: AGE {age:.4f}, pEPs {peps:.4%}".format_map(background)
            for background in backgrounds
            if "age" in background
        ),
    ]
