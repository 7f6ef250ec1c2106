"""`sbistream score`."""

from pathlib import Path
from typing import Annotated

import typer

from sbistream.cli.arguments import Json
from sbistream.cli.outputs import report
from sbistream.errors import InputError


def score(
    estimate: Annotated[Path, typer.Argument(help="A background image, or a folder of masks.")],
    truth: Annotated[Path, typer.Argument(help="The true background, a sequence or its groundtruth/.")],
    as_json: Json = False,
) -> None:
    """Score a background (SBI metrics) or a folder of masks (CDnet)."""
    from sbistream.cli.progress import track
    from sbistream.evaluation.pairing import MaskFolder, MaskTally
    from sbistream.evaluation.truth import BackgroundTruth, MaskTruth
    from sbistream.sources.images import read_image

    for path in estimate, truth:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if not estimate.is_dir():
        background = BackgroundTruth.at(truth)
        report({**background.score(read_image(estimate)), "derived": background.derived}, as_json)
        return
    if not truth.is_dir():
        raise InputError(f"{estimate} is a folder and {truth} is not: give two images or two folders")
    tally = MaskTally(MaskTruth.at(truth))
    masks = MaskFolder(estimate, tally.truth)
    for number in track(masks.paths, len(masks.paths), "masks"):
        tally.add(number, masks.read(number))
    report(tally.scores(), as_json, f"Scored {len(masks.paths)} frames.")
