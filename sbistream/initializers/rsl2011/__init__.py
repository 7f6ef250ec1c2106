"""Reddy, Sanderson and Lovell's method: each block takes the look that most smoothly continues the scene."""

import numpy as np
import pydantic
from numpy.typing import NDArray

from sbistream.initializers.base import Estimate
from sbistream.initializers.rsl2011.field import Field
from sbistream.initializers.rsl2011.representatives import measure_noise, represent
from sbistream.initializers.windowed import Windowed
from sbistream.strict import Strict

LEAST_WEIGHT_CAP = 3
"""Frames. Among a few photographs, a look seen three times must still outweigh one seen once."""


class Rsl2011Options(Strict):
    block: int = pydantic.Field(16, ge=4, le=64)
    """Side of a block, in pixels."""
    enough: float = pydantic.Field(0.2, gt=0, le=1)
    """Share of the frames past which being seen for longer makes a look no more likely."""


class Rsl2011(Windowed[Rsl2011Options]):
    Options = Rsl2011Options

    def estimate(self, frames: NDArray[np.uint8]) -> Estimate:
        count, height, width, _ = frames.shape
        noise = measure_noise(frames, self.options.block)
        blocks = represent(frames, self.options.block, noise)
        field = Field(blocks, max(self.options.enough * count, LEAST_WEIGHT_CAP))
        field.grow()
        field.settle()
        certain = sum(len(block.weights) == 1 for block in blocks.values())
        diagnostics = {"noise": noise, "certain_share": certain / len(blocks)}
        return Estimate(field.image()[:height, :width].copy(), diagnostics)
