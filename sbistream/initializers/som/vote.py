"""Which of a pixel's neurons is its background, decided without ground truth.

A ballot is H x 4 x W: each pixel's leading colour in the hexcone, and its lead in frames.
"""

from sbistream.arrays import Plane
from sbistream.initializers.som.hexcone import Points, read, remoteness, towards, write
from sbistream.kernel import kernel
from sbistream.simd import LANES, load, minimum, store, where, widen

LONGEST_LEAD = 250
"""Frames. It bounds how long a colour takes to be voted out."""

WHOLE_WAY = 2**15 - 1

FOLLOWING = WHOLE_WAY // 16
"""How far the leader moves to a colour that agrees with it: enough to follow the light, but not noise."""


@kernel
def vote(ballot: Points, points: Points, voters: Plane, limit: int) -> None:
    """Boyer and Moore's majority vote where `voters` is 1. Colours agree up to a remoteness of `limit`."""
    for y in range(ballot.shape[0]):
        for x in range(1, ballot.shape[2] - 1, LANES):
            leader, lead, pixels = read(ballot, y, x), load(ballot, (y, 3, x)), read(points, y, x)
            votes = widen(load(voters, (y, x)))
            vacant, agrees = lead == 0, remoteness(leader, pixels) <= limit
            share = where(vacant, votes * WHOLE_WAY, where(agrees, votes * FOLLOWING, 0))
            write(ballot, y, x, towards(leader, pixels, share))
            store(
                ballot, (y, 3, x), minimum(where(vacant | agrees, lead + votes, lead - votes), LONGEST_LEAD)
            )
