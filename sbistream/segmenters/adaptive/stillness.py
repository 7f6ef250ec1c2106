"""What becomes of things that stop: left objects, ghosts, patches of light and a clock's digits."""

import math

import numpy as np
from numpy.typing import NDArray

from sbistream.events import Event
from sbistream.events.runs import components
from sbistream.frame import Size
from sbistream.segmenters.adaptive import resting
from sbistream.segmenters.adaptive.blobs import CREDIT, SHOWN
from sbistream.segmenters.adaptive.layout import (
    ANNOUNCED,
    AREA,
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
from sbistream.segmenters.adaptive.resting import ABSORBED, LEFT_BEHIND, LIGHT, TAKEN

LEFT_AFTER = 10.0
"""Seconds at rest before an object is reported as left, or half of `absorb_after` if that is less."""
GRACE = 30.0
"""Seconds past `absorb_after` at which the resting cells of a partly moving object go by themselves."""
RESTLESS_AFTER = 600.0
"""Seconds (and at least twice `absorb_after`) after which endless motion in one place is learnt as scenery."""
DIGIT = 0.004
"""Share of the frame up to which a change that came all at once can be a clock's digits."""
NOTABLE_LIGHT = 0.02
"""Share of the frame from which a patch of light is a change of lighting."""

Flags = NDArray[np.bool_]


class Stillness:
    def __init__(self, absorb_after: float) -> None:
        self._unit = max(TICK, (absorb_after + GRACE) / (OLDEST - 1))
        """Seconds in a unit of RESTED, which must count past `absorb_after` in 16 bits."""
        due = math.ceil(absorb_after / self._unit - 1e-6)
        self._terms = math.ceil(min(LEFT_AFTER, absorb_after / 2) / self._unit), due
        self._overdue = due + int(GRACE / self._unit)
        self.patience = int(min(max(RESTLESS_AFTER, 2 * absorb_after) / TICK, OLDEST))
        self._clock = 0.0

    def update(self, model: Model, ticks: int, source_size: Size) -> tuple[list[Event], bool]:
        """Let `ticks` pass. Returns the events, and whether a notable patch of light was taken in."""
        units, self._clock = divmod(self._clock + ticks * TICK + 1e-9, self._unit)
        settled, chosen = resting.grow_older(model.cells, model.ages, ticks, int(units), self._overdue)
        events, lit = [], False
        if settled:
            runs, count = components(model.cells[SETTLED])
            patches = resting.examine(model.cells, model.ages, runs, count, self._terms)
            verdicts = resting.decide(patches, model.least)
            if verdicts.any():
                events = self._events(model, patches, verdicts, source_size)
                lit = patches[verdicts == LIGHT, AREA].sum() > NOTABLE_LIGHT * math.prod(model.grid)
                resting.mark(model.cells, ANNOUNCED, runs, verdicts == LEFT_BEHIND)
                resting.mark(model.cells, CHOSEN, runs, verdicts > LEFT_BEHIND)
                chosen += np.count_nonzero(verdicts > LEFT_BEHIND)
        if self._choose_digits(model) or chosen:
            model.absorb()
        return events, lit

    @staticmethod
    def _choose_digits(model: Model) -> bool:
        blobs = model.blobs
        suspects = (blobs[:, SHOWN] > blobs[:, CREDIT]) & (blobs[:, AREA] < DIGIT * math.prod(model.grid))
        resting.find_flips(model.cells, model.ages, model.runs, suspects)
        resting.mark(model.cells, CHOSEN, model.runs, suspects)
        return bool(suspects.any())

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
