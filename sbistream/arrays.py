"""Names for the arrays that cross module boundaries."""

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
"""HxWx3 BGR."""

Plane = NDArray[np.uint8]
"""HxW, one channel."""

Mask = NDArray[np.uint8]
"""HxW, 255 on foreground and 0 elsewhere."""
