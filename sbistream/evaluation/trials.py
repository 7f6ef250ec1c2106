"""One method on one sequence."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image, Mask
from sbistream.background import fed_with
from sbistream.errors import InputError
from sbistream.evaluation.datasets import Sequence, result_background, result_folder
from sbistream.evaluation.metrics import Scores
from sbistream.evaluation.pairing import MaskFolder, MaskTally
from sbistream.evaluation.paper import paper_scores
from sbistream.evaluation.pictures import Picture, background_errors, f_curve, mask_errors
from sbistream.evaluation.truth import BackgroundTruth, MaskTruth, check_size
from sbistream.export.sizes import enlarged, source_mask
from sbistream.frame import Frame
from sbistream.pipeline import Masked
from sbistream.replay import replay
from sbistream.settings import Settings
from sbistream.sources.feed import RateLimit
from sbistream.sources.images import read_image
from sbistream.sources.recording import open_recording

if TYPE_CHECKING:
    from sbistream.initializers.som import Som

Task = Literal["backgrounds", "masks"]

ORACLE = "som (oracle)"
WORST_FRAMES = 3
"""One from each equal stretch of a sequence, as the worst overall are neighbours."""


@dataclass(frozen=True)
class Trial:
    task: Task
    sequence: Sequence
    method: str
    settings: Settings
    results: Path | None = None
    """Another tool's result folder, which is scored in place of running anything."""
    illustrated: bool = False


@dataclass(frozen=True)
class Row:
    task: Task
    sequence: str
    method: str
    scores: Scores
    derived: bool = False
    paper: Scores | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    pictures: list[Picture] = field(default_factory=list)
    """For a background: the truth, the estimate and its errors. For masks: the worst frames."""
    curve: list[tuple[int, float | None]] = field(default_factory=list)
    png: bytes | None = None
    """A background that was estimated here, without loss."""

    def details(self) -> dict[str, Any]:
        """What a background's scores should be read with."""
        about = {"derived": self.derived, "oracle": self.method == ORACLE, "paper": self.paper}
        return {**about, "diagnostics": self.diagnostics} if self.task == "backgrounds" else {}


class FrameCache:
    """Keeps the last sequence read, if it fits the byte cap: decoding takes longer than most methods."""

    def __init__(self) -> None:
        self._key: object = None
        self._frames: list[Frame] = []

    def frames(self, trial: Trial) -> Iterator[Frame]:
        settings = trial.settings
        key = trial.sequence.folder, settings.source_fps, settings.max_width
        if key == self._key:
            yield from self._frames
            return
        self._key, self._frames = None, []
        kept, size = [], 0
        for frame in open_recording(*key):
            kept.append(frame)
            size += frame.nbytes
            if size > settings.max_window_bytes:
                kept.clear()
            yield frame
        if kept:
            self._key, self._frames = key, kept


def run_trial(trial: Trial, cache: FrameCache) -> list[Row]:
    limit = RateLimit(None if trial.results else trial.settings.fps)
    frames = (frame for frame in cache.frames(trial) if limit.admits(frame.time))
    return _background_rows(trial, frames) if trial.task == "backgrounds" else [_mask_row(trial, frames)]


def _background_rows(trial: Trial, frames: Iterator[Frame]) -> list[Row]:
    truth = BackgroundTruth.at(trial.sequence.folder)

    def row(method: str, image: Image, diagnostics: dict[str, Any]) -> Row:
        name, own = trial.sequence.name, trial.results is None
        paper = paper_scores(name, truth.size, method) if own else None
        scores, pictures, png = truth.score(image), [], None
        if trial.illustrated:
            errors = background_errors(image, truth.image)
            pictures = list(map(Picture.of, ("truth", method, "errors"), (truth.image, image, errors)))
            png = cv2.imencode(".png", image)[1].tobytes() if own and method != ORACLE else None
        return Row(trial.task, name, method, scores, truth.derived, paper, diagnostics, pictures, png=png)

    if trial.results:
        return [row(trial.method, read_image(result_background(trial.results, trial.sequence)), {})]
    initializer = fed_with(truth.matching(frames), trial.settings)
    estimate = initializer.snapshot()()
    rows = [row(trial.method, enlarged(estimate.image, truth.size), estimate.diagnostics)]
    if trial.method == "som":
        weights = np.stack([enlarged(plane, truth.size) for plane in cast("Som", initializer).weights()])
        rows.append(row(ORACLE, nearest_to_truth(weights, truth.image), {}))
    return rows


def nearest_to_truth(weights: NDArray[np.uint8], truth: Image) -> Image:
    """For each pixel, the one of its KxHxWx3 weights that is nearest to the truth in BGR."""
    distances = [np.square(cv2.absdiff(plane, truth), dtype=np.int32).sum(axis=2) for plane in weights]
    return np.asarray(np.take_along_axis(weights, np.argmin(distances, axis=0)[None, ..., None], axis=0)[0])


def _mask_row(trial: Trial, frames: Iterator[Frame]) -> Row:
    truth = MaskTruth.at(trial.sequence.folder)
    tally = MaskTally(truth)
    worst: dict[int, tuple[int, Frame, Mask]] = {}
    for frame, mask in _masks(trial, frames, truth):
        if (counts := tally.add(frame.number, mask)) is None:
            continue
        stretch = (len(tally.frames) - 1) * WORST_FRAMES // len(truth.paths)
        if stretch not in worst or counts.fp + counts.fn > worst[stretch][0]:
            worst[stretch] = counts.fp + counts.fn, frame, mask
    scores = tally.scores(thinned=trial.settings.fps is not None)
    pictures = []
    for wrong, frame, mask in worst.values() if trial.illustrated else ():
        size = frame.source_size
        marked = mask_errors(enlarged(frame.bgr(), size), mask, truth.labels(frame.number, size))
        pictures.append(Picture.of(f"frame {frame.number}: {wrong:,} pixels wrong", marked, panels=2))
    curve = f_curve(tally.frames)
    return Row(trial.task, trial.sequence.name, trial.method, scores, pictures=pictures, curve=curve)


def _masks(trial: Trial, frames: Iterator[Frame], truth: MaskTruth) -> Iterator[tuple[Frame, Mask]]:
    if trial.results is None:
        outputs = replay(frames, trial.settings)
        yield from ((output.frame, source_mask(output)) for output in outputs if isinstance(output, Masked))
        return
    masks = MaskFolder(result_folder(trial.results, trial.sequence), truth)
    unpaired = dict(masks.paths)
    for frame in frames:
        if path := unpaired.pop(frame.number, None):
            mask = masks.read(frame.number)
            check_size(path, mask, frame.source_size, "its frame")
            yield frame, mask
    if unpaired:
        raise InputError(f"{truth.paths[min(unpaired)]}: this truth has no frame")
