"""What a composite costs: unlikely colours, and seams that show. `CERTAIN` is the unit of both."""

import numpy as np
from numpy.typing import NDArray

from sbistream.kernel import inlined, kernel

Bytes = NDArray[np.uint8]

BINS = 20
"""Of each pixel's histogram in each channel."""

CERTAIN = 255
"""A probability of 1, so that a pixel's cost fits in a byte."""

STRIP = 128
"""Pixels whose histograms are counted together, few enough to stay in the L1 cache."""


@kernel
def unlikelihood(frames: Bytes) -> Bytes:
    """The data term, T x H x W: 1 less the product of the channels' shares in the pixel's histograms."""
    count, height, width, _ = frames.shape
    samples, costs = frames.reshape(count, -1), np.empty((count, height * width), np.uint8)
    shares = np.empty((3 * STRIP, BINS), np.float32)
    for start in range(0, height * width, STRIP):
        stop = min(start + STRIP, height * width)
        shares.fill(0)
        for t in range(count):
            strip = samples[t, 3 * start : 3 * stop]
            for i in range(len(strip)):
                shares[i, _bin(strip[i])] += np.float32(1 / count)
        for t in range(count):
            strip, out = samples[t, 3 * start : 3 * stop], costs[t, start:stop]
            for x in range(len(out)):
                likelihood = np.float32(CERTAIN)
                for i in range(3 * x, 3 * x + 3):
                    likelihood *= shares[np.uint32(i), _bin(strip[np.uint32(i)])]
                out[x] = np.int32(np.float32(CERTAIN + 0.5) - likelihood)
    return costs.reshape(count, height, width)


@inlined
def _bin(level: int) -> np.uint32:
    return np.uint32(level * BINS >> 8)


@kernel
def mismatch(
    frames: Bytes, first: int, second: int, rows: tuple[int, int], columns: tuple[int, int]
) -> float:
    """The RGB distance between two frames, summed over a rectangle.

    On the two rows or columns of pixels beside a seam between those frames, that is the seam term.
    """
    total = np.float32(0)
    if first != second:
        one, other = frames[first], frames[second]
        for y in range(np.uint32(rows[0]), np.uint32(rows[1])):
            for x in range(np.uint32(columns[0]), np.uint32(columns[1])):
                square = 0
                for c in range(3):
                    difference = int(np.int32(one[y, x, c]) - np.int32(other[y, x, c]))
                    square += difference * difference
                total += np.sqrt(np.float32(square))
    return float(total)
