"""Wang and Suter's method: each pixel's background is the mean of its most reliable stable subsequence."""

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sbistream.arrays import Image
from sbistream.initializers.base import Estimate
from sbistream.initializers.windowed import Windowed
from sbistream.kernel import inlined, kernel
from sbistream.strict import Strict

Rows = NDArray[np.float32]

SENSOR_VARIANCE = 0.5
"""Added to every variance, or a black coat or a white lorry, which clip and so have none, would win."""

STRIP = 128
"""Pixels that are followed through time together, few enough for their sums to stay in the L1 cache."""


class Ws2006Options(Strict):
    tolerance: float = Field(10.0, gt=0, le=255)
    """Levels by which a channel may differ from the sample before it, and from its subsequence's mean."""
    min_length: int = Field(3, ge=1, le=1_000_000)
    """Fewest frames in a stable subsequence. A pixel with none that long takes its longest."""


class Ws2006(Windowed[Ws2006Options]):
    Options = Ws2006Options

    def estimate(self, frames: NDArray[np.uint8]) -> Estimate:
        image = np.empty(frames.shape[1:], np.uint8)
        unstable = _choose(
            frames.reshape(len(frames), -1),
            self.options.tolerance,
            self.options.min_length,
            image.reshape(-1),
        )
        return Estimate(image, {"unstable_share": unstable / (image.size // 3)})


@kernel
def _choose(frames: NDArray[np.uint8], tolerance: float, min_length: int, image: Image) -> int:
    """Fill `image` (3P bytes) from `frames` (T x 3P). Returns how many pixels were never stable."""
    unstable = 0
    for start in range(0, len(image), 3 * STRIP):
        stop = min(start + 3 * STRIP, len(image))
        best = _follow(frames, start, stop, np.float32(tolerance), np.float32(min_length))
        for x in range(best.shape[1]):
            unstable += best[3, x] < 0
            for c in range(3):
                image[start + 3 * x + c] = best[c, x] + 0.5
    return unstable


@inlined
def _follow(
    frames: NDArray[np.uint8], start: int, stop: int, tolerance: np.float32, min_length: np.float32
) -> Rows:
    """4 x pixels: the mean B, G and R of each pixel's best subsequence, and its score."""
    width = (stop - start) // 3
    now, before = np.zeros((3, width), np.float32), np.zeros((3, width), np.float32)
    run = np.zeros((5, width), np.float32)  # mean B, G and R, length, summed squared deviations
    best = np.full((4, width), -np.inf, np.float32)
    ends = np.empty(width, np.uint8)
    for t in range(len(frames)):
        now, before = before, now
        samples = frames[t, start:stop]
        for x in range(width):
            for c in range(3):
                now[c, x] = samples[3 * x + c]
        for x in range(width):
            step = np.float32(0)
            for c in range(3):
                step = max(step, abs(now[c, x] - before[c, x]), abs(now[c, x] - run[c, x]))
            ends[x] = step > tolerance
        for x in range(width):
            if ends[x]:
                _close(run, x, min_length, best)
        _extend(run, now)
    for x in range(width):
        _close(run, x, min_length, best)
    return best


@inlined
def _extend(run: Rows, now: Rows) -> None:
    """Welford's update, which keeps its precision in float32 however long the run."""
    for x in range(run.shape[1]):
        run[3, x] += np.float32(1)
    for c in range(3):
        for x in range(run.shape[1]):
            deviation = now[c, x] - run[c, x]
            run[c, x] += deviation / run[3, x]
            run[4, x] += deviation * (now[c, x] - run[c, x])


@inlined
def _close(run: Rows, x: int, min_length: np.float32, best: Rows) -> None:
    """Score pixel `x`'s run by length over standard deviation, or below zero if too short, and empty it."""
    length = run[3, x]
    score = length - min_length
    if score >= 0:
        score = length / np.sqrt(run[4, x] / (np.float32(3) * length) + np.float32(SENSOR_VARIANCE))
    if score > best[3, x]:
        best[3, x] = score
        for c in range(3):
            best[c, x] = run[c, x]
    for k in range(5):
        run[k, x] = 0
