"""Puts the background under new light, also where objects hide it."""

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.colour import Planes
from sbistream.segmenters.adaptive.layout import EXPECTED, SEEN, VIEW
from sbistream.segmenters.adaptive.model import Model

SWEEPING = 0.3
"""Share of the frame from which a change is no one's shadow, and may have changed the camera's tones."""
FIELD_WIDTH = 80

Floats = NDArray[np.float32]


def _recoloured(known: Floats, seen: Floats) -> Floats:
    """`known` through the one curve and colour mix that best gives `seen`. Objects are outliers."""
    terms = np.dstack([known, known[..., 0] ** 2 / 256, np.ones(known.shape[:2], np.float32)])
    stride = max(terms.shape[0] * terms.shape[1] // 3001, 1) | 1
    given, wanted = terms.reshape(-1, 5)[::stride].astype(float), seen.reshape(-1, 3)[::stride]
    weights = np.ones((len(given), 1))
    for _ in range(6):
        fit = np.linalg.solve((given * weights).T @ given + 1e-3 * np.eye(5), (given * weights).T @ wanted)
        weights = 1 / (16 + ((given @ fit - wanted) ** 2).sum(axis=1, keepdims=True))
    return np.asarray(terms @ fit.astype(np.float32), np.float32)


def _field(known: Floats, seen: Floats, hidden: NDArray[np.bool_]) -> Floats:
    """The local log gain and chroma offsets from `known` to `seen`, carried across objects.

    A wide median keeps the edge of a pool of light, and drops anyone who walks through it.
    """
    height, width = hidden.shape
    gain = np.log((seen[..., 0].clip(0) + 8) / (known[..., 0].clip(0) + 8))
    change = np.dstack([48 * gain, seen[..., 1:] - known[..., 1:]])
    rough = cv2.blur(cv2.absdiff(gain, cv2.blur(gain, (3, 3))), (5, 5))
    weight = ((rough < max(2.5 * float(np.median(rough[::3, ::3])), 0.02)) & ~hidden).astype(
        np.float32
    ) + 1e-4
    small = min(FIELD_WIDTH, width), max(min(FIELD_WIDTH, width) * height // width, 1)
    sums = cv2.resize(np.dstack([change * weight[..., None], weight]), small, interpolation=cv2.INTER_AREA)
    sums += 0.05 * cv2.blur(sums, (7, 7)) + 0.001 * cv2.blur(sums, (31, 31))
    levels = (sums[..., :3] / sums[..., 3:] + 128.5).clip(0, 255).astype(np.uint8)
    field = cv2.resize(cv2.medianBlur(levels, 11).astype(np.float32) - 128, (width, height))
    return np.asarray(field / np.array([48, 1, 1], np.float32), np.float32)


def relight(model: Model, hidden: NDArray[np.bool_]) -> None:
    """Put the background, hidden parts included, under the frame's light."""
    zero = np.array([model.black, 128, 128], np.float32)
    planes = model.cells[model.inside]
    known, seen = (cv2.merge(list(planes[first : first + 3])) - zero for first in (EXPECTED, SEEN))
    lit = _recoloured(known, seen) if model.changed > SWEEPING else known.copy()
    field = _field(lit, seen, hidden | (planes[VIEW] == 0))
    lit[..., 0] = (lit[..., 0].clip(0) + 8) * np.exp(field[..., 0]) - 8
    lit[..., 1:] += field[..., 1:]
    width, height = model.grid
    gain = cv2.resize((lit[..., 0] + 8) / (known[..., 0].clip(0) + 8), (2 * width, 2 * height))
    luma = model.background().y
    y = (luma - (zero[0] - 8)) * gain[: luma.shape[0], : luma.shape[1]] + (zero[0] - 8)
    y, u, v = (
        (plane + 0.5).clip(0, 255).astype(np.uint8) for plane in (y, lit[..., 1] + 128, lit[..., 2] + 128)
    )
    model.set_background(Planes(y, u, v, model.colorimetry))
