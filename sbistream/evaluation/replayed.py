"""A replay's outputs at source size, and their scores."""

from typing import Any

import cv2
import numpy as np

from sbistream.arrays import Image, Mask
from sbistream.evaluation.pairing import MaskTally
from sbistream.evaluation.truth import BackgroundTruth, MaskTruth
from sbistream.frame import Size
from sbistream.pipeline import Background, Masked, Output


def enlarged(image: Image, size: Size) -> Image:
    if image.shape[1::-1] == size:
        return image
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_LINEAR), np.uint8)


def source_mask(output: Masked) -> Mask:
    size = output.frame.source_size
    if output.frame.size == size:
        return output.mask
    return np.asarray(cv2.resize(output.mask, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)


def source_background(output: Background) -> Image:
    return enlarged(output.estimate.image, output.frame.source_size)


class ReplaySummary:
    """Counts what a replay gives, and scores its masks or its backgrounds if there is a truth."""

    def __init__(self, truth: BackgroundTruth | MaskTruth | None) -> None:
        self._truth = truth if isinstance(truth, BackgroundTruth) else None
        self._tally = MaskTally(truth) if isinstance(truth, MaskTruth) else None
        self._backgrounds: list[dict[str, Any]] = []
        self._last_scores: dict[str, Any] = {}
        self._frames = self._events = 0

    def add(self, output: Output) -> None:
        if isinstance(output, Masked):
            self._frames += 1
            if self._tally:
                self._tally.add(output.frame.number, source_mask(output))
        elif isinstance(output, Background):
            if self._truth:
                self._last_scores = self._truth.score(source_background(output))
            place = {"id": output.id, "frame": output.frame.number, "time": round(output.frame.time, 6)}
            self._backgrounds.append(
                {**place, **self._last_scores, "diagnostics": output.estimate.diagnostics}
            )
        else:
            self._events += 1

    def result(self, part: bool) -> dict[str, Any]:
        """`part` says that only some of the recording's frames were asked for."""
        scores = self._tally.scores(part) if self._tally else {}
        if self._truth:
            scores = {**self._last_scores, "derived": self._truth.derived}
        return {**scores, "frames": self._frames, "events": self._events, "backgrounds": self._backgrounds}
