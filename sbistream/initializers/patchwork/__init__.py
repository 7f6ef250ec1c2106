"""Patchwork: cluster what each block has looked like, then choose the looks that fit together."""

from collections.abc import Callable

from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer
from sbistream.initializers.patchwork.blend import blend
from sbistream.initializers.patchwork.choice import choose
from sbistream.initializers.patchwork.grid import Grid
from sbistream.initializers.patchwork.looks import Gatherer
from sbistream.strict import Strict


class Patchwork(Initializer[Strict]):
    keeps_learning = False
    _gatherer: Gatherer | None = None

    def add(self, frame: Frame) -> None:
        self._gatherer = self._gatherer or Gatherer(Grid.over(frame.size))
        self._gatherer.add(frame.bgr())

    def snapshot(self) -> Callable[[], Estimate]:
        assert self._gatherer is not None
        looks, grid, frames = self._gatherer.looks, self._gatherer.grid, self._gatherer.frames
        return lambda: Estimate(blend(looks, grid, choose(looks, grid)), {"frames": frames})
