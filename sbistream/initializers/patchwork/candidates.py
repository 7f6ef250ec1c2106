"""A short list for each block, in which looks that differ only a little stand as one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.patchwork.exposure import remove_gain
from sbistream.initializers.patchwork.gathering import Gathering
from sbistream.initializers.patchwork.grid import VALUES, Sketches, distance, load_sketch
from sbistream.kernel import kernel

MOST_CANDIDATES = 10
SAME_CANDIDATE = 6.0, 1.0
"""Levels, and multiples of the noise."""
CONSENT = 32.0
"""Levels within which a look bears out a value of the running median."""
SETTLED = 0.1
"""A block with a candidate this heavy, for each frame, has no use for the median, which can hold a ghost."""
MEDIAN_FRAMES = 20
"""With fewer the running median has not settled."""
MEDIAN = -1
"""In place of a slot: the running median."""
PRESENCE = 10.0
"""Weight shared out over all frames, still or not. It decides among photographs, where nothing is still."""


class Candidates(NamedTuple):
    """Each is block x candidate. A block's candidates come first, and the rest of its row has no weight."""

    slots: NDArray[np.intp]
    """The heaviest look of those that the candidate stands for, or `MEDIAN`."""
    sketches: Sketches
    weights: NDArray[np.float32]
    periods: NDArray[np.uint32]
    counts: NDArray[np.intp]
    """By block."""


def shortlist(gathering: Gathering) -> Candidates:
    looks = gathering.looks
    blocks = np.arange(gathering.grid.blocks)[:, None]
    weights = looks.weights + looks.seen.astype(np.float32) * (PRESENCE / gathering.frames)
    periods = looks.periods.copy()
    tolerance = gathering.scale.levels(*SAME_CANDIDATE)
    _pool(looks.sketches, np.argsort(-weights, kind="stable"), tolerance, weights, periods)
    slots = np.argsort(-weights, kind="stable")[:, :MOST_CANDIDATES].copy()
    weights = weights[blocks, slots]
    listed = Candidates(
        slots,
        looks.sketches[slots, blocks],
        weights,
        periods[blocks, slots],
        np.count_nonzero(weights, axis=1),
    )
    if gathering.frames >= MEDIAN_FRAMES:
        _admit(listed, *_median_looks(gathering, listed), tolerance)
    return listed


def _median_looks(gathering: Gathering, listed: Candidates) -> tuple[Sketches, NDArray[np.float32]]:
    """The running median's sketches (1 x block), weighted by how far the candidates bear them out."""
    medians = np.zeros_like(gathering.looks.sketches[:1])
    gathering.grid.sketch(gathering.median.image(), medians[0])
    remove_gain(medians[0], gathering.mean_gain)
    others = medians[0, :, None]
    gaps = np.maximum(listed.sketches, others) - np.minimum(listed.sketches, others)
    near = np.count_nonzero(gaps[..., :VALUES] <= gathering.scale.levels(CONSENT), axis=2) / VALUES
    total = listed.weights.sum(axis=1)
    backing = np.square((listed.weights * near).sum(axis=1)) / total
    return medians, (backing * (listed.weights[:, 0] < SETTLED * gathering.frames)).astype(np.float32)


@kernel
def _admit(listed: Candidates, medians: Sketches, backing: NDArray[np.float32], tolerance: float) -> None:
    """List each block's median last, unless a candidate is like it. It shares the heaviest's periods."""
    slots, sketches, weights, periods, counts = listed
    for block in range(len(counts)):
        median, nearest = load_sketch(medians, 0, block), np.inf
        for i in range(counts[block]):
            nearest = min(nearest, distance(median, load_sketch(sketches, block, i), tolerance))
        if nearest > 1 and backing[block] > 0:
            last = min(counts[block], weights.shape[1] - 1)
            counts[block], weights[block, last] = last + 1, backing[block]
            slots[block, last], periods[block, last] = MEDIAN, periods[block, 0]
            for i in range(medians.shape[2]):
                sketches[block, last, i] = medians[0, block, i]


@kernel
def _pool(
    sketches: Sketches,
    order: NDArray[np.intp],
    tolerance: float,
    weights: NDArray[np.float32],
    periods: NDArray[np.uint32],
) -> None:
    """Move each look's weight and periods to the heaviest look that is within `tolerance` of it."""
    for block in range(len(order)):
        for rank in range(order.shape[1]):
            slot = order[block, rank]
            if not weights[block, slot]:
                break
            sketch = load_sketch(sketches, slot, block)
            for better in range(rank):
                host = order[block, better]
                if (
                    weights[block, host]
                    and distance(sketch, load_sketch(sketches, host, block), tolerance) < 1
                ):
                    weights[block, host] += weights[block, slot]
                    periods[block, host] |= periods[block, slot]
                    weights[block, slot] = 0
                    break
