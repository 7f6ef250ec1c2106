"""Changes of light that one gain does not explain: a lamp, a cloud, the switch to infrared."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.colour import Planes
from sbistream.kernel import kernel
from sbistream.segmenters.adaptive.layout import (
    ANNOUNCED,
    BLACK,
    CALM,
    CHANGE,
    CHOSEN,
    COVERED,
    EXPECTED,
    GAIN,
    OLDEST,
    SEEN,
    UNIT_GAIN,
    VIEW,
    Stack,
    Table,
)
from sbistream.segmenters.adaptive.model import Model
from sbistream.segmenters.adaptive.resting import texture_votes
from sbistream.simd import load, total

WIDE, SWEEPING = 0.03, 0.4
"""Shares of the frame. A wide change is relit once it holds still, which shadows do not; a sweeping one at once."""
JUMP = 1.18
"""A gain that changes by this factor within about `LAG` ticks is a change of lighting."""
LAG = 10
DRIFT = 1.3
"""The gain at which the background itself is scaled, so that it stays well within a byte."""
AFTERMATH = 8
"""Ticks after a sweeping change in which whatever it left behind, and holds still, is background."""
FIELD_WIDTH = 80

Floats = NDArray[np.float32]


@kernel
def _poll(cells: Stack, tiles: Table) -> tuple[bool, bool]:
    """Whether the background's texture shows through the changed cells, and whether they hold still."""
    votes = lead = changed = calm = 0
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        among = (load(cells, (CHANGE, y, x)) > 0) & (load(cells, (ANNOUNCED, y, x)) == 0)
        more, ahead = texture_votes(cells, y, x, among)
        votes, lead = votes + more, lead + ahead
        changed, calm = changed + total(among), calm + total(among & (load(cells, (CALM, y, x)) > 0))
    return lead > 0.5 * votes + 30, calm > 0.7 * changed


def _recoloured(known: Floats, seen: Floats) -> Floats:
    """`known` through the one curve and colour mix that best gives `seen`. Objects are outliers to the fit."""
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
    field[..., 0] /= 48
    return np.asarray(field, np.float32)


def relight(model: Model, hidden: NDArray[np.bool_]) -> None:
    """Put the background, hidden parts included, under the frame's light."""
    zero = np.array([model.exposure[BLACK], 128, 128], np.float32)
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


class Lighting:
    def __init__(self) -> None:
        self._usual: float | None = None
        """The log of the gain, lagging."""
        self._since = OLDEST
        """Ticks since the last relighting."""
        self._swept = False

    def forget(self) -> None:
        """The background has been replaced, so its gain starts anew."""
        self._usual = None

    def update(self, model: Model) -> bool:
        """Follow the light for one tick. Returns whether it has changed notably."""
        gain = math.log(model.exposure[GAIN] / UNIT_GAIN)
        lag = gain - (gain if self._usual is None else self._usual)
        jumped = abs(lag) > math.log(JUMP)
        self._usual = gain if jumped else gain - lag * (1 - 1 / LAG)
        self._since += 1
        if model.changed > WIDE and self._since > 1:
            shows_through, calm = _poll(model.cells, model.tiles)
            if shows_through and (calm or model.changed > SWEEPING):
                self._swept = model.changed > SWEEPING or (self._swept and self._since <= AFTERMATH)
                relight(model, model.ages[COVERED][model.inside] > AFTERMATH)
                self._since, self._usual = 0, None
                self._look_again(model)
                return True
        if self._swept and self._since <= AFTERMATH and model.changed > WIDE / 3:
            self._take_in_leftovers(model)
        elif abs(gain) > math.log(DRIFT):
            model.set_background(model.background())
            self._usual -= gain
        return jumped

    @staticmethod
    def _look_again(model: Model) -> None:
        model.find_objects()

    def _take_in_leftovers(self, model: Model) -> None:
        """Infrared shows leaves and cloth in new tones, and what was burnt out or black had none to scale."""
        cells = model.cells
        changed = cells[CHANGE] > 0
        stirring = cv2.medianBlur((changed & (cells[CALM] == 0)).view(np.uint8), 3)
        reach = model.grid[0] // 20 * 2 + 1
        near_motion = cv2.dilate(stirring, np.ones((reach, reach), np.uint8))
        cells[CHOSEN] = (
            changed & (cells[CALM] > 1) & (near_motion == 0) & (model.ages[COVERED] <= self._since + 4)
        )
        model.absorb()
