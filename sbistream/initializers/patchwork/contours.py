"""Which of two candidates is in front: where they stop agreeing, only the object has an edge."""

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.patchwork.candidates import Candidates
from sbistream.initializers.patchwork.gathering import Scale
from sbistream.initializers.patchwork.grid import SPAN, Sketches, colour_gap
from sbistream.kernel import inlined, kernel

AGREE = 1.0, 0.5
"""Levels, and multiples of the noise, within which two black cells agree."""
AGREE_SHARE = 0.035
"""What a cell's brightness adds to that. Dark things often match by chance, so they must match closely."""
SHADE = 1.2
"""The factor by which a cell's light may differ. An object is ringed by its own soft shadow."""
EDGE = 8.0
"""Levels from which a difference starts to count as an object, and a step as an edge."""
REACH = 2
"""Cells across which an edge is measured, as it may be blurred or fall inside a cell."""
AREA = SPAN * SPAN
CROSSINGS = np.array(
    [
        (y * SPAN + x, (y + dy) * SPAN + x + dx)
        for y in range(SPAN)
        for x in range(SPAN)
        for dy, dx in ((0, REACH), (REACH, 0), (0, -REACH), (-REACH, 0))
        if 0 <= y + dy < SPAN and 0 <= x + dx < SPAN
    ]
)


def occlusions(candidates: Candidates, scale: Scale) -> NDArray[np.float32]:
    """Block x candidate x candidate, antisymmetric: about 1 where the first's outline crosses the second."""
    blocks, most = candidates.weights.shape
    evidence = np.zeros((blocks, most, most), np.float32)
    _occlusions(candidates.sketches, candidates.counts, scale.levels(*AGREE), scale.levels(EDGE), evidence)
    return evidence


@kernel
def _occlusions(
    sketches: Sketches, counts: NDArray[np.intp], near: float, edge: float, evidence: NDArray[np.float32]
) -> None:
    agree, differ = np.empty(AREA), np.empty(AREA)
    for block in range(len(counts)):
        for i in range(counts[block]):
            for j in range(i):
                a, b = sketches[block, i], sketches[block, j]
                agreeing = roughly = 0.0
                for cell in range(AREA):
                    apart = _gap_under_one_light(a, b, cell)
                    green = cell * 3 + 1
                    tolerances = apart / (near + AGREE_SHARE * min(a[green], b[green]))
                    agree[cell] = _ramp(2 - tolerances)
                    differ[cell] = _ramp((apart - edge) / (2 * edge))
                    agreeing += agree[cell]
                    roughly += _ramp(4 - tolerances)
                if agreeing:
                    # Beside a real outline cells agree well or not at all; near misses betray chance.
                    trust = agreeing / (roughly + 2)
                    evidence[block, i, j] = trust * _edge_balance(a, b, agree, differ, edge)
                    evidence[block, j, i] = -evidence[block, i, j]


@inlined
def _gap_under_one_light(a: Sketches, b: Sketches, cell: int) -> float:
    """The largest difference in any channel, once the two brightnesses are brought `SHADE` closer."""
    i = np.uint32(cell * 3)
    a0, a1, a2 = np.float32(a[i]), np.float32(a[i + 1]), np.float32(a[i + 2])
    b0, b1, b2 = np.float32(b[i]), np.float32(b[i + 1]), np.float32(b[i + 2])
    gain = min(max(float((a0 + a1 + a2 + 1) / (b0 + b1 + b2 + 1)), 1 / SHADE), SHADE)
    return float(max(abs(a0 - gain * b0), abs(a1 - gain * b1), abs(a2 - gain * b2)) * 2 / (1 + gain))


@kernel
def _edge_balance(
    a: Sketches, b: Sketches, agree: NDArray[np.float64], differ: NDArray[np.float64], edge: float
) -> float:
    """How much more of an edge `a` has than `b`, on the way from cells that agree to cells that differ."""
    balance = 0.0
    for crossing in range(len(CROSSINGS)):
        outside, inside = CROSSINGS[crossing, 0], CROSSINGS[crossing, 1]
        rim = agree[outside] * differ[inside]
        if rim:
            step_a, step_b = colour_gap(a, outside, a, inside), colour_gap(b, outside, b, inside)
            balance += rim * (step_a - step_b) / (step_a + step_b + edge)
    return balance / SPAN


@kernel
def _ramp(value: float) -> float:
    return min(max(value, 0.0), 1.0)
