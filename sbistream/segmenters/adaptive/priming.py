"""What the bootstrap window teaches beyond the background: noise, restless places, shadows and shake."""

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.colour import Planes
from sbistream.segmenters.adaptive.alignment import moved
from sbistream.segmenters.adaptive.layout import (
    ABOVE,
    BELOW,
    EXPECTED,
    FINE_BACKGROUND,
    OLDEST,
    SEEN,
)
from sbistream.segmenters.adaptive.model import Model

FEWEST = 5
"""Frames below which a window says nothing about how the scene moves."""


def prime(model: Model, window: list[Planes]) -> None:
    """The window is played backward and then forward, so that the model ends where the next frame begins."""
    _steady(model, window)
    _seed_bounds(model, window)
    for tick, picture in enumerate(window[::-1] + window):
        model.see(picture)
        model.find_objects()
        model.learn(tick, OLDEST)


def _steady(model: Model, window: list[Planes]) -> None:
    """If the camera shook, its background is a patchwork of views: make it again from aligned frames."""
    shifts = _shifts(model, window)
    if len(window) < FEWEST or np.mean(abs(shifts).max(axis=1) > 1) < 0.4:
        return
    # Any one frame is at least whole, so frames align to it better than to the patchwork.
    model.set_background(window[abs(shifts - np.median(shifts, axis=0)).sum(axis=1).argmin()])
    for _ in range(2):
        shifts = _shifts(model, window)
        moves = (np.median(shifts, axis=0) - shifts).round()
        steadied = [moved(picture, move, picture)[:3] for picture, move in zip(window, moves, strict=True)]
        y, u, v = (
            np.sort(np.dstack(planes), kind="stable")[..., len(window) // 2].copy()
            for planes in zip(*steadied, strict=True)
        )
        model.set_background(Planes(y, u, v, model.colorimetry))


def _shifts(model: Model, window: list[Planes]) -> NDArray[np.int64]:
    return np.array([model.aligner.locate(picture.y, model.pixels[FINE_BACKGROUND]) for picture in window])


def _seed_bounds(model: Model, window: list[Planes]) -> None:
    """Start from how far each neighbourhood strays even at its quietest.

    Water and noise never match the background, while a crowd leaves each place clear now and then.
    """
    if len(window) < FEWEST:
        return
    least = np.full((3, 3, *model.grid[::-1]), 255, np.uint8)
    for picture in window:
        model.see(picture)
        model.find_objects()
        cells = model.cells[model.inside]
        stray = np.stack(
            [cv2.blur(cv2.absdiff(cells[SEEN + c], cells[EXPECTED + c]), (5, 5)) for c in range(3)]
        )
        for rank in least:
            rank[:], stray = np.minimum(rank, stray), np.maximum(rank, stray)
    cells[ABOVE : ABOVE + 3] = cells[BELOW : BELOW + 3] = np.minimum(least[1], 24) * 2
    model.take_stock()
