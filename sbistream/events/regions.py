"""The connected parts of a mask."""

from typing import NamedTuple

import cv2

from sbistream.arrays import Mask
from sbistream.frame import Size

MAX_REGIONS = 256


class Region(NamedTuple):
    """In source pixels."""

    box: tuple[int, int, int, int]
    """x, y, width, height."""
    area: int
    centre: tuple[float, float]


def find_regions(mask: Mask, source_size: Size) -> list[Region]:
    """The largest `MAX_REGIONS` 8-connected regions, largest first."""
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask)
    sx, sy = source_size[0] / mask.shape[1], source_size[1] / mask.shape[0]
    regions = [
        Region(
            (round(x * sx), round(y * sy), round(w * sx), round(h * sy)),
            round(area * sx * sy),
            (round((cx + 0.5) * sx, 1), round((cy + 0.5) * sy, 1)),
        )
        for (x, y, w, h, area), (cx, cy) in zip(stats[1:].tolist(), centres[1:].tolist(), strict=True)
    ]
    return sorted(regions, key=lambda region: -region.area)[:MAX_REGIONS]
