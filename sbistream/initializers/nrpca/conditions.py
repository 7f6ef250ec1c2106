"""Condition (4), δ(B) > 48 κ⁴ Δ(F) / c², on X repeated both ways to a square, and the verdict.

Repeating leaves each pixel's and each frame's share of foreground as it is, and puts u and v at equal RMS.
So everything here comes from shares, and the square is never built.
"""

import math
from dataclasses import dataclass

from sbistream.initializers.nrpca.graphs import Foreground, background_components, split
from sbistream.initializers.nrpca.problem import Fit, Problem
from sbistream.initializers.nrpca.solvers import Solution

CONSTANT = 48
THEOREM_2_LIMIT = 1 / (1 + CONSTANT)
"""What `share_limit` tends to as the shift grows."""
MOST_MARGIN = 1000.0
"""Stands for the infinite margin of a window with no foreground, which JSON cannot hold."""


def share_limit(kappa: float, c: float = 1.0) -> float:
    """Condition (4) holds when every pixel's and every frame's share of foreground is under this."""
    return 1 / (1 + CONSTANT * kappa**4 / c**2)


def kappa_and_c(problem: Problem, fit: Fit, foreground: Foreground) -> tuple[float, float]:
    """κ is max(w) / min(w). c is the most, up to 1, that leaves no entry of X under c·min(w)²."""
    u, v = problem.balanced(fit)
    least, most = min(u.min(), v.min()), max(u.max(), v.max())
    # A background entry is uₕvₖ once its noise is removed, so only foreground can be darker than min(w)².
    darkest = foreground.darkest[problem.inside & (foreground.per_pixel > 0)]
    c = min(1.0, (problem.shift + darkest.min()) / least**2) if darkest.size else 1.0
    return float(most / least), float(c)


@dataclass(frozen=True)
class Verdict:
    problem: Problem
    solution: Solution
    foreground: Foreground
    components: int
    kappa: float
    c: float

    @classmethod
    def on(cls, problem: Problem, solution: Solution, threshold: float) -> "Verdict":
        foreground, bits = split(problem, solution.fit, threshold)
        constants = kappa_and_c(problem, solution.fit, foreground)
        return cls(problem, solution, foreground, background_components(problem, bits), *constants)

    @property
    def pixel_share(self) -> float:
        """The largest share of the frames in which one pixel is foreground."""
        return int(self.foreground.per_pixel[self.problem.inside].max()) / self.problem.frames

    @property
    def frame_share(self) -> float:
        """The largest share of the pixels that are foreground in one frame."""
        return int(self.foreground.per_frame.max()) / len(self.problem.pixels)

    @property
    def limit(self) -> float:
        return share_limit(self.kappa, self.c)

    def degrees(self) -> tuple[int, int, int]:
        """The side of the smallest square of whole repeats, and δ(B) and Δ(F) on it."""
        side = math.lcm(self.problem.frames, len(self.problem.pixels))
        most = round(max(self.pixel_share, self.frame_share) * side)
        return side, side - most, most

    @property
    def margin(self) -> float:
        """The left side of (4) over its right."""
        _, least_background, most_foreground = self.degrees()
        needed = CONSTANT * self.kappa**4 / self.c**2 * most_foreground
        return min(least_background / needed, MOST_MARGIN) if needed else MOST_MARGIN

    @property
    def identifiable(self) -> bool:
        return self.margin > 1

    @property
    def certified(self) -> bool:
        return self.components == 1 and self.identifiable and self.solution.stationarity.holds
