"""Which of a pixel's neurons is its background, decided without ground truth.

A ballot is H x 4 x W float32: each pixel's leading colour in the hexcone, and its lead in frames.
"""

import numpy as np

from sbistream.arrays import Plane
from sbistream.initializers.som.hexcone import Points
from sbistream.kernel import kernel

LONGEST_LEAD = 250
"""Frames. It bounds how long a colour takes to be voted out, and how slowly the leader follows the light."""


@kernel
def vote(ballot: Points, points: Points, voters: Plane, threshold: float) -> None:
    """Boyer and Moore's majority vote. A colour within `threshold` of the leader joins its running mean."""
    zero, one = np.float32(0), np.float32(1)
    shares = np.empty(ballot.shape[2], np.float32)
    for y in range(ballot.shape[0]):
        leader, row = ballot[y], points[y]
        for x in range(len(shares)):
            a, b, v = row[0, x] - leader[0, x], row[1, x] - leader[1, x], row[2, x] - leader[2, x]
            agrees = (a * a + b * b + v * v <= np.float32(threshold)) | (leader[3, x] < one)
            votes = one if voters[y, x] else zero
            lead = min(leader[3, x] + (votes if agrees else -votes), np.float32(LONGEST_LEAD))
            shares[x] = (votes if agrees else zero) / max(lead, one)
            leader[3, x] = lead
        for c in range(3):
            for x in range(len(shares)):
                leader[c, x] += shares[x] * (row[c, x] - leader[c, x])
