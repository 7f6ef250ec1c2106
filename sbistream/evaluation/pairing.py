"""Masks paired with their truth by frame number, and counted."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from sbistream.arrays import Mask
from sbistream.errors import InputError
from sbistream.evaluation.mask_metrics import Confusion
from sbistream.evaluation.truth import MaskTruth, by_trailing_number
from sbistream.sources.images import child, hold_indices, read_levels

HIGHEST_BACKGROUND = 127
"""In another tool's mask. It is OpenCV's label for shadow."""


class MaskTally:
    def __init__(self, truth: MaskTruth) -> None:
        self.truth = truth
        self.frames: dict[int, Confusion] = {}
        self._numbers: list[int] = []

    def add(self, number: int, mask: Mask) -> Confusion | None:
        """Count a mask at source size. A frame with no truth is skipped."""
        self._numbers.append(number)
        if number in self.truth.paths:
            self.frames[number] = Confusion.of(mask, self.truth.labels(number, mask.shape[::-1]))
        return self.frames.get(number)

    def scores(self, part: bool = False, thinned: bool = False) -> dict[str, Any]:
        """The metrics over all pixels counted.

        Every truth needs its frame, except beyond the ends of a `part`, or if `fps` has `thinned` the frames.
        """
        first, last = self._numbers[0], self._numbers[-1]
        for number, path in self.truth.paths.items():
            if number not in self.frames and not thinned and (not part or first <= number <= last):
                raise InputError(f"{path}: this truth has no frame (the frames run from {first} to {last})")
        total = Confusion.total(self.frames.values())
        if not any(total):
            raise InputError(f"{self.truth.folder}: no pixel of frames {first} to {last} has a truth")
        return {**total.scores(), **total._asdict(), "scored_frames": len(self.frames)}


class MaskFolder:
    """The masks that `truth` scores, in `folder` or in the `masks/` that `replay --out` put there."""

    def __init__(self, folder: Path, truth: MaskTruth) -> None:
        folder = child(folder, "masks") or child(folder, "groundtruth") or folder
        paths = by_trailing_number(folder)
        for number, path in truth.paths.items():
            if number not in paths:
                span = f"{min(paths)} to {max(paths)}"
                raise InputError(f"{path}: this truth has no mask in {folder} (they run from {span})")
        self.paths = {number: paths[number] for number in truth.paths}
        self._indices = hold_indices(self.paths.values())

    def read(self, number: int) -> Mask:
        levels = read_levels(self.paths[number], self._indices)
        return np.asarray(cv2.threshold(levels, HIGHEST_BACKGROUND, 255, cv2.THRESH_BINARY)[1], np.uint8)
