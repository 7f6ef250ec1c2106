"""Arguments that several commands share, and what they turn into."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbistream.errors import InputError

if TYPE_CHECKING:
    from sbistream.config import Camera, Config
    from sbistream.sources.recording import Recording

CONFIG_SUFFIXES = (".yaml", ".yml", ".json", ".conf", ".cfg", ".txt")

Source = Annotated[str, typer.Argument(help="A URL, a device, a video file or a folder of images.")]
Frames = Annotated[
    str | None, typer.Option(metavar="A:B", help="Only frames A up to, but not including, B, counted from 0.")
]
ConfigFile = Annotated[Path | None, typer.Option("--config", help="Take settings from this config file.")]
CameraName = Annotated[str | None, typer.Option("--camera", help="Which of the config's cameras to act as.")]
Sets = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Set a camera key.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]


def assignments(sets: list[str] | None) -> dict[str, Any]:
    """The dotted keys and values of `--set`."""
    from sbistream.configfile import parse_value

    pairs = [text.partition("=") for text in sets or []]
    if not all(key and equals for key, equals, _ in pairs):
        raise InputError("--set takes KEY=VALUE, such as bootstrap=5")
    return {key.strip(): parse_value(key.strip(), value) for key, _, value in pairs}


def camera_settings(
    source: str, config: Path | None, camera: str | None, sets: list[str] | None, **defaults: Any
) -> "Camera":
    """Settings for `source`: the command's `defaults`, then the config file, then `--set`."""
    from sbistream.configfile import camera_for

    return camera_for(source, config, camera, assignments(sets), defaults)


def daemon_config(
    target: str, config: Path | None, sets: list[str] | None, name: str, sections: dict[str, Any]
) -> "Config":
    """What `target` stands for: a config file, or the source of one camera called `name`."""
    from sbistream import address, configfile

    if address.is_url(target) or Path(target).suffix.lower() not in CONFIG_SUFFIXES:
        return configfile.for_source(name, camera_settings(target, config, None, sets), config, sections)
    if config:
        raise InputError("give one config file, not two")
    return configfile.load(Path(target), assignments(sets), sections)


def open_source(camera: "Camera", frames: str | None) -> "Recording":
    """The frames of a camera's source, with a progress bar where there is a terminal."""
    from sbistream.address import SYNTHETIC
    from sbistream.cli.progress import track
    from sbistream.sources.feed import RateLimit
    from sbistream.sources.opening import open_frames
    from sbistream.sources.recording import Recording

    part, limit = _part(frames), RateLimit(camera.fps)
    if camera.source == SYNTHETIC and part.stop is None:
        raise InputError(f"{SYNTHETIC} has no end; say how much to take, as in --frames 0:250")
    recording = open_frames(camera, part)
    admitted = (frame for frame in track(recording, recording.length, "frames") if limit.admits(frame.time))
    return Recording(admitted, None if camera.fps else recording.length)


def _part(frames: str | None) -> slice:
    match = re.fullmatch(r"\s*([0-9]{0,12})\s*:\s*([0-9]{0,12})\s*", frames or ":")
    if not match or (match[2] and int(match[2]) <= int(match[1] or 0)):
        raise InputError("--frames takes A:B with A below B, such as 100:400, :400 or 100:")
    return slice(int(match[1] or 0), int(match[2]) if match[2] else None)
