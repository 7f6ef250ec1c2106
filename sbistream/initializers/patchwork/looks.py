"""The looks that each block has had, clustered as the frames arrive, in a fixed number of slots."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image
from sbistream.initializers.patchwork.grid import SKETCH, Grid, Sketches, distance, load_sketch
from sbistream.kernel import inlined, kernel
from sbistream.simd import LANES, load, multiply_high, narrow, store, widen

SLOTS = 6, 24
"""The fewest and the most looks kept for a block. Large frames get fewer, to stay within the byte cap."""
MOST_SAMPLES = 64
"""Frames averaged into a look before it takes only every second one, then every fourth, and so on."""
MOVING_WORTH = 0.02
"""What a frame counts for when the block is in full motion; a still one counts 1."""
GRACE = 16
"""Frames for which a look's worth is doubled or more, so that a new one has time to gather some."""
CLOSE_ENOUGH = 0.5
"""Within this share of the squared tolerance a block keeps its look, and the others are not searched."""
SCRAMBLE = 2654435761
"""The multiplier of Fibonacci hashing."""
PERIODS = 32
"""Bits in `Looks.periods`."""


class Looks(NamedTuple):
    """Slots fill from 0 up. The large arrays have the slot first, so unused slots never get memory pages."""

    sketches: Sketches
    """Slot x block x SKETCH: the running mean, with the exposure taken out."""
    sums: NDArray[np.int16]
    """Slot x block x (side * side * 3): the sum of the sampled pixels, as they came."""
    samples: NDArray[np.uint8]
    """Block x slot, like all that follow: frames in `sums`."""
    gains: NDArray[np.float32]
    """The mean gain of those frames, by channel."""
    seen: NDArray[np.int32]
    """Frames that showed the look. 0 marks a free slot."""
    weights: NDArray[np.float32]
    """The same frames, each counted by how still it was."""
    last_seen: NDArray[np.int32]
    periods: NDArray[np.uint32]
    """One bit for each equal part of the input in which the look was seen."""
    current: NDArray[np.uint8]
    """By block: the slot of the latest frame."""


def no_looks(grid: Grid, max_bytes: int) -> Looks:
    slot_bytes = grid.blocks * (SKETCH + grid.side**2 * 3 * 2)
    slots = min(max(max_bytes // 2 // slot_bytes, SLOTS[0]), SLOTS[1])
    shape = grid.blocks, slots
    return Looks(
        sketches=np.zeros((slots, grid.blocks, SKETCH), np.uint8),
        sums=np.zeros((slots, grid.blocks, grid.side**2 * 3), np.int16),
        samples=np.zeros(shape, np.uint8),
        gains=np.zeros((*shape, 3), np.float32),
        seen=np.zeros(shape, np.int32),
        weights=np.zeros(shape, np.float32),
        last_seen=np.zeros(shape, np.int32),
        periods=np.zeros(shape, np.uint32),
        current=np.zeros(grid.blocks, np.uint8),
    )


def match(looks: Looks, sketches: Sketches, frame: int, tolerance: float) -> None:
    """Count the `frame`th frame into each block's nearest look, or a new one if none is near enough."""
    doublings = (frame // PERIODS).bit_length()
    if frame >= PERIODS and frame.bit_count() == 1:
        _pair_periods(looks.periods.ravel())
    _match(looks, sketches[None], frame, 1 << (frame >> doublings), tolerance)


def sample(looks: Looks, sketches: Sketches, padded: Image, gain: NDArray[np.float32]) -> None:
    """Average the frame that was just matched into those of its looks that are due a sample."""
    _sample(looks, sketches, padded.reshape(len(padded), -1).view(np.uint64), gain)


@kernel
def _pair_periods(periods: NDArray[np.uint32]) -> None:
    for look in range(len(periods)):
        paired = 0
        for bit in range(PERIODS // 2):
            paired |= ((periods[look] >> 2 * bit) & 3 != 0) << bit
        periods[look] = paired


@kernel
def _match(looks: Looks, sketches: Sketches, frame: int, period: int, tolerance: float) -> None:
    known, _, samples, _, seen, weights, last_seen, periods, current = looks
    for block in range(len(current)):
        slot, sketch = int(np.int64(current[block])), load_sketch(sketches, 0, block)
        least = distance(sketch, load_sketch(known, slot, block), tolerance) if frame else np.inf
        if least > CLOSE_ENOUGH:
            used = 0
            while used < seen.shape[1] and seen[block, used]:
                apart = distance(sketch, load_sketch(known, used, block), tolerance)
                if apart < least:
                    slot, least = used, apart
                used += 1
            if least > 1:
                slot = used if used < seen.shape[1] else _weakest(weights, last_seen, block, frame)
                seen[block, slot] = samples[block, slot] = weights[block, slot] = periods[block, slot] = 0
        current[block] = slot
        seen[block, slot] += 1
        weights[block, slot] += MOVING_WORTH
        last_seen[block, slot] = frame
        periods[block, slot] |= period


@inlined
def _weakest(weights: NDArray[np.float32], last_seen: NDArray[np.int32], block: int, frame: int) -> int:
    weakest, least = 0, np.float32(np.inf)
    for slot in range(weights.shape[1]):
        age = np.float32(frame - last_seen[block, slot])
        worth = weights[block, slot] * (np.float32(1) + np.float32(GRACE) / age)
        weakest, least = slot if worth < least else weakest, min(worth, least)
    return weakest


@kernel
def _is_due(seen: int) -> bool:
    """True for one frame in each stride, at a scrambled place: a fixed one would lock on to flicker."""
    doublings = 0
    while seen > MOST_SAMPLES << doublings:
        doublings += 1
    place = ((seen - 1) >> doublings) * SCRAMBLE >> 16
    return (seen - 1 + place) & ((1 << doublings) - 1) == 0


@kernel
def _sample(looks: Looks, sketches: Sketches, image: NDArray[np.uint64], gain: NDArray[np.float32]) -> None:
    """`image` has its rows as words. Halving the sums as the stride doubles keeps all the input equal."""
    known, sums, samples, gains, seen, _, _, _, current = looks
    side = int(np.sqrt(sums.shape[2] // 3))
    words = np.empty((side, side * 3 // 8), np.uint64)
    pixels, columns = words.reshape(-1).view(np.uint8), image.shape[1] // words.shape[1]
    for block in range(len(sketches)):
        slot = current[block]
        if not _is_due(seen[block, slot]):
            continue
        top, left = block // columns * side, block % columns * words.shape[1]
        for y in range(side):
            for x in range(0, words.shape[1], 3):  # three at a time, or LLVM prepares for a long row
                for word in range(3):
                    words[y, np.uint64(x + word)] = image[np.uint64(top + y), np.uint64(left + x + word)]
        shift = 15 if samples[block, slot] == 0 else int(samples[block, slot] == MOST_SAMPLES)  # 15 empties
        count = samples[block, slot] = (samples[block, slot] >> shift) + 1
        for i in range(0, len(pixels), LANES):
            store(sums, (slot, block, i), (load(sums, (slot, block, i)) >> shift) + widen(load(pixels, (i,))))
        for channel in range(3):
            gains[block, slot, channel] += (gain[channel] - gains[block, slot, channel]) / count
        for i in range(0, SKETCH, LANES):
            mean = widen(load(known, (slot, block, i)))
            halves = multiply_high((widen(load(sketches, (block, i))) - mean) << 7, 1024 // count)
            store(known, (slot, block, i), narrow(mean + ((halves + 1) >> 1)))
