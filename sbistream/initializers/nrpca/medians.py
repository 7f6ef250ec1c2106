"""The best u for a given v, and the best v for a given u. Both are weighted medians of ratios.

Once the known factor is scaled so that its own weighted median is 1, the answer is sure to lie between black
and white. So ratios are clamped to that range and held as int16, and the median is found one bit at a time by
counting passes, which have no branch and fill the SIMD lanes.
"""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.nrpca.problem import WHITE, Counts, Fit, Flags, Levels, Singles, Vector
from sbistream.kernel import inlined, kernel
from sbistream.simd import LANES, load, store, total, where

Words = NDArray[np.int16]

FRACTION_BITS = 5
"""The medians are exact to half of a 32nd of a grey level."""
TILE = 512
RUN = 32
"""Weights that a lane adds in 16 bits before its sum is widened."""
MOST_WEIGHT = 2**15 // RUN - 1
MOST_TOTAL = 2**30


def fit_pixels(levels: Levels, shift: float, v: Vector, fraction_bits: int = FRACTION_BITS) -> Fit:
    """`v`, rescaled to about 1, with the u that is best for it. Columns may be pixels or colour samples."""
    v = v / _own_median(v)
    steps = 1 << fraction_bits if np.ptp(v) else 1  # in steady light the ratios are whole levels
    weights = np.rint(v * min(MOST_WEIGHT / v.max(), MOST_TOTAL / v.sum())).astype(np.int16)
    keys = _column_medians(levels, *_ratio_terms(v, shift, steps), weights, steps)
    return Fit(keys / steps + shift, v)


def fit_frames(levels: Levels, shift: float, u: Vector, inside: Flags) -> Vector:
    """The v that is best for `u` on the pixels `inside`."""
    typical, steps = _own_median(u[inside]), 1 << FRACTION_BITS
    weights = np.zeros(-(-len(u) // LANES) * LANES, np.int16)
    weights[: len(u)] = np.rint(u * inside * (MOST_WEIGHT / u[inside].max()))
    keys = _row_medians(levels, *_ratio_terms(u / typical, shift, steps), weights, steps)
    return (keys / steps + shift) / typical


def _own_median(values: Vector) -> float:
    """The median of `values`, each weighted by itself."""
    ordered = np.sort(values)
    running = np.cumsum(ordered)
    return float(ordered[np.searchsorted(running, running[-1] / 2)])


def _ratio_terms(factor: Vector, shift: float, steps: int) -> tuple[Singles, Singles]:
    """`level * slope + intercept` is (level + shift) / factor − shift in steps, ready to be truncated."""
    slope = steps / factor
    return slope.astype(np.float32), (shift * (slope - steps) + 0.5).astype(np.float32)


@inlined
def _key(level: np.uint8, slope: np.float32, intercept: np.float32, steps: int) -> np.int16:
    ratio = np.float32(level) * slope + intercept
    return np.int16(np.int32(min(np.float32(WHITE * steps), max(np.float32(0), ratio))))


@kernel
def _column_medians(levels: Levels, slope: Singles, intercept: Singles, weights: Words, steps: int) -> Words:
    """Each column's lower weighted median, in `steps` to a level."""
    frames, columns = levels.shape
    medians = np.zeros(columns + LANES, np.int16)
    # The spare lanes keep rows off a power-of-two stride, at which they would evict each other from L1.
    keys = np.zeros((frames, min(TILE, columns) + LANES), np.int16)
    words, below = np.zeros((2, LANES), np.int16), np.zeros(LANES, np.int32)
    half = (weights.sum() + 1) // 2
    for start in range(0, columns, TILE):
        for k in range(frames):
            row, out, a, b = levels[k, start : start + TILE], keys[k], slope[k], intercept[k]
            for x in range(len(row)):
                out[x] = _key(row[x], a, b, steps)
        for x in range(0, min(TILE, columns - start), LANES):
            found, bit = load(medians, (start + x,)), 128 * steps
            while bit:
                _weigh_columns(keys, x, weights, found | bit, words, below)
                for lane in range(LANES):
                    words[1, lane] = bit if below[lane] < half else 0
                found, bit = found | load(words, (1, 0)), bit // 2
            store(medians, (start + x,), found)
    return medians[:columns]


@inlined
def _weigh_columns(keys: Words, x: int, weights: Words, pivots: Words, words: Words, below: Counts) -> None:
    """Set `below` to the weight of the keys under `pivots`, in the lanes from column `x`."""
    for lane in range(LANES):
        below[lane] = 0
    for first in range(0, len(keys), RUN):
        part = pivots & 0
        for k in range(np.uint64(first), np.uint64(min(first + RUN, len(keys)))):
            part = part + where(load(keys, (k, x)) < pivots, weights[k], pivots & 0)
        store(words, (0, 0), part)
        for lane in range(LANES):
            below[lane] += words[0, lane]


@kernel
def _row_medians(levels: Levels, slope: Singles, intercept: Singles, weights: Words, steps: int) -> Words:
    """Each row's lower weighted median, in `steps` to a level. `weights` is padded to whole vectors."""
    medians, keys = np.zeros(len(levels), np.int16), np.zeros(len(weights), np.int16)
    half, nothing = (weights.sum() + 1) // 2, load(keys, (0,))
    for k in range(len(levels)):
        row, bit = levels[k], 128 * steps
        for x in range(len(row)):
            keys[x] = _key(row[x], slope[x], intercept[x], steps)
        while bit:
            pivot, below = medians[k] | bit, 0
            for first in range(0, len(keys), RUN * LANES):
                part = nothing
                for x in range(first, min(first + RUN * LANES, len(keys)), LANES):
                    part = part + where(load(keys, (x,)) < pivot, load(weights, (x,)), 0)
                below += total(part)
            medians[k], bit = pivot if below < half else medians[k], bit // 2
    return medians
