"""A short list for each block, in which looks that differ only a little stand as one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.patchwork.gathering import Gathering
from sbistream.initializers.patchwork.grid import Sketches, distance, load_sketch
from sbistream.kernel import kernel

MOST_CANDIDATES = 10
SAME_CANDIDATE = 6.0, 1.0
"""Levels, and multiples of the noise."""
PRESENCE = 10.0
"""Weight shared out over all frames, still or not. It decides among photographs, where nothing is still."""


class Candidates(NamedTuple):
    """Each is block x candidate. A block's candidates come first, and the rest of its row has no weight."""

    slots: NDArray[np.intp]
    """The heaviest look of those that the candidate stands for."""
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
    slots = np.argsort(-weights, kind="stable")[:, :MOST_CANDIDATES]
    weights = weights[blocks, slots]
    counts = np.count_nonzero(weights, axis=1)
    return Candidates(slots, looks.sketches[slots, blocks], weights, periods[blocks, slots], counts)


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
