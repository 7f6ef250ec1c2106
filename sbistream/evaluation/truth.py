"""Ground truth on disk: a background image, or a folder of label images."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from sbistream.arrays import Image, Plane
from sbistream.errors import InputError
from sbistream.evaluation.background_metrics import score_background
from sbistream.evaluation.mask_metrics import LABELS
from sbistream.sources.images import (
    DERIVED,
    OFFICIAL,
    child,
    hold_indices,
    is_true_background,
    numbered_images,
    read_image,
    read_levels,
    sequence_input,
    trailing_number,
)

if TYPE_CHECKING:  # frames bring numba with them, which would be most of what `score` takes
    from sbistream.frame import Frame, Size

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
    def at(cls, path: Path) -> BackgroundTruth:
        """The image at `path`, or the true background in that sequence folder."""
        found = background_truth_in(path) if path.is_dir() else path
        if found is None:
            raise InputError(f"{path}: there is no GT_<name> image here to score a background against")
        return cls(found, read_image(found))

    @property
    def derived(self) -> bool:
        """Worked out from the frames, and not the dataset's own."""
        return self.path.name.lower().startswith(DERIVED)

    @property
    def size(self) -> Size:
        return self.image.shape[1], self.image.shape[0]

    def matching(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """`frames`, refused at once if they are of another size, and not after a long estimate."""
        for frame in frames:
            check_size(self.path, self.image, frame.source_size, "the input")
            yield frame

    def score(self, estimate: Image) -> dict[str, float]:
        check_size(self.path, self.image, (estimate.shape[1], estimate.shape[0]), "the estimate")
        return score_background(estimate, self.image)


def background_truth_in(folder: Path) -> Path | None:
    """A sequence's `GT_<name>` image, or else its `DERIVED_<name>`: in its folder, beside it, or inside."""
    real = folder.resolve()
    beside = [child(real.parent, f"{prefix}{real.name.lower()}.png") for prefix in (OFFICIAL, DERIVED)]
    inner = filter(None, (child(folder, name) for name in ("gt", "png", "input")))
    entries = [path for home in (folder, *inner) if home.is_dir() for path in home.iterdir()]
    candidates = sorted(filter(is_true_background, entries + list(filter(None, beside))))
    for prefix in OFFICIAL, DERIVED:
        found = [path for path in candidates if path.name.lower().startswith(prefix)]
        found = [path for path in found if path.stem.lower() == prefix + real.name.lower()] or found
        if len({path.read_bytes() for path in found[:2]}) > 1:
            raise InputError(f"{folder}: has two true backgrounds, {found[0]} and {found[1]}")
        if found:
            return found[0]
    return None


@dataclass(frozen=True)
class MaskTruth:
    folder: Path
    paths: dict[int, Path]
    """The label images that count, by frame number, in order."""

    @classmethod
    def at(cls, path: Path) -> MaskTruth:
        """The truth in a sequence folder or in its `groundtruth/`, within any `temporalROI.txt`."""
        folder = child(path, "groundtruth") or path
        if sequence_input(folder):
            raise InputError(f"{path}: there is no groundtruth/ folder in this sequence")
        paths = by_trailing_number(folder)
        parents = [each.parent for each in (folder, folder.resolve()) if each.name.lower() == "groundtruth"]
        roi = next(filter(None, (child(home, "temporalroi.txt") for home in (*parents, folder))), None)
        if roi:
            first, last = _read_temporal_roi(roi)
            paths = {number: file for number, file in paths.items() if first <= number <= last}
            if not paths:
                raise InputError(f"{roi}: there is no truth for frames {first} to {last}")
        return cls(folder, paths)

    @cached_property
    def _indices(self) -> bool:
        return hold_indices(self.paths.values())

    def labels(self, number: int, size: Size) -> Plane:
        """CDnet's labels for a frame of `size`. Levels on a soft edge go to the nearest label."""
        path = self.paths[number]
        levels = read_levels(path, self._indices)
        check_size(path, levels, size, "its frame")
        labels = np.asarray(cv2.LUT(levels, NEAREST_LABEL), np.uint8)
        if not np.array_equal(labels, levels):
            foreign = cv2.erode(cv2.LUT(levels, FAR_FROM_LABELS), WIDER_THAN_AN_EDGE)
            if foreign.any():
                raise InputError(f"{path}: level {levels[foreign > 0][0]} is none of the labels {LABELS}")
        return labels


def open_truth(path: Path) -> BackgroundTruth | MaskTruth:
    """An image is a true background. So is a sequence folder that has one and no `groundtruth/`."""
    if path.is_dir() and (child(path, "groundtruth") or not sequence_input(path)):
        return MaskTruth.at(path)
    return BackgroundTruth.at(path)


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


def check_size(path: Path, truth: np.ndarray, size: Size, what: str) -> None:
    if truth.shape[1::-1] != size:
        raise InputError("{}: is {}x{}, but {} is {}x{}".format(path, *truth.shape[1::-1], what, *size))
