"""Agarwala and others' Photomontage: likely colours from any frame, joined by seams that do not show."""

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from scipy.ndimage import find_objects

from sbistream.initializers.base import Estimate
from sbistream.initializers.photomontage.energy import CERTAIN, unlikelihood
from sbistream.initializers.photomontage.expansion import Composite, expand
from sbistream.initializers.windowed import Windowed
from sbistream.strict import Strict

MOST_CELLS = 1500
"""In one cut. SciPy's max-flow holds the GIL, and one this small takes a few milliseconds."""

SWEEPS = 2
"""Through all the frames, on the coarsest grid."""

REACH = 2
"""Cells by which a frame may advance on each finer grid."""


class PhotomontageOptions(Strict):
    seam: float = Field(0.02, ge=0, le=1)
    """Probability given up at a pixel to save one level of mismatch beside a seam."""


class Photomontage(Windowed[PhotomontageOptions]):
    Options = PhotomontageOptions

    def estimate(self, frames: NDArray[np.uint8]) -> Estimate:
        composite = _coarsest(frames, self.options.seam * CERTAIN)
        for _ in range(SWEEPS):
            if not _offer_every_frame(composite):
                break
        while composite.side > 1:
            composite = _halved(composite)
            _move_seams(composite)
        labels = composite.labels
        image = frames[labels, *np.indices(labels.shape, sparse=True)]
        return Estimate(image, {"frames_used": int(np.count_nonzero(np.bincount(labels.ravel())))})


def _grid(frames: NDArray[np.uint8], side: int) -> tuple[int, int]:
    return -(-frames.shape[1] // side), -(-frames.shape[2] // side)


def _coarsest(frames: NDArray[np.uint8], seam_weight: float) -> Composite:
    """The likeliest single frame, on the finest grid that fits in one cut."""
    side = 1
    while np.prod(_grid(frames, side)) > MOST_CELLS:
        side *= 2
    costs = unlikelihood(frames)
    labels = np.full(_grid(frames, side), costs.sum(axis=(1, 2)).argmin(), np.int32)
    return Composite(frames, costs, seam_weight, side, labels)


def _offer_every_frame(composite: Composite) -> int:
    """Expand each frame over the whole grid. Returns the number of switches."""
    alphas = range(len(composite.frames))
    return sum(expand(composite, alpha, np.flatnonzero(composite.labels != alpha)) for alpha in alphas)


def _halved(composite: Composite) -> Composite:
    side = composite.side // 2
    rows, columns = _grid(composite.frames, side)
    labels = composite.labels.repeat(2, axis=0).repeat(2, axis=1)[:rows, :columns]
    return composite._replace(side=side, labels=labels.copy())


def _move_seams(composite: Composite) -> None:
    """Expand each frame in use over a band around the cells that it has."""
    labels = composite.labels
    brush = np.ones((2 * REACH + 1, 2 * REACH + 1), np.uint8)
    for alpha, box in enumerate(find_objects(labels + 1)):
        if box is None:
            continue
        top, left = max(box[0].start - REACH, 0), max(box[1].start - REACH, 0)
        own = (labels[top : box[0].stop + REACH, left : box[1].stop + REACH] == alpha).view(np.uint8)
        rows, columns = np.nonzero(cv2.dilate(own, brush) > own)
        band = (rows + top) * labels.shape[1] + columns + left
        for start in range(0, len(band), MOST_CELLS):
            expand(composite, alpha, band[start : start + MOST_CELLS])
