"""Patchwork: cluster what each block has looked like, then choose the looks that fit together."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer
from sbistream.initializers.patchwork.blend import blend
from sbistream.initializers.patchwork.candidates import shortlist
from sbistream.initializers.patchwork.choice import choose
from sbistream.initializers.patchwork.gathering import Gathering
from sbistream.initializers.patchwork.grid import Grid
from sbistream.strict import Strict


class Patchwork(Initializer[Strict]):
    keeps_learning = False
    _gathering: Gathering | None = None

    def add(self, frame: Frame) -> None:
        self._gathering = self._gathering or Gathering(Grid.over(frame.size), self.max_bytes)
        self._gathering.add(frame.bgr())

    def snapshot(self) -> Callable[[], Estimate]:
        assert self._gathering is not None
        return partial(_estimate, self._gathering)


def _estimate(gathering: Gathering) -> Estimate:
    candidates = shortlist(gathering)
    labels = choose(candidates, gathering.grid.columns, gathering.scale)
    diagnostics = {
        "frames": gathering.frames,
        "block_size": gathering.grid.side,
        "overruled": round(float(np.mean(labels > 0)), 4),  # blocks whose heaviest candidate lost
    }
    return Estimate(blend(gathering, candidates, labels), diagnostics)
