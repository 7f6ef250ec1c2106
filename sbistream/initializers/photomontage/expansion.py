"""One alpha-expansion: the best way for some cells to switch to one frame, found as a minimum cut."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from sbistream.initializers.photomontage.energy import Bytes, mismatch
from sbistream.kernel import inlined, kernel

Integers = NDArray[np.int32]


class Composite(NamedTuple):
    """Which frame each square cell of pixels is taken from."""

    frames: Bytes
    costs: Bytes
    """The data term, T x H x W."""
    seam_weight: float
    """Cost of a level of mismatch at one pixel beside a seam."""
    side: int
    labels: Integers
    """A frame's index for each cell."""


def expand(composite: Composite, alpha: int, cells: NDArray[np.intp]) -> int:
    """Switch the subset of `cells` (flat indices, ascending) to `alpha` that saves most. Returns its size."""
    source, sink = len(cells), len(cells) + 1
    capacities, heads, starts = _graph(composite, alpha, cells)
    if starts[source] == starts[sink]:
        return 0
    graph = csr_array((capacities, heads, starts), shape=(sink + 1, sink + 1))
    residual = graph - maximum_flow(graph, source, sink).flow
    switching = breadth_first_order(residual, source, return_predecessors=False)[1:]
    composite.labels.flat[cells[switching]] = alpha
    return len(switching)


@kernel
def _graph(composite: Composite, alpha: int, cells: NDArray[np.intp]) -> tuple[Integers, Integers, Integers]:
    """CSR arrays over `cells`, the source and the sink. The source's side of a cut switches to `alpha`."""
    count = len(cells)
    capacities, heads = np.empty(6 * count, np.int32), np.empty(6 * count, np.int32)
    starts, prices = np.zeros(count + 3, np.int32), np.empty(count, np.int32)
    rows, columns = composite.labels.shape
    cursors = np.zeros(4, np.intp)  # `cells` ascend, so their neighbours in each direction do too
    end = 0
    for node in range(count):
        row, column = divmod(cells[node], columns)
        price = _data_change(composite, alpha, row, column)
        for direction, (down, across) in enumerate(((-1, 0), (0, -1), (0, 1), (1, 0))):
            if not (0 <= row + down < rows and 0 <= column + across < columns):
                continue
            now, if_mine, if_theirs = _seams(composite, alpha, (row, column), (row + down, column + across))
            price += if_mine - now
            neighbour = cells[node] + down * columns + across
            while cursors[direction] < count - 1 and cells[cursors[direction]] < neighbour:
                cursors[direction] += 1
            if cells[cursors[direction]] == neighbour:
                # Never negative but for rounding, as the seam term is a metric.
                link = max(if_mine + if_theirs - now, 0) / 2
                price -= link
                capacities[end], heads[end] = round(link), cursors[direction]
                end += 1
        prices[node] = round(price)
        if prices[node] > 0:
            capacities[end], heads[end] = prices[node], count + 1
            end += 1
        starts[node + 1] = end
    for node in range(count):
        if prices[node] < 0:
            capacities[end], heads[end] = -prices[node], node
            end += 1
    starts[count + 1] = starts[count + 2] = end
    return capacities[:end], heads[:end], starts


@inlined
def _data_change(composite: Composite, alpha: int, row: int, column: int) -> float:
    side, costs = composite.side, composite.costs
    label, change = composite.labels[row, column], 0
    for y in range(row * side, min((row + 1) * side, costs.shape[1])):
        for x in range(column * side, min((column + 1) * side, costs.shape[2])):
            change += int(np.int32(costs[alpha, y, np.uint32(x)]) - np.int32(costs[label, y, np.uint32(x)]))
    return float(change)


@inlined
def _seams(
    composite: Composite, alpha: int, cell: tuple[int, int], neighbour: tuple[int, int]
) -> tuple[float, float, float]:
    """The cost of two cells' border: now, if only `cell` switches, and if only `neighbour` does."""
    frames, weight = composite.frames, composite.seam_weight
    rows = _border(cell[0], neighbour[0], composite.side, frames.shape[1])
    columns = _border(cell[1], neighbour[1], composite.side, frames.shape[2])
    mine, theirs = int(composite.labels[cell]), int(composite.labels[neighbour])
    if_mine = weight * mismatch(frames, alpha, theirs, rows, columns)
    if mine == theirs:
        return 0.0, if_mine, if_mine
    now = weight * mismatch(frames, mine, theirs, rows, columns)
    return now, if_mine, weight * mismatch(frames, mine, alpha, rows, columns)


@inlined
def _border(one: int, other: int, side: int, length: int) -> tuple[int, int]:
    """Along one axis, the pixels that touch the border between the cells at `one` and `other`."""
    edge = max(one, other) * side
    return (edge, min(edge + side, length)) if one == other else (edge - 1, edge + 1)
