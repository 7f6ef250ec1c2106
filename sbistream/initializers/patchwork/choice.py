"""One candidate for each block, such that they are believable alone and fit together."""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.patchwork.candidates import Candidates
from sbistream.initializers.patchwork.contours import occlusions
from sbistream.initializers.patchwork.gathering import Scale
from sbistream.initializers.patchwork.grid import CELLS, SPAN, VALUES, Sketches
from sbistream.kernel import kernel

HALF_CREDIBLE = 2.0
"""The weight, in still frames, at which a candidate is half believed to be more than something passing."""
MAJORITY = 0.1
"""Cost per e-fold of weight beyond that. It is small because a person may sit for most of the input."""
OCCLUSION = 13.0
"""Cost of an outline across a block. An object's rim has to outweigh the majority of its whole inside."""
TURNS = 4
"""Periods shared by two candidates at which an outline counts half."""
RETURNED = 0.3
"""What is left of an outline against a look that came and went, such as a shadow over a patch of sun."""
GLIMPSE = 0.3
"""The weight at which a candidate is half believed when it shows up another's outline."""
SEAM = 0.5
"""Cost per level of mismatch where neighbours overlap."""
SEAM_KNEE = 4.0
"""The cost past which a seam's grows only as a logarithm, or one hidden spot would keep a whole object."""
SEAM_FREE = 3.0
"""Levels of mismatch that cost nothing."""
APART_IN_TIME = 0.4
"""Cost of neighbours that were never seen together."""
SWEEPS = 8
OVERLAP = SPAN - CELLS

Costs = NDArray[np.float32]


def choose(candidates: Candidates, columns: int, scale: Scale) -> NDArray[np.intp]:
    """The index of each block's background among its candidates."""
    seams = _seam_costs(candidates, columns, scale)
    return least_cost_labels(_own_costs(candidates, scale), seams, candidates.counts, columns)


def _own_costs(candidates: Candidates, scale: Scale) -> Costs:
    weights = np.maximum(candidates.weights, 1e-6)
    credible = (weights / (weights + GLIMPSE))[:, None]
    outline = (occlusions(candidates, scale) * _like_a_visitor(candidates.periods) * credible).max(axis=2)
    doubt = np.log1p(HALF_CREDIBLE / weights) - MAJORITY * np.log(weights)
    return np.asarray(OCCLUSION * outline + doubt, np.float32)


def _like_a_visitor(periods: NDArray[np.uint32]) -> Costs:
    """Block x candidate x candidate: 1 where the first was there for one stay, and the second otherwise.

    Looks that keep taking turns are a restless background, such as a branch's shadow.
    """
    turns = np.bitwise_count(periods[:, :, None] & periods[:, None]) / np.float32(TURNS)
    first, last = periods & -periods, np.frexp(periods)[1]
    returned = (first[:, :, None] < first[:, None]) & (last[:, :, None] > last[:, None])
    return np.asarray(np.where(returned, np.float32(RETURNED), 1) / (1 + turns * turns), np.float32)


def _seam_costs(candidates: Candidates, columns: int, scale: Scale) -> Costs:
    """Direction (right, down) x block x its candidate x the neighbour's candidate."""
    blocks, most = candidates.weights.shape
    seams = np.zeros((2, blocks, most, most), np.float32)
    sketches = candidates.sketches[..., :VALUES].reshape(blocks, most, SPAN, SPAN, 3)
    for costs, step, facing in zip(seams, (1, columns), (sketches.swapaxes(2, 3), sketches), strict=True):
        near, far = (
            part.reshape(blocks, most, -1).copy() for part in (facing[:, :, CELLS:], facing[:, :, :OVERLAP])
        )
        _mismatch(near, far, candidates.counts, step, costs)
        costs[:] = SEAM_KNEE * np.log1p(np.maximum(costs / scale.light - SEAM_FREE, 0) * (SEAM / SEAM_KNEE))
        mine, theirs = candidates.periods[:-step, :, None], candidates.periods[step:, None]
        either = np.maximum(np.bitwise_count(mine | theirs), 1, dtype=np.float32)
        costs[:-step] += APART_IN_TIME * np.bitwise_count(mine ^ theirs) / either
    seams[0, columns - 1 :: columns] = 0
    return seams


@kernel
def _mismatch(near: Sketches, far: Sketches, counts: NDArray[np.intp], step: int, rms: Costs) -> None:
    """Between the strip of each block that faces the block `step` on, and the strip that faces back."""
    for block in range(len(counts) - step):
        for i in range(counts[block]):
            for j in range(counts[block + step]):
                total = 0
                for k in range(OVERLAP * SPAN * 3):
                    difference = np.int64(near[block, i, k]) - np.int64(far[block + step, j, k])
                    total += int(difference * difference)
                rms[block, i, j] = np.sqrt(total / (OVERLAP * SPAN * 3))


def least_cost_labels(own: Costs, seams: Costs, counts: NDArray[np.intp], columns: int) -> NDArray[np.intp]:
    """Min-sum belief propagation in its sequential, tree-reweighted form, which does not oscillate."""
    inbox = np.zeros((2, 2, *own.shape), np.float32)  # from before or after; sideways or vertical
    labels = np.zeros(len(own), np.intp)
    back = np.zeros_like(seams)
    back[0, 1:], back[1, columns:] = seams[0, :-1].swapaxes(1, 2), seams[1, :-columns].swapaxes(1, 2)
    for _ in range(SWEEPS):
        _sweep(own, seams, counts, columns, inbox, labels)
        _sweep(own, back, counts, -columns, inbox, labels)
    return labels


@kernel
def _sweep(
    own: Costs, seams: Costs, counts: NDArray[np.intp], row: int, inbox: Costs, labels: NDArray[np.intp]
) -> None:
    """Visit the blocks in order, or in reverse if `row` is negative, and tell the neighbours yet to come."""
    blocks, reverse = len(own), int(row < 0)
    belief = np.empty(own.shape[1], np.float32)
    for visit in range(blocks):
        block, best = blocks - 1 - visit if reverse else visit, 0
        for i in range(counts[block]):
            belief[i] = own[block, i]
            for side in range(2):
                belief[i] += inbox[side, 0, block, i] + inbox[side, 1, block, i]
            if belief[i] < belief[best]:
                best = i
        labels[block] = best
        for vertical in range(2):
            other = block + (row if vertical else 1 - 2 * reverse)
            for j in range(counts[other] if 0 <= other < blocks else 0):
                least = np.inf
                for i in range(counts[block]):
                    mine = (belief[i] - belief[best]) / 2 - inbox[1 - reverse, vertical, block, i]
                    least = min(least, mine + seams[vertical, block, i, j])
                inbox[reverse, vertical, other, j] = least
