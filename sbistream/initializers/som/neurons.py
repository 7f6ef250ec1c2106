"""The two steps of the self-organizing map: find each pixel's winner, and pull it and its neighbours along.

`neurons` is H x n x runs x n x 3 x LANES: by picture row, row in a pixel's map, run of pixels, column in the
map, coordinate, and pixel. It outgrows the cache, and in this order both steps stream through it. `points` is
the frame, H x 3 x W, where W is the padded width. A winner is `8 * row + column` in its pixel's map.
"""

import math

import numpy as np

from sbistream.arrays import Plane
from sbistream.initializers.som.hexcone import UNIT, Points, read, remoteness, towards, write
from sbistream.kernel import inlined, kernel
from sbistream.simd import LANES, Vector, load, maximum, minimum, narrow, store, to_bits, where, widen

MATCH, SHADOW, OBJECT = 0, 1, 2

# A shadow dims the background by up to 30%, and keeps its saturation and hue.
SHADOW_DARKEST = 0.7
SHADOW_SATURATION = 0.1
SHADOW_HUE_COSINE = math.cos(math.radians(10))

GREY = UNIT * 10 / 255
"""Chroma below which hue is noise, and is not compared."""


@kernel
def compete(neurons: Points, points: Points, limit: int, winners: Plane, verdicts: Plane) -> None:
    """Each pixel's nearest neuron, the first on ties, and whether its remoteness is within `limit`."""
    height, n, runs = neurons.shape[:3]
    sheet = neurons.reshape(-1, 3, LANES)
    for y in range(height):
        for run in range(runs):
            x = 1 + run * LANES
            pixels = read(points, y, x)
            winner = pixels[0] & 0
            least = winner + np.iinfo(np.int16).max
            for i in range(n):
                for j in range(n):
                    distance = remoteness(pixels, read(sheet, ((y * n + i) * runs + run) * n + j, 0))
                    winner = where(distance < least, (winner & 0) + (8 * i + j), winner)
                    least = minimum(least, distance)
            store(winners, (y, x), narrow(winner))
            store(verdicts, (y, x), where(least > limit, OBJECT, MATCH))
            if to_bits(least > limit):
                for lane in range(x, x + LANES):
                    if verdicts[y, lane] == OBJECT and _shaded(neurons, points, y, lane, winners[y, lane]):
                        verdicts[y, lane] = SHADOW


@inlined
def _shaded(neurons: Points, points: Points, y: int, x: int, winner: int) -> bool:
    """Whether the pixel is its winner in shadow."""
    value, lit_value = points[y, 2, x], _coordinate(neurons, y, x, winner, 2)
    if not SHADOW_DARKEST * lit_value <= value < lit_value:
        return False
    a, b = float(points[y, 0, x]), float(points[y, 1, x])
    lit_a, lit_b = float(_coordinate(neurons, y, x, winner, 0)), float(_coordinate(neurons, y, x, winner, 1))
    chroma, lit = math.sqrt(a * a + b * b), math.sqrt(lit_a * lit_a + lit_b * lit_b)
    same_hue = min(chroma, lit) < GREY or a * lit_a + b * lit_b >= SHADOW_HUE_COSINE * chroma * lit
    return bool(same_hue and chroma / value - lit / lit_value <= SHADOW_SATURATION)


@kernel
def adapt(neurons: Points, points: Points, winners: Plane, learners: Plane, rate: float) -> None:
    """Where `learners` is 1, move the winner `rate` of the way to the pixel, and its 8 neighbours less.

    The pixels' maps tile one sheet, so a winner on the rim has neighbours in the next pixel's map: places
    run from -1 to n. Each neuron takes the pulls of the pixel to its left, its own and the one to its right
    in turn, which gives the result of updating the pixels one by one in reading order.
    """
    height, n, runs = neurons.shape[:3]
    sheet = neurons.reshape(-1, 3, LANES)
    down, across = np.zeros((n + 2, points.shape[2]), np.int16), np.zeros((n + 2, points.shape[2]), np.int16)
    for y in range(height):
        _spread(winners[y], learners[y], rate, down, across)
        for i in range(-1 if y > 0 else 0, n + 1 if y < height - 1 else n):
            for run in range(runs):
                x = 1 + run * LANES
                first = ((y * n + i) * runs + run) * n
                for j in range(n):
                    weights = read(sheet, first + j, 0)
                    for shift in range(-1 if j == 0 else 0, 2 if j == n - 1 else 1):
                        share = load(down, (i + 1, x + shift)) * load(across, (j + 1 - n * shift, x + shift))
                        weights = towards(weights, read(points, y, x + shift), share)
                    write(sheet, first + j, 0, weights)


@inlined
def _spread(winners: Plane, learners: Plane, rate: float, down: Points, across: Points) -> None:
    """For one row of pixels and places -1 to n, two factors whose product is the share, in 15 bits."""
    for x in range(1, len(winners) - 1, LANES):
        winner = widen(load(winners, (x,)))
        quarter = widen(load(learners, (x,))) * int(rate * (2**13 - 1))
        for place in range(-1, len(down) - 1):
            store(down, (place + 1, x), quarter * _bell(winner >> 3, place))
            store(across, (place + 1, x), _bell(winner & 7, place))


@inlined
def _bell(centre: Vector, place: int) -> Vector:
    """The Gaussian 1, 2, 1 around `centre`."""
    return maximum(2 - maximum(centre - place, place - centre), 0)


@kernel
def gather(neurons: Points, winners: Plane) -> Points:
    """Each pixel's winner, as H x 3 x W points."""
    height, width = winners.shape
    points = np.zeros((height, 3, width), np.int16)
    for y in range(height):
        for c in range(3):
            for x in range(1, width - 1):
                points[y, c, x] = _coordinate(neurons, y, x, winners[y, x], c)
    return points


@inlined
def _coordinate(neurons: Points, y: int, x: int, winner: int, c: int) -> np.int16:
    value: np.int16 = neurons[y, winner >> 3, (x - 1) // LANES, winner & 7, c, (x - 1) % LANES]
    return value


def seeded(points: Points, n: int) -> Points:
    """Neurons that all have their pixel's colour."""
    runs = points[:, :, 1:-1].reshape(len(points), 3, -1, LANES).swapaxes(1, 2)
    return np.ascontiguousarray(np.tile(runs[:, None, :, None], (1, n, 1, n, 1, 1)))
