"""The connected parts of a mask."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Mask
from sbistream.events.runs import LABEL, Runs, components
from sbistream.frame import Size
from sbistream.kernel import kernel

MAX_REGIONS = 256


class Region(NamedTuple):
    """In source pixels."""

    box: tuple[int, int, int, int]
    """x, y, width, height."""
    area: int
    centre: tuple[float, float]


@kernel
def _measure(runs: Runs, count: int) -> NDArray[np.int64]:
    """For each component: area, left, top, right, bottom, and the sums of twice its pixels' centres."""
    table = np.zeros((count, 7), np.int64)
    for run in range(len(runs)):
        y, start, end, label = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, LABEL]
        if table[label, 0] == 0:
            table[label, 1], table[label, 2] = start, y
        table[label, 0] += end - start
        table[label, 1] = min(table[label, 1], start)
        table[label, 3] = max(table[label, 3], end)
        table[label, 4] = y + 1
        table[label, 5] += (end - start) * (start + end)
        table[label, 6] += (end - start) * (2 * y + 1)
    return table


@kernel
def _scaled(table: NDArray[np.int64], sx: float, sy: float) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Each component's box and area, and its centre to a tenth of a pixel."""
    whole, centres = np.empty((5, len(table)), np.int64), np.empty((2, len(table)), np.float64)
    for at in range(len(table)):
        area, left, top = table[at, 0], table[at, 1], table[at, 2]
        whole[0, at], whole[1, at] = round(left * sx), round(top * sy)
        whole[2, at], whole[3, at] = round((table[at, 3] - left) * sx), round((table[at, 4] - top) * sy)
        whole[4, at] = round(area * sx * sy)
        centres[0, at] = round(5 * table[at, 5] * sx / area) / 10
        centres[1, at] = round(5 * table[at, 6] * sy / area) / 10
    return whole, centres


def find_regions(mask: Mask, source_size: Size) -> list[Region]:
    """The largest `MAX_REGIONS` 8-connected regions, largest first."""
    table = _measure(*components(mask if mask.flags.carray else mask.copy()))
    if len(table) > 1:
        table = table.take((-table[:, 0]).argsort(kind="stable")[:MAX_REGIONS], axis=0)
    whole, centres = _scaled(table, source_size[0] / mask.shape[1], source_size[1] / mask.shape[0])
    *box, areas = whole.tolist()
    rows = zip(zip(*box, strict=True), areas, zip(*centres.tolist(), strict=True), strict=True)
    return list(map(Region._make, rows))
