"""`sbistream plan`."""

import json
import re
from typing import Annotated, Any

import typer

from sbistream.cli.arguments import Json
from sbistream.errors import InputError

ANSWER = (
    "A window of {frames:,} frames ({seconds:,.1f} s) can be certified.",
    "Objects cover {frame_share:.2%} of a frame, and a pixel {pixel_share:.2%} of the time.",
    "The limit for each is {limit:.2%}. One pass covers a pixel for {crossing_frames:,} frames.",
    "At {width}x{height}, `sbistream certify` needs max_window_mb: {certify_mb}.",
)
DAEMON = "The daemon needs max_window_mb: {max_window_mb}."
THINNED = "That is more frames than the daemon holds: it would certify only those that it keeps."
LONGER = "A longer window can catch a pass too many; from {frames:,} frames ({seconds:,.1f} s) on, none does."


def plan(
    resolution: Annotated[str, typer.Option(metavar="WxH", help="The camera's picture, in pixels.")],
    size: Annotated[str, typer.Option("--object", metavar="WxH", help="A box that holds one object.")],
    speed: Annotated[str, typer.Option(metavar="X[,Y]", help="Pixels a second across, and down.")],
    passes: Annotated[float, typer.Option(help="Objects that pass in a minute.")] = 1,
    objects: Annotated[int, typer.Option(help="Most objects in view at once.")] = 1,
    fps: Annotated[float, typer.Option(help="Frames a second.")] = 25,
    shift: Annotated[float, typer.Option(help="Added to each grey level.")] = 5000,
    max_width: Annotated[int, typer.Option(help="A wider picture is reduced, as in the daemon.")] = 960,
    as_json: Json = False,
) -> None:
    """Say what window a scene needs to be certified. It takes no footage."""
    from sbistream.initializers.nrpca import planning

    scene = {
        "resolution": _pair(resolution, "--resolution takes WxH, such as 1280x720"),
        "object": _pair(size, "--object takes WxH in pixels, such as 40x100"),
        "speed": _pair(speed if "," in speed else f"{speed},0", "--speed takes X or X,Y, such as 80,10"),
        "passes": passes,
        "objects": objects,
        "fps": fps,
        "shift": shift,
        "max_width": max_width,
    }
    answer = planning.plan(planning.Scene.parse(scene))
    print(json.dumps(answer, allow_nan=False) if as_json else "\n".join(_lines(answer)))


def _pair(text: str, usage: str) -> tuple[float, float]:
    try:
        first, second = map(float, re.split("[xX×,]", text))
    except ValueError:
        raise InputError(usage) from None
    return first, second


def _lines(answer: dict[str, Any]) -> list[str]:
    if not answer["certifiable"]:
        return ["No window will do.", *answer["reasons"]]
    window, longer = answer["window"], answer["any_window_from"]
    daemon = DAEMON if window["max_window_mb"] else THINNED
    lines = [line.format_map(answer | window) for line in (*ANSWER, daemon)]
    return lines if longer == window else [*lines, LONGER.format_map(longer)]
