"""Connected components on runs of pixels, which cost by the outline of a mask and not by its area."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from sbistream.arrays import Plane
from sbistream.kernel import inlined, kernel
from sbistream.simd import LANES, from_bits, load, to_bits, total

Runs = NDArray[np.int32]
"""Nx4 in raster order: row, first column, the column past the last, and label."""

LABEL = 3


@kernel
def _edges(plane: Plane, flip: int) -> tuple[NDArray[np.uint32], int]:
    """A bit for each pixel that starts a run or follows one, and the number of runs."""
    height, width = plane.shape
    whole = width // LANES
    edges = np.empty((height, whole + 1), np.uint32)
    count = 0
    for y in range(height):
        before = 0
        for word in range(whole + 1):
            bits = 0
            if word < whole:
                bits = int(to_bits(load(plane, (y, word * LANES)) > 0)) ^ (flip * 0xFFFFFFFF)
            else:
                for lane in range(width - whole * LANES):
                    bits |= ((plane[y, whole * LANES + lane] > 0) ^ flip) << lane
            edges[y, word] = bits ^ (bits << 1 | before)
            before = bits >> (LANES - 1)
            count += total(from_bits(edges[y, word]))
    return edges, count // 2


@inlined
def _root(runs: Runs, run: int) -> int:
    while runs[run, LABEL] != run:
        runs[run, LABEL] = runs[runs[run, LABEL], LABEL]
        run = runs[run, LABEL]
    return run


@kernel
def _label(runs: Runs, diagonal: int) -> int:
    """Number the components in raster order, by union-find. Returns how many there are."""
    above = 0
    for run in range(len(runs)):
        y, start, end = runs[run, 0], runs[run, 1] - diagonal, runs[run, 2] + diagonal
        runs[run, LABEL] = run
        while runs[above, 0] < y - 1 or (runs[above, 0] < y and runs[above, 2] <= start):
            above += 1
        other = above
        while runs[other, 0] < y and runs[other, 1] < end:
            mine, theirs = _root(runs, run), _root(runs, other)
            runs[max(mine, theirs), LABEL] = min(mine, theirs)
            other += 1
    count = 0
    for run in range(len(runs)):
        parent = runs[run, LABEL]
        runs[run, LABEL] = count if parent == run else runs[parent, LABEL]
        count += parent == run
    return count


@kernel
def components(plane: Plane, of_zeros: bool) -> tuple[Runs, int]:
    """The runs of nonzero pixels, labelled by 8-connected component, and the number of components.

    Zeros are 4-connected, so that no gap leaks through a component's outline.
    """
    flip = int(of_zeros)
    edges, count = _edges(plane, flip)
    runs = np.empty((count, 4), np.int32)
    found = 0
    for y in range(edges.shape[0]):
        for word in range(edges.shape[1]):
            bits = int(edges[y, word])
            while bits:
                runs[found >> 1, 0] = y
                runs[found >> 1, 1 + (found & 1)] = word * LANES + trailing_zeros(bits)
                found += 1
                bits &= bits - 1
    return runs, _label(runs, 1 - flip)
