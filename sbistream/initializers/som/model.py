"""The maps of a whole picture, and the frame that they are being compared with."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from sbistream.arrays import Image, Mask, Plane
from sbistream.initializers.som.hexcone import Points, padded, remoteness_at, to_hexcone
from sbistream.initializers.som.neurons import MATCH, OBJECT, SHADOW, adapt, compete, gather, seeded
from sbistream.initializers.som.vote import vote

COHERENCE_SIDE = 5
"""Pixels across the neighbourhood whose majority decides."""


class Model:
    """Each pixel's `size` x `size` neurons start with its colour in `image`.

    The arrays for a frame are kept and reused: new ones would be paged in for every frame.
    """

    def __init__(self, image: Image, size: int) -> None:
        height, self.width, _ = image.shape
        self._points = np.zeros((height, 3, padded(self.width)), np.int16)
        self._winners, self._verdicts, self._learners = np.zeros((3, height, padded(self.width)), np.uint8)
        self._inside = np.s_[:, 1 : 1 + self.width]
        to_hexcone(image, self._points)
        self.neurons: Points = seeded(self._points, size)
        self.ballot: Points = np.pad(self._points, [(0, 0), (0, 1), (0, 0)])

    def compare(self, image: Image, threshold: float) -> None:
        """Find each pixel's winner, and whether it matches within a squared distance of `threshold`."""
        to_hexcone(image, self._points)
        compete(self.neurons, self._points, remoteness_at(threshold), self._winners, self._verdicts)

    def foreground(self) -> Mask:
        """Of the image last compared."""
        mask = _majority(self._verdicts[self._inside] == OBJECT)
        mask *= 255
        return mask

    def learn(self, rate: float, agreement: float) -> None:
        """From the image last compared. Votes agree within a squared distance of `agreement`."""
        verdicts = self._verdicts[self._inside]
        np.bitwise_and(_majority(verdicts == MATCH), verdicts != SHADOW, out=self._learners[self._inside])
        adapt(self.neurons, self._points, self._winners, self._learners, rate)
        vote(self.ballot, self._points, self._learners, remoteness_at(agreement))

    def background(self) -> Points:
        """Each pixel's neuron that is nearest to the colour which leads its vote."""
        winners, verdicts = np.empty((2, *self._winners.shape), np.uint8)
        compete(self.neurons, self.ballot[:, :3].copy(), np.iinfo(np.int16).max, winners, verdicts)
        return gather(self.neurons, winners)

    def layers(self) -> Iterator[Points]:
        """For each place in the map, in reading order, every pixel's neuron there."""
        size = self.neurons.shape[1]
        for row, column in np.ndindex(size, size):
            yield gather(self.neurons, np.full_like(self._winners, 8 * row + column))


def _majority(chosen: NDArray[np.bool_]) -> Plane:
    """1 where the neighbourhood coherence factor, the share of chosen pixels nearby, is above a half."""
    return np.asarray(cv2.blur(chosen.view(np.uint8), (COHERENCE_SIDE, COHERENCE_SIDE)), np.uint8)
