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


def find_regions(mask: Mask, source_size: Size) -> list[Region]:
    """The largest `MAX_REGIONS` 8-connected regions, largest first."""
    table = _measure(*components(mask if mask.flags.carray else mask.copy()))
    if len(table) > 1:
        table = table[(-table[:, 0]).argsort(kind="stable")[:MAX_REGIONS]]
    sx, sy = source_size[0] / mask.shape[1], source_size[1] / mask.shape[0]
    return [
        Region(
            (round(left * sx), round(top * sy), round((right - left) * sx), round((bottom - top) * sy)),
            round(area * sx * sy),
            (round(5 * across * sx / area) / 10, round(5 * down * sy / area) / 10),
        )
        for area, left, top, right, bottom, across, down in table.tolist()
    ]
