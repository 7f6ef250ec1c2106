"""The chosen looks as one picture."""

import numpy as np

from sbistream.kernel import kernel


def blend(looks, grid, chosen):
    image = np.empty((grid.rows * grid.side, grid.columns * grid.side * 3), np.uint8)
    _paint(looks, chosen, image)
    return np.ascontiguousarray(image.reshape(len(image), -1, 3)[: grid.size[1], : grid.size[0]])


@kernel
def _paint(looks, chosen, image):
    side = looks.sums.shape[2]
    columns = image.shape[1] // (3 * side)
    for block in range(len(chosen)):
        top, left = block // columns * side, block % columns * side * 3
        for y in range(side):
            for x in range(3 * side):
                image[top + y, left + x] = looks.sums[chosen[block], block, y, x] / looks.samples[block, chosen[block]] + 0.5
