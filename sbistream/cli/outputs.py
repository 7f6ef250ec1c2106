"""What the offline commands print, and the checks on where they write."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sbistream.errors import InputError


def report(values: dict[str, Any], as_json: bool, *lines: str) -> None:
    """Print `values` as JSON, or else `lines` and the metrics among the values."""
    from sbistream.evaluation.metrics import describe

    if as_json:
        print(json.dumps(values, allow_nan=False))
        return
    derived = "The truth is derived from the frames, not the dataset's own." if values.get("derived") else ""
    print("\n".join(filter(None, [*lines, describe(values), derived])))


def check_output(path: Path, inputs: Iterable[Path | None], folder: bool = False) -> None:
    """Refuse, before any long work, a file or `folder` that cannot be written or would harm an input."""
    from sbistream.sources.images import child, sequence_input, would_be_frame

    if path.exists() and path.is_dir() != folder:
        raise InputError(f"{path}: is not a folder" if folder else f"{path}: is a folder, not a file")
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if nearest != path and not nearest.is_dir():
        raise InputError(f"{path}: cannot be written, as {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: no permission to write here")
    if folder:
        return
    real = path.resolve()
    for given in filter(os.path.exists, filter(None, inputs)):
        for used in filter(None, [sequence_input(given) or given, child(given, "groundtruth")]):
            if real.exists() and real.samefile(used):
                raise InputError(f"{path}: is an input, and will not be overwritten")
            if real.parent == used.resolve() and would_be_frame(real):
                raise InputError(f"{path}: would be one of the images of {used}; choose another place")
