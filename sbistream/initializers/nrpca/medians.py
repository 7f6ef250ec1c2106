"""The best u for a given v, and the best v for a given u. Both are weighted medians of ratios.

Once the known factor is scaled so that its own weighted median is 1, the answer is sure to lie between black
and white. So ratios are clamped to that range and held as int16, and the median is found one bit at a time by
counting passes, which have no branch and fill the SIMD lanes.
"""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.nrpca.problem import WHITE, Counts, Fit, Flags, Levels, Singles, Vector
from sbistream.kernel import inlined, kernel

Keys = NDArray[np.int16]

STEPS = 32
"""Steps to a grey level: the medians are exact to half a step."""
BITS = 13
LANES = 512
GROUP = 8
"""Frames whose weights are added in 16 bits before the sum is widened."""
GROUP_WEIGHT = 2**16 // GROUP - 1
TOTAL_WEIGHT = 2**30


def fit_pixels(levels: Levels, shift: float, v: Vector) -> Fit:
    """`v`, rescaled to about 1, with the u that is best for it. Columns may be pixels or colour samples."""
    v = v / _own_median(v)
    weights = np.zeros(-(-len(v) // GROUP) * GROUP, np.uint16)
    weights[: len(v)] = np.rint(v * min(GROUP_WEIGHT / v.max(), TOTAL_WEIGHT / v.sum()))
    keys = _column_medians(levels, *_ratio_terms(v, shift), weights, int(weights.sum()))
    return Fit(keys / STEPS + shift, v)


def fit_frames(levels: Levels, shift: float, u: Vector, inside: Flags) -> Vector:
    """The v that is best for `u` on the pixels `inside`."""
    typical = _own_median(u[inside])
    weights = u * inside
    counts = np.rint(weights * (TOTAL_WEIGHT / weights.sum())).astype(np.int32)
    keys = _row_medians(levels, *_ratio_terms(u / typical, shift), counts, int(counts.sum()))
    return (keys / STEPS + shift) / typical


def _own_median(values: Vector) -> float:
    """The median of `values`, each weighted by itself."""
    ordered = np.sort(values)
    running = np.cumsum(ordered)
    return float(ordered[np.searchsorted(running, running[-1] / 2)])


def _ratio_terms(factor: Vector, shift: float) -> tuple[Singles, Singles]:
    """`level * slope + intercept` is (level + shift) / factor − shift in steps, ready to be truncated."""
    slope = STEPS / factor
    return slope.astype(np.float32), (shift * (slope - STEPS) + 0.5).astype(np.float32)


@inlined
def _key(level: np.uint8, slope: np.float32, intercept: np.float32) -> np.int16:
    ratio = np.float32(level) * slope + intercept
    return np.int16(np.int32(min(max(ratio, np.float32(0)), np.float32(WHITE * STEPS))))


@kernel
def _column_medians(
    levels: Levels, slope: Singles, intercept: Singles, weights: NDArray[np.uint16], total: int
) -> Keys:
    """Each column's lower weighted median. `weights` is padded with zeros to whole groups."""
    medians = np.zeros(levels.shape[1], np.int16)
    lanes = min(LANES, levels.shape[1])
    keys = np.zeros((len(weights), lanes), np.int16)
    pivots, below = np.zeros(lanes, np.int16), np.zeros(lanes, np.int32)
    for start in range(0, levels.shape[1], lanes):
        for k in range(len(levels)):
            row, out, a, b = levels[k, start : start + lanes], keys[k], slope[k], intercept[k]
            for x in range(len(row)):
                out[x] = _key(row[x], a, b)
        found = medians[start : start + lanes]
        for bit in range(BITS - 1, -1, -1):
            for x in range(len(found)):
                pivots[x], below[x] = found[x] | (1 << bit), 0
            _weigh_columns(keys, weights, pivots, below)
            for x in range(len(found)):
                found[x] = pivots[x] if 2 * below[x] < total else found[x]
    return medians


@kernel
def _weigh_columns(keys: Keys, weights: NDArray[np.uint16], pivots: Keys, below: Counts) -> None:
    """Add to `below` the weight of each column's keys under its pivot."""
    for first in range(0, len(keys), GROUP):
        group, w = keys[first : first + GROUP], weights[first : first + GROUP]
        w8 = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
        for x in range(len(pivots)):
            part = np.uint16(0)
            for k in range(GROUP):
                part = np.uint16(part + (w8[k] if group[k, x] < pivots[x] else np.uint16(0)))
            below[x] += part


@kernel
def _row_medians(levels: Levels, slope: Singles, intercept: Singles, weights: Counts, total: int) -> Keys:
    """Each row's lower weighted median."""
    medians, keys = np.zeros(len(levels), np.int16), np.zeros(levels.shape[1], np.int16)
    for k in range(len(levels)):
        row = levels[k]
        for x in range(len(row)):
            keys[x] = _key(row[x], slope[x], intercept[x])
        for bit in range(BITS - 1, -1, -1):
            pivot, below = np.int16(medians[k] | (1 << bit)), np.int32(0)
            for x in range(len(keys)):
                below = np.int32(below + weights[x] * (keys[x] < pivot))
            if 2 * below < total:
                medians[k] = pivot
    return medians
