"""The temporal median."""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.base import Estimate
from sbistream.initializers.windowed import Windowed
from sbistream.strict import Strict


class Median(Windowed[Strict]):
    def estimate(self, frames: NDArray[np.uint8]) -> Estimate:
        return Estimate(np.median(frames, axis=0).astype(np.uint8))
