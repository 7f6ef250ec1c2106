"""Changes to much of the picture at once: a lamp, a cloud, the switch to infrared, or lost packets."""

import math

import cv2
import numpy as np

from sbistream.kernel import kernel
from sbistream.segmenters.adaptive.layout import (
    ANCHOR,
    ANNOUNCED,
    CALM,
    CHANGE,
    CHOSEN,
    COVERED,
    GAIN,
    OLDEST,
    SEEN,
    UNIT_GAIN,
    Stack,
    Table,
)
from sbistream.segmenters.adaptive.model import Model
from sbistream.segmenters.adaptive.patches import texture_votes
from sbistream.segmenters.adaptive.relighting import SWEEPING, relight
from sbistream.simd import load, total

WIDE = 0.03
"""Share of the frame from which a change that holds still, as moving shadows do not, may be the light's."""
JUMP = 1.18
"""A gain that changes by this factor within about `LAG` ticks is a change of lighting."""
LAG = 10
DRIFT = 1.3
"""The gain at which the background itself is scaled, so that it stays well within a byte."""
AFTERMATH = 8
"""Ticks after a change of lighting in which whatever it left behind, and holds still, is background."""
LONGEST_SMEAR = 50
"""Ticks within which a keyframe comes."""


@kernel
def _poll(cells: Stack, tiles: Table, dy: int, ticks: int) -> tuple[bool, bool]:
    """Whether the background's texture shows through the changed cells, and they are still for `ticks`."""
    votes = lead = changed = calm = 0
    for tile in range(len(tiles)):
        y, x = tiles[tile, 0], tiles[tile, 1]
        among = (load(cells, (CHANGE, y, x)) > 0) & (load(cells, (ANNOUNCED, y, x)) == 0)
        more, ahead = texture_votes(cells, y, x, among, dy)
        votes, lead = votes + more, lead + ahead
        changed, calm = changed + total(among), calm + total(among & (load(cells, (CALM, y, x)) >= ticks))
    return lead > 0.5 * votes + 15, calm > 0.7 * changed


class Lighting:
    def __init__(self) -> None:
        self._usual: float | None = None
        """The log of the gain, lagging."""
        self._since = OLDEST
        """Ticks since the light changed."""
        self._episode = 0
        """Ticks since it began to."""

    def forget(self) -> None:
        """The background has been replaced, so its gain starts anew."""
        self._usual = None

    @property
    def settling(self) -> bool:
        return self._since <= AFTERMATH

    def update(self, model: Model) -> bool:
        """Follow the light for one tick. Returns whether it has changed notably."""
        gain = math.log(model.exposure[GAIN] / UNIT_GAIN)
        lag = gain - (gain if self._usual is None else self._usual)
        jumped = abs(lag) > math.log(JUMP)
        self._usual = gain if jumped else gain - lag * (1 - 1 / LAG)
        self._since += 1
        self._episode += 1
        relit = self._needs_relighting(model)
        if relit:
            older = model.ages[COVERED][model.inside] > AFTERMATH
            relight(model, older & (older.mean() < model.changed / 2))
            model.find_objects()
            self._usual = None
        elif abs(gain) > math.log(DRIFT):
            model.set_background(model.background())
            self._usual -= gain
        if jumped or relit:
            self._episode = self._episode if self.settling else 0
            self._since = 0
            model.cells[ANCHOR] = model.cells[SEEN]
        if self.settling and model.changed > WIDE / 6:
            self._take_in_leftovers(model)
        return jumped or relit

    def _needs_relighting(self, model: Model) -> bool:
        if model.changed < WIDE or self._since == 1:
            return False
        ticks = 1 if model.changed > SWEEPING or self.settling else 3
        return all(all(_poll(model.cells, model.tiles, dy, ticks)) for dy in range(2))

    def _take_in_leftovers(self, model: Model) -> None:
        """Infrared shows leaves and cloth in new tones, and what was burnt out had none to scale."""
        cells = model.cells
        changed = cells[CHANGE] > 0
        stirring = cv2.medianBlur((changed & (cells[CALM] == 0)).view(np.uint8), 3)
        reach = model.grid[0] // 20 * 2 + 1
        near_motion = cv2.dilate(stirring, np.ones((reach, reach), np.uint8))
        recent = model.ages[COVERED] <= min(self._episode, AFTERMATH) + 3
        cells[CHOSEN] = changed & (cells[CALM] > 1) & (near_motion == 0) & recent
        model.absorb()


class SmearWatch:
    """Lost packets spoil whole rows of blocks at once, and these then hold still until the next keyframe."""

    def __init__(self) -> None:
        self._usual = 1.0
        """The share of the frame that was changed before."""
        self._ticks = 0

    def update(self, model: Model) -> bool:
        """Whether the picture seems smeared."""
        if model.changed < 2 * self._usual + WIDE / 3 or self._ticks >= LONGEST_SMEAR:
            smeared = False
        elif self._ticks:
            smeared = _poll(model.cells, model.tiles, 0, 1)[1]
        else:
            touched = model.cells[CHANGE][model.inside].max(axis=0).nonzero()[0]
            smeared = bool(np.ptp(touched) > 0.7 * model.grid[0])
        self._ticks = self._ticks + 1 if smeared else 0
        self._usual = self._usual if smeared else model.changed
        return smeared
