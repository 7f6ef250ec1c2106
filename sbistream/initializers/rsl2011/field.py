"""The Markov random field that picks, for each block, the representative that best continues the scene."""

import heapq
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from sbistream.arrays import Image
from sbistream.initializers.rsl2011.representatives import Place, Representatives

Clique = tuple[range, range]
"""The rows and columns of a rectangle of blocks."""

LOW_FREQUENCIES = 0.75
"""Share of the DCT coefficients that count. The highest are mostly noise."""

SMOOTHNESS = 1.5
"""Log-likelihood that a candidate loses by having twice the energy of the smoothest."""

MOST_SWEEPS = 5
"""Of iterated conditional modes, which has no single energy here that must fall, and so could cycle."""

CORNERS = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
SIDES = [(-1, 0), (0, -1), (0, 1), (1, 0)]


class Field:
    """`most_weight` caps a representative's weight, so that staying long is not enough to win."""

    def __init__(self, blocks: dict[Place, Representatives], most_weight: float) -> None:
        self._blocks = blocks
        self._most_weight = most_weight
        self._side = blocks[0, 0].patches.shape[-1]
        rows, columns = max(blocks)
        self._canvas = np.zeros((3, (rows + 1) * self._side, (columns + 1) * self._side), np.uint8)
        self._labels: dict[Place, int] = {}

    def image(self) -> Image:
        """The chosen representatives, side by side."""
        return self._canvas.transpose(1, 2, 0)

    def grow(self) -> None:
        """Start from the blocks that had one look only, and fill in the best surrounded block each time."""
        blocks = self._blocks
        certain = [place for place, block in blocks.items() if len(block.weights) == 1]
        corners = product(*((0, last) for last in max(blocks)))
        for place in certain or [max(((y, x) for y, x in corners), key=lambda at: blocks[at].weights[0])]:
            self._put(place, 0)
        queue = [self._priority(place) for place in blocks if self._borders_filled(place)]
        heapq.heapify(queue)
        while queue:
            place = heapq.heappop(queue)[2]
            if place not in self._labels:
                self._put(place, self._most_probable(place))
                for other in filter(self._borders_filled, self._around(place)):
                    heapq.heappush(queue, self._priority(other))

    def settle(self) -> None:
        """Iterated conditional modes: choose again wherever a neighbour has changed."""
        doubtful = set(self._blocks)
        for _ in range(MOST_SWEEPS):
            sweep, doubtful = sorted(doubtful), set()
            for place in sweep:
                label = self._most_probable(place)
                if label != self._labels[place]:
                    self._put(place, label)
                    doubtful.update(self._around(place))

    def _put(self, place: Place, label: int) -> None:
        self._labels[place] = label
        top, left = place[0] * self._side, place[1] * self._side
        self._canvas[:, top : top + self._side, left : left + self._side] = self._blocks[place].patches[label]

    def _around(self, place: Place) -> list[Place]:
        places = ((place[0] + down, place[1] + across) for down, across in SIDES + CORNERS)
        return [other for other in places if other in self._blocks]

    def _borders_filled(self, place: Place) -> bool:
        return place not in self._labels and any(self._cliques(place, SIDES))

    def _priority(self, place: Place) -> tuple[int, int, Place]:
        filled = sum(other in self._labels for other in self._around(place))
        return -filled, -int(self._blocks[place].weights[0]), place

    def _cliques(self, place: Place, directions: list[tuple[int, int]]) -> Iterator[Clique]:
        """The rectangles from `place` in each direction whose other blocks are all filled."""
        row, column = place
        for down, across in directions:
            rows = range(row + min(down, 0), row + max(down, 0) + 1)
            columns = range(column + min(across, 0), column + max(across, 0) + 1)
            if all(other == place or other in self._labels for other in product(rows, columns)):
                yield rows, columns

    def _most_probable(self, place: Place) -> int:
        weights = self._blocks[place].weights
        if len(weights) == 1:
            return 0
        cliques = list(self._cliques(place, CORNERS)) or list(self._cliques(place, SIDES))
        energy = sum((self._potentials(place, clique) for clique in cliques), np.ones(len(weights)))
        likelihood = np.log(np.minimum(weights, self._most_weight))
        return int(np.argmax(likelihood - SMOOTHNESS * energy / energy.min()))

    def _potentials(self, place: Place, clique: Clique) -> NDArray[np.float32]:
        side, (rows, columns) = self._side, clique
        top, left = rows.start * side, columns.start * side
        surround = self._canvas[:, top : rows.stop * side, left : columns.stop * side]
        return potentials(
            surround, self._blocks[place].patches, place[0] * side - top, place[1] * side - left
        )


def potentials(surround: Image, patches: Image, top: int, left: int) -> NDArray[np.float32]:
    """For each of K x 3 x N x N `patches`, put into 3 x H x W `surround`: the sum of |DCT| without the mean.

    The transform is linear, so the surround's is taken once, with a hole where the patches go.
    """
    side = patches.shape[-1]
    down, across = _basis(surround.shape[1]), _basis(surround.shape[2]).T
    holed = surround.astype(np.float32)
    holed[:, top : top + side, left : left + side] = 0
    spectra = down[:, top : top + side] @ patches.astype(np.float32) @ across[left : left + side]
    spectra += down @ holed @ across
    spectra[..., 0, 0] = 0
    return np.asarray(np.abs(spectra, out=spectra).reshape(len(patches), -1).sum(axis=1))


@cache
def _basis(length: int) -> NDArray[np.float32]:
    """The rows of the orthonormal DCT matrix that give the low frequencies."""
    kept = int(np.ceil(length * LOW_FREQUENCIES**0.5))
    return np.asarray(dct(np.eye(length), norm="ortho", axis=0)[:kept], np.float32)
