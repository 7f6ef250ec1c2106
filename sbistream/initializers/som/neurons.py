"""The two steps of the self-organizing map: find each pixel's winner, and pull it and its neighbours along.

`neurons` is H x n x n x 3 x W float32: by picture row, row and column in the pixel's map, coordinate, and
picture column. With x innermost, every loop over a row is SIMD. `points` is the frame, H x 3 x W. A winner
is `n * row + column` in its pixel's map.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Plane
from sbistream.initializers.som.hexcone import AXIS, Points
from sbistream.kernel import inlined, kernel

MATCH, SHADOW, OBJECT = 0, 1, 2

# A shadow dims the background by up to 30%, and keeps its saturation and hue.
SHADOW_DARKEST = 0.7
SHADOW_SATURATION = 0.1
SHADOW_HUE_COSINE = math.cos(math.radians(10))
GREY = 0.04
"""Chroma, 10 levels, below which hue is noise and is not compared."""


@kernel
def compete(neurons: Points, points: Points, threshold: float, winners: Plane, verdicts: Plane) -> None:
    """Each pixel's nearest neuron, the first on ties, and whether its squared distance makes it a match."""
    height, n, _, _, width = neurons.shape
    least = np.empty(width, np.float32)
    nearest = np.empty(width, np.int32)
    for y in range(height):
        least.fill(np.inf)
        for k in range(n * n):
            _challenge(neurons[y, k // n, k % n], points[y], np.int32(k), least, nearest)
        for x in range(width):
            winners[y, x] = nearest[x]
            verdicts[y, x] = OBJECT if least[x] > np.float32(threshold) else MATCH
        for x in range(width):
            if verdicts[y, x] == OBJECT and _shades(points, neurons, y, x, winners[y, x]):
                verdicts[y, x] = SHADOW


@inlined
def _challenge(neuron: Points, row: Points, k: np.int32, least: Points, nearest: NDArray[np.int32]) -> None:
    for x in range(len(least)):
        a, b, v = row[0, x] - neuron[0, x], row[1, x] - neuron[1, x], row[2, x] - neuron[2, x]
        distance = a * a + b * b + v * v
        # Arithmetic and not a choice: LLVM would turn that into a masked store, which is slow on AMD.
        nearest[x] = max(nearest[x] * np.int32(k > 0), np.int32(k * (distance < least[x])))
        least[x] = min(least[x], distance)


@inlined
def _shades(points: Points, neurons: Points, y: int, x: int, winner: int) -> bool:
    """Whether the pixel is its winner in shadow."""
    i, j = divmod(np.uint32(winner), np.uint32(neurons.shape[1]))
    value, lit_value = points[y, 2, x], neurons[y, i, j, 2, x]
    if not SHADOW_DARKEST * lit_value <= value < lit_value:
        return False
    a, b = points[y, 0, x] - AXIS, points[y, 1, x] - AXIS
    lit_a, lit_b = neurons[y, i, j, 0, x] - AXIS, neurons[y, i, j, 1, x] - AXIS
    chroma, lit_chroma = math.sqrt(a * a + b * b), math.sqrt(lit_a * lit_a + lit_b * lit_b)
    same_hue = (
        min(chroma, lit_chroma) < GREY or a * lit_a + b * lit_b >= SHADOW_HUE_COSINE * chroma * lit_chroma
    )
    return bool(same_hue and chroma / value - lit_chroma / lit_value <= SHADOW_SATURATION)


@kernel
def adapt(neurons: Points, points: Points, winners: Plane, learners: Plane, rate: float) -> None:
    """Where `learners` is set, move the winner `rate` of the way to the pixel, and its 8 neighbours less.

    The pixels' maps tile one sheet, so a winner on the rim has neighbours in the next pixel's map. Each
    pass handles one place `(i, j)`, from -1 to n, for a whole row. Going through `j` downwards gives the
    result of updating the pixels one by one in reading order.
    """
    height, n, _, _, width = neurons.shape
    down, across = np.empty((n + 2, width), np.float32), np.empty((n + 2, width), np.float32)
    for y in range(height):
        _spread(winners[y], learners[y], np.float32(rate), down, across)
        for i in range(-1 if y > 0 else 0, n + 1 if y < height - 1 else n):
            for j in range(n, -2, -1):
                shift = j // n
                start, stop = max(-shift, 0), width - max(shift, 0)
                for c in range(3):
                    _pull(
                        neurons[y + i // n, i % n, j % n, c, start + shift : stop + shift],
                        points[y, c, start:stop],
                        down[i + 1, start:stop],
                        across[j + 1, start:stop],
                    )


@inlined
def _spread(winners: Plane, learners: Plane, rate: np.float32, down: Points, across: Points) -> None:
    """The two factors of the Gaussian (1/2, 1, 1/2) around each winner, for places -1 to n."""
    n, zero, half, one = np.float32(len(down) - 2), np.float32(0), np.float32(0.5), np.float32(1)
    per_row = one / n
    for place in range(len(down)):
        at = np.float32(place - 1)
        for x in range(len(winners)):
            winner = np.float32(winners[x])
            row = np.floor((winner + half) * per_row)
            pull = rate if learners[x] else zero
            down[place, x] = pull * max(one - half * abs(row - at), zero)
            across[place, x] = max(one - half * abs(winner - n * row - at), zero)


@inlined
def _pull(weights: Points, targets: Points, down: Points, across: Points) -> None:
    for x in range(len(weights)):
        weights[x] += down[x] * across[x] * (targets[x] - weights[x])


@kernel
def gather(neurons: Points, winners: Plane) -> Points:
    """Each pixel's winner, as H x 3 x W points."""
    height, n, _, _, width = neurons.shape
    by_winner = neurons.reshape(height, n * n, 3, width)
    points = np.empty((height, 3, width), np.float32)
    for y in range(height):
        for c in range(3):
            for x in range(width):
                points[y, c, x] = by_winner[y, winners[y, x], c, x]
    return points
