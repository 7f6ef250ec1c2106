"""From the cells of a frame to its objects, in one call: a camera's frames each find the CPU's caches cold,
and a return to Python then costs more than most of these steps."""

from sbistream.events.runs import Runs, components
from sbistream.kernel import kernel
from sbistream.segmenters.adaptive import blobs, evidence, shadows, shapes
from sbistream.segmenters.adaptive.layout import BLACK, KEPT, SOLID, Stack, Table

Terms = tuple[Table, Table, tuple[int, int], float, int]
"""The exposure, the floors, the band of hard shadows, the smallest object, and a twig's reach."""


@kernel
def detect(
    cells: Stack, nearby: Stack, listing: Table, listed: int, terms: Terms
) -> tuple[int, int, Runs, Table]:
    """Fill KEPT. `listing` holds the `listed` vectors that had changed cells, and then this frame's.

    Returns the numbers of those vectors and of changed cells, the runs of SOLID, and their blobs.
    """
    exposure, floors, band, least, reach = terms
    shadows.wipe(cells, listing[:listed])
    evidence.score(cells, exposure, floors)
    listed, changed = evidence.smooth(cells, listing)
    shadows.remove_shadows(cells, listing[:listed], exposure[BLACK], band)
    shapes.bridge(cells, listing[:listed])
    runs, count = components(cells[SOLID], False)
    judged = blobs.judge(cells, nearby, runs, count, least, reach)
    cells[KEPT].fill(0)
    if count:
        blobs.show(cells, KEPT, runs, judged, blobs.SHOWN)
        holes, count = components(cells[KEPT], True)
        shapes.fill_holes(cells, holes, count)
    return listed, changed, runs, judged
