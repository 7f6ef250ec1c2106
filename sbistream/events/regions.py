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
def _measure(runs: Runs, count: int, sx: float, sy: float) -> NDArray[np.int64]:
    """For each component, scaled: area, left, top, width, height, and its centre in tenths of a pixel."""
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
    for row in table:
        area, left, top = row[0], row[1], row[2]
        row[0], row[1], row[2] = round(area * sx * sy), round(left * sx), round(top * sy)
        row[3], row[4] = round((row[3] - left) * sx), round((row[4] - top) * sy)
        row[5], row[6] = round(5 * row[5] * sx / area), round(5 * row[6] * sy / area)
    return table


def find_regions(mask: Mask, source_size: Size) -> list[Region]:
    """The largest `MAX_REGIONS` 8-connected regions, largest first."""
    scale = source_size[0] / mask.shape[1], source_size[1] / mask.shape[0]
    table = _measure(*components(mask if mask.flags.carray else mask.copy(), False), *scale)
    if len(table) > MAX_REGIONS:
        table = table[np.argpartition(-table[:, 0], MAX_REGIONS)[:MAX_REGIONS]]
    return [
        Region((left, top, width, height), area, (x / 10, y / 10))
        for area, left, top, width, height, x, y in sorted(table.tolist(), reverse=True)
    ]
