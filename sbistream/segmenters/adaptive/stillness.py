"""What becomes of things that stop: left objects, ghosts, patches of light and a clock's digits."""

import math

import numpy as np

from sbistream.events import Event
from sbistream.events.runs import components
from sbistream.frame import Size
from sbistream.segmenters.adaptive import resting
from sbistream.segmenters.adaptive.blobs import FLICKERING, show
from sbistream.segmenters.adaptive.layout import (
    ANNOUNCED,
    AREA,
    BLINKS,
    CHOSEN,
    LEFT,
    OLDEST,
    SETTLED,
    TICK,
    TOP,
    X0,
    Y1,
    Table,
)
from sbistream.segmenters.adaptive.model import Model
from sbistream.segmenters.adaptive.patches import ABSORBED, LEFT_BEHIND, LIGHT, TAKEN, decide, examine

LEFT_AFTER = 10.0
"""Seconds at rest before an object is reported as left, or half of `absorb_after` if that is less."""
GRACE = 30.0
"""Seconds past `absorb_after` at which the resting cells of a partly moving object go by themselves."""
RESTLESS_AFTER = 600.0
"""Seconds (and at least twice `absorb_after`) after which endless motion in one place is scenery."""
NOTABLE_LIGHT = 0.02
"""Share of the frame from which a patch of light is a change of lighting."""


class Stillness:
    def __init__(self, absorb_after: float) -> None:
        self._unit = max(TICK, (absorb_after + GRACE) / (OLDEST - 1))
        """Seconds in a unit of RESTED, which must count past `absorb_after` in 16 bits."""
        due = math.ceil(absorb_after / self._unit - 1e-6)
        self._terms = math.ceil(min(LEFT_AFTER, absorb_after / 2) / self._unit), due
        self._overdue = due + int(GRACE / self._unit)
        self.patience = int(min(max(RESTLESS_AFTER, 2 * absorb_after) / TICK, OLDEST))
        self._clock = 0.0
        self._settled = self._chosen = 0

    def wait(self, model: Model, ticks: int) -> None:
        """Let `ticks` pass."""
        units, self._clock = divmod(self._clock + ticks * TICK + 1e-9, self._unit)
        self._settled, self._chosen = resting.grow_older(
            model.cells, model.ages, ticks, int(units), self._overdue
        )

    def conclude(self, model: Model, source_size: Size) -> tuple[list[Event], bool]:
        """Act on what has stopped. Returns the events, and whether a notable patch of light was taken in."""
        chosen = self._chosen
        events, lit = [], False
        if self._settled:
            runs, count = components(model.cells[SETTLED], of_zeros=False)
            patches = examine(model.cells, model.ages, runs, count, self._terms)
            verdicts = decide(model.cells, patches, model.least)
            if verdicts.any():
                events = self._events(model, patches, verdicts, source_size)
                lit = patches[verdicts == LIGHT, AREA].sum() > NOTABLE_LIGHT * math.prod(model.grid)
                marks = np.column_stack([verdicts == LEFT_BEHIND, verdicts > LEFT_BEHIND]).astype(np.int32)
                show(model.cells, ANNOUNCED, runs, marks, 0)
                show(model.cells, CHOSEN, runs, marks, 1)
                chosen += marks[:, 1].sum()
        if self._choose_digits(model) or chosen:
            model.absorb()
        return events, lit

    @staticmethod
    def _choose_digits(model: Model) -> bool:
        """Having flipped once, a digit's place is known as restless."""
        flips = resting.find_flips(model.cells, model.ages, model.runs, model.blobs, model.grid)
        if not np.count_nonzero(flips):
            return False
        show(model.cells, CHOSEN, model.runs, flips, 0)
        show(model.cells, BLINKS, model.runs, 2 * FLICKERING * flips, 0)
        return True

    @staticmethod
    def _events(model: Model, patches: Table, verdicts: Table, source_size: Size) -> list[Event]:
        names = {LEFT_BEHIND: "object_left", ABSORBED: "object_absorbed", TAKEN: "object_taken"}
        scale = np.array(source_size) / model.size
        events = []
        for patch, verdict in zip(patches, verdicts.tolist(), strict=True):
            if verdict in names:
                corners = 2 * (patch[X0 : Y1 + 1].reshape(2, 2) - (LEFT, TOP))
                first, last = np.rint(np.minimum(corners, model.size) * scale).astype(int)
                events.append(Event(names[verdict], {"box": [*first.tolist(), *(last - first).tolist()]}))
        return events
