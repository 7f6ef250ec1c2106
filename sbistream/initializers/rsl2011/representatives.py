"""The distinct looks that each block has had over time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.kernel import inlined, kernel

Bytes = NDArray[np.uint8]
Place = tuple[int, int]
"""A block's row and column."""

MIN_CORRELATION = 0.8

MOST_HELD = 128
"""Representatives that a block compares with. One more replaces the lightest, so time stays linear."""

MOST_KEPT = 16
"""The heaviest representatives, which go on to the random field. The rest are glimpses of moving things."""

QUIET_SHARE = 0.1
"""Share of the steps from frame to frame that are taken to be noise alone, however busy the scene."""

NOISE_RANGE = 2 / 3, 8
"""Levels of mean absolute difference. Compression can hide all noise, and a crowd can fill every step."""

LEAST_TOLERANCE = 8.0
"""Levels of mean absolute difference that leave room for flicker and a trembling camera."""


class Representatives(NamedTuple):
    """One block's looks, heaviest first."""

    patches: Bytes
    """K x 3 x N x N."""
    weights: NDArray[np.int64]
    """Frames that each stands for."""


def measure_noise(frames: Bytes, side: int) -> float:
    """The mean absolute difference between two frames of a block in which nothing moves."""
    rows, columns = (range(0, length, side) for length in frames.shape[1:3])
    steps = np.concatenate([_steps(history(frames, top, left, side)) for top in rows for left in columns])
    return float(np.clip(np.quantile(steps, QUIET_SHARE) if len(steps) else 0, *NOISE_RANGE))


def represent(frames: Bytes, side: int, noise: float) -> dict[Place, Representatives]:
    """The representatives of every block of `frames` (T x H x W x 3)."""
    blocks = {}
    for top in range(0, frames.shape[1], side):
        for left in range(0, frames.shape[2], side):
            samples = history(frames, top, left, side)
            patches, weights = _cluster(samples, max(3 * noise, LEAST_TOLERANCE), 1.5 * noise)
            kept = np.argsort(-weights, kind="stable")[:MOST_KEPT]
            patches = patches[kept].reshape(-1, 3, side, side)
            blocks[top // side, left // side] = Representatives(patches, weights[kept])
    return blocks


@kernel
def history(frames: Bytes, top: int, left: int, side: int) -> Bytes:
    """T x (3 * side * side): one block through time, planar. The picture's last pixels repeat past it."""
    count, height, width, _ = frames.shape
    samples = np.empty((count, 3, side, side), np.uint8)
    inside = min(side, width - left)
    for t in range(count):
        for y in range(side):
            row = frames[t, min(top + y, height - 1), left : left + inside]
            for x in range(side):
                for c in range(3):
                    samples[t, c, y, x] = row[np.uint32(min(x, inside - 1)), c]
    return samples.reshape(count, -1)


@kernel
def _steps(samples: Bytes) -> NDArray[np.float64]:
    """The mean absolute difference between each sample of a `history` and the next."""
    result = np.empty(len(samples) - 1)
    for t in range(len(result)):
        result[t] = _difference(samples[t], samples[t + 1])
    return result


@kernel
def _cluster(samples: Bytes, tolerance: float, flat: float) -> tuple[Bytes, NDArray[np.int64]]:
    """Each sample joins the nearest similar representative, a running mean, or starts its own.

    Similar means correlated, and a mean absolute difference under `tolerance`. A block whose standard
    deviation is within `flat` has no pattern to correlate.
    """
    room, length = min(len(samples), MOST_HELD), samples.shape[1]
    means, patches = np.zeros((room, length), np.float32), np.empty((room, length), np.uint8)
    weights, held = np.zeros(room, np.int64), 0
    for t in range(len(samples)):
        chosen, least = -1, tolerance
        for k in range(held):
            difference = _difference(samples[t], patches[k])
            if difference < least and _correlated(samples[t], patches[k], flat):
                chosen, least = k, difference
        if chosen < 0:
            chosen, held = int(np.argmin(weights)), min(held + 1, room)
            weights[chosen] = 0
        weights[chosen] += 1
        share = np.float32(1 / weights[chosen])
        for i in range(length):
            means[chosen, i] += share * (np.float32(samples[t, i]) - means[chosen, i])
            patches[chosen, i] = np.int32(means[chosen, i] + np.float32(0.5))
    return patches[:held], weights[:held]


@inlined
def _difference(a: Bytes, b: Bytes) -> float:
    total = np.int32(0)
    for i in range(len(a)):
        total = np.int32(total + np.int32(abs(np.int32(np.int32(a[i]) - np.int32(b[i])))))
    return float(total / len(a))


@inlined
def _correlated(a: Bytes, b: Bytes, flat: float) -> bool:
    """Pearson's test, with each channel about its own mean. Two flat blocks pass: theirs measures noise."""
    area = len(a) // 3
    scatter_a = scatter_b = shared = 0.0
    for c in range(3):
        plane_a, plane_b = a[c * area : (c + 1) * area], b[c * area : (c + 1) * area]
        sum_a = sum_b = sum_aa = sum_bb = sum_ab = np.int32(0)
        for i in range(area):
            p, q = np.int32(plane_a[i]), np.int32(plane_b[i])
            sum_a, sum_b, sum_ab = np.int32(sum_a + p), np.int32(sum_b + q), np.int32(sum_ab + p * q)
            sum_aa, sum_bb = np.int32(sum_aa + p * p), np.int32(sum_bb + q * q)
        scatter_a += sum_aa - sum_a / area * sum_a
        scatter_b += sum_bb - sum_b / area * sum_b
        shared += sum_ab - sum_a / area * sum_b
    if max(scatter_a, scatter_b) <= flat * flat * len(a):
        return True
    return bool(shared > MIN_CORRELATION * np.sqrt(scatter_a * scatter_b))
