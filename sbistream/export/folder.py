"""A replay as files: `masks/bin000123.png`, the last `background.png` and `events.jsonl`."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from sbistream.errors import InputError
from sbistream.export.sizes import source_background, source_mask
from sbistream.export.staging import staged
from sbistream.pipeline import Background, Happened, Masked, Output
from sbistream.sources.images import write_image

MASKS, BACKGROUND, EVENTS = "masks", "background.png", "events.jsonl"
REPLACEABLE = re.compile(r"bin[0-9]+\.png|\.DS_Store|Thumbs\.db")
"""What an earlier `masks/` may hold: masks, and a file browser's litter."""
QUICK_PNG = (
    *(cv2.IMWRITE_PNG_COMPRESSION, 1),
    *(cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE),
    *(cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE),
)
"""A mask is runs of two values, so filtering it or searching it for matches only costs time."""


@contextmanager
def writing_folder(folder: Path) -> Iterator[Callable[[Output], None]]:
    """Yield a function that takes each output. An earlier replay is replaced whole, and only at the end."""
    earlier = (folder / MASKS).iterdir() if (folder / MASKS).exists() else ()
    for path in earlier:
        if not REPLACEABLE.fullmatch(path.name):
            raise InputError(f"{path}: is not a replay's mask, and would be lost; choose another folder")
    last: Background | None = None
    with staged(folder) as stage, (stage / EVENTS).open("w", encoding="utf-8") as events:
        (stage / MASKS).mkdir()

        def write(output: Output) -> None:
            nonlocal last
            if isinstance(output, Masked):
                encoded = cv2.imencode(".png", source_mask(output), QUICK_PNG)[1]
                (stage / MASKS / f"bin{output.frame.number:06d}.png").write_bytes(encoded.data)
            elif isinstance(output, Happened):
                place = {"frame": output.frame.number, "time": round(output.frame.time, 6)}
                print(json.dumps({"type": output.event.type, **place, **output.event.details}), file=events)
            else:
                last = output

        yield write
        if last:
            write_image(stage / BACKGROUND, source_background(last))
