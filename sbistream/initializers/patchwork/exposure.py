"""A camera's automatic exposure and white balance, measured on the parts of the scene that stay put."""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.patchwork.grid import SKETCH, SPAN, VALUES, Sketches
from sbistream.initializers.patchwork.looks import Looks
from sbistream.kernel import kernel
from sbistream.simd import LANES, load, multiply_high, narrow, store, where, widen

CLIPPED = 250
"""From this level up a value says nothing of the exposure, and is not scaled with it."""
DARKEST = 16
POLLED = 128
"""About how many blocks are asked for their gain."""
QUORUM = 6
LEAST_VARIANCE = 4
"""A block flatter than this would pass for any other flat thing."""
LEAST_CORRELATION = 0.9
GAIN_RANGE = 0.5, 2.0
"""Beyond this a change is no longer one of exposure alone."""
CHANNEL_OF = np.arange(SKETCH) % 3

Gain = NDArray[np.float32]
"""For blue, green and red: the frame's brightness over that of the looks."""


def measure_gain(looks: Looks, sketches: Sketches, previous: Gain) -> Gain:
    """The median gain of the blocks that show their commonest look, or `previous` if too few do."""
    votes = np.empty((2 * POLLED, 3), np.float32)
    count = _poll(looks, sketches, len(sketches) // POLLED | 1, votes)
    if count < QUORUM:
        return previous
    return np.asarray(np.sort(votes[:count], axis=0)[count // 2])


def remove_gain(sketches: Sketches, gain: Gain) -> None:
    _scale(sketches, (1024 / gain + 0.5).astype(np.int16)[CHANNEL_OF])


@kernel
def _poll(looks: Looks, sketches: Sketches, step: int, votes: NDArray[np.float32]) -> int:
    count, cells = 0, SPAN * SPAN
    for block in range(0, len(sketches), step):
        commonest = most = 0
        for slot in range(looks.seen.shape[1]):
            seen = looks.seen[block, slot]
            commonest, most = slot if seen > most else commonest, max(seen, most)
        usable, spread_now, spread_then, shared = True, 0.0, 0.0, 0.0
        for channel in range(3):
            now = then = now2 = then2 = both = peak = 0
            for cell in range(cells):
                a = int(np.int64(sketches[block, np.uint64(cell * 3 + channel)]))
                b = int(np.int64(looks.sketches[commonest, block, np.uint64(cell * 3 + channel)]))
                now, then, peak = now + a, then + b, max(peak, a, b)
                now2, then2, both = now2 + a * a, then2 + b * b, both + a * b
            usable = usable and peak < CLIPPED and min(now, then) >= DARKEST * cells
            spread_now += now2 - now * now / cells
            spread_then += then2 - then * then / cells
            shared += both - now * then / cells
            votes[count, channel] = min(max(now / max(then, 1), GAIN_RANGE[0]), GAIN_RANGE[1])
        textured = min(spread_now, spread_then) > LEAST_VARIANCE * VALUES
        count += usable and textured and shared > LEAST_CORRELATION * np.sqrt(spread_now * spread_then)
    return count


@kernel
def _scale(sketches: Sketches, factors: NDArray[np.int16]) -> None:
    """`factors` are in 1024ths, which leaves the products in halves of a level."""
    for block in range(len(sketches)):
        for i in range(0, SKETCH, LANES):
            values = load(sketches, (block, i))
            halves = multiply_high(widen(values) << 7, load(factors, (i,)))
            store(sketches, (block, i), where(values >= CLIPPED, values, narrow((halves + 1) >> 1)))
