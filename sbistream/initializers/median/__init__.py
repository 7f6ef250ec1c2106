"""The temporal median: of whole colours, as in the SBI paper, or of each channel apart."""

from typing import Literal

import numpy as np

from sbistream.initializers.base import Estimate
from sbistream.initializers.median.channels import medians
from sbistream.initializers.median.medoid import medoids
from sbistream.initializers.median.tiles import TILE
from sbistream.initializers.windowed import Stack, Windowed
from sbistream.strict import Strict


class MedianOptions(Strict):
    method: Literal["medoid", "per_channel"] = "medoid"
    """`medoid` takes the colour whose L∞ distances to all the others sum least; `per_channel` is faster."""


class Median(Windowed[MedianOptions]):
    Options = MedianOptions

    def estimate(self, frames: Stack) -> Estimate:
        values = frames.reshape(len(frames), -1)
        image = np.empty(values.shape[1] + TILE, np.uint8)  # the kernels write whole vectors
        (medoids if self.options.method == "medoid" else medians)(values, image)
        return Estimate(image[:-TILE].reshape(frames.shape[1:]))
