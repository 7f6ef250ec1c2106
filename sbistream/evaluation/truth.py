"""Ground truth on disk: a background image, or a folder of label images."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sbistream.arrays import Image, Plane
from sbistream.errors import InputError
from sbistream.evaluation.background_metrics import score_background
from sbistream.evaluation.mask_metrics import LABELS
from sbistream.frame import Size
from sbistream.sources.images import (
    child,
    is_image,
    numbered_images,
    read_image,
    read_levels,
    trailing_number,
)

OFFICIAL, DERIVED = "gt_", "derived_"
"""How the name of a sequence's true background starts."""

_DISTANCES = np.abs(np.arange(256)[:, None] - LABELS)
NEAREST_LABEL = np.array(LABELS, np.uint8)[_DISTANCES.argmin(axis=1)]
FAR_FROM_LABELS = (_DISTANCES.min(axis=1) > 20).astype(np.uint8)
"""Levels that JPEG's ripple around a label does not reach."""
WIDER_THAN_AN_EDGE = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class BackgroundTruth:
    path: Path
    image: Image

    @classmethod
    def at(cls, path: Path) -> "BackgroundTruth":
        """The image at `path`, or the true background in that sequence folder."""
        found = background_truth_in(path) if path.is_dir() else path
        if found is None:
            raise InputError(f"{path}: there is no GT_<name> image here to score a background against")
        return cls(found, read_image(found))

    @property
    def derived(self) -> bool:
        """Worked out from the frames, and not the dataset's own."""
        return self.path.name.lower().startswith(DERIVED)

    def check_size(self, size: Size) -> None:
        _check_size(self.path, self.image, size, "the background")

    def score(self, estimate: Image) -> dict[str, float]:
        self.check_size((estimate.shape[1], estimate.shape[0]))
        return score_background(estimate, self.image)


def background_truth_in(folder: Path) -> Path | None:
    """A sequence folder's `GT_<name>` image, or else its `DERIVED_<name>`."""
    for prefix in OFFICIAL, DERIVED:
        found = sorted(path for path in folder.iterdir() if path.name.lower().startswith(prefix))
        found = [path for path in found if is_image(path)]
        named = [path for path in found if path.stem.lower() == prefix + folder.name.lower()] or found
        if len(named) > 1:
            raise InputError(f"{folder}: holds several true backgrounds, {named[0].name} and {named[1].name}")
        if named:
            return named[0]
    return None


@dataclass(frozen=True)
class MaskTruth:
    folder: Path
    paths: dict[int, Path]
    """The label images that count, by frame number, in order."""

    @classmethod
    def at(cls, path: Path) -> "MaskTruth":
        """The truth in a sequence folder or in its `groundtruth/`, within any `temporalROI.txt`."""
        folder = child(path, "groundtruth") or path
        paths = by_trailing_number(folder)
        real = folder.resolve()
        homes = [path, real.parent] if real.name.lower() == "groundtruth" else [path]
        if folder.name.lower() == "groundtruth":
            homes.insert(1, folder.parent)
        roi = next(filter(None, (child(home, "temporalroi.txt") for home in homes)), None)
        if roi:
            first, last = _read_temporal_roi(roi)
            paths = {number: file for number, file in paths.items() if first <= number <= last}
            if not paths:
                raise InputError(f"{roi}: there is no truth for frames {first} to {last}")
        return cls(folder, paths)

    def labels(self, number: int, size: Size) -> Plane:
        """CDnet's labels for a frame of `size`. Levels on a soft edge go to the nearest label."""
        path = self.paths[number]
        levels = read_levels(path)
        _check_size(path, levels, size, "its frame")
        labels = np.asarray(cv2.LUT(levels, NEAREST_LABEL), np.uint8)
        if not np.array_equal(labels, levels):
            foreign = cv2.erode(cv2.LUT(levels, FAR_FROM_LABELS), WIDER_THAN_AN_EDGE)
            if foreign.any():
                raise InputError(f"{path}: level {levels[foreign > 0][0]} is none of the labels {LABELS}")
        return labels


def open_truth(path: Path) -> BackgroundTruth | MaskTruth:
    """An image is a true background. So is a sequence folder that has one and no `groundtruth/`."""
    if not path.is_dir():
        return BackgroundTruth.at(path)
    if child(path, "png") or child(path, "input"):
        return MaskTruth.at(path) if child(path, "groundtruth") else BackgroundTruth.at(path)
    return MaskTruth.at(path)


def by_trailing_number(folder: Path) -> dict[int, Path]:
    paths = dict(numbered_images(folder))
    for number, path in paths.items():
        if trailing_number(path) != number:
            raise InputError(
                f"{path}: masks pair by the last number in their names, so each needs one of its own"
            )
    return paths


def _read_temporal_roi(path: Path) -> tuple[int, int]:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    match = re.fullmatch(r"\s*([0-9]{1,12})[\s,;]+([0-9]{1,12})\s*", text)
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"{path}: should hold the first and last scored frame, such as '470 1700', in UTF-8")
    return int(match[1]), int(match[2])


def _check_size(path: Path, truth: np.ndarray, size: Size, what: str) -> None:
    if truth.shape[1::-1] != size:
        raise InputError("{}: is {}x{}, but {} is {}x{}".format(path, *truth.shape[1::-1], what, *size))
