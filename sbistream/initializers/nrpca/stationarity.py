"""Whether a fit is a stationary point of the objective on the real data, noise and all.

It is one if each residual can be given a sign, or anything in [−1, 1] where the residual is zero, so that
Σₖ sₕₖ vₖ = 0 at every pixel and Σₕ sₕₖ uₕ = 0 at every frame, with the same s in both. Testing pixels and
frames apart would pass the points at which alternation stalls. The test builds such an s, as clip(aₕ + bₖ).
"""

from typing import NamedTuple

import numpy as np

from sbistream.initializers.nrpca.problem import TILE, Fit, Levels, Model, Problem, Singles, Vector, residual
from sbistream.kernel import kernel

TOLERANCE = 1.0
"""Grey levels within which a residual counts as zero: the step of 8-bit data."""
FLAT = 0.005
"""The largest sum that counts as zero, as a share of what it would be if all its signs agreed."""
JOINT_PASSES = 3
"""Passes that correct both a and b, which is quicker. Later ones take turns, which is sure to converge."""
PATIENCE = 8
"""Passes within which the slope must fall by a tenth for the search to go on."""
TILE_WEIGHT = 2**30 // TILE


class Stationarity(NamedTuple):
    slope: float
    """The steepest pixel or frame under the best s found, from 0 to 1."""
    downhill: Vector
    """Where the test fails, the way that each frame's v should go."""

    @property
    def holds(self) -> bool:
        return self.slope <= FLAT


def stationarity(problem: Problem, fit: Fit) -> Stationarity:
    model = problem.model(fit)
    u = fit.u * problem.inside
    u_weights, v_weights = (u * (TILE_WEIGHT / u.max())).astype(np.float32), fit.v.astype(np.float32)
    a, b = np.zeros(len(u), np.float32), np.zeros(problem.frames, np.float32)
    slopes: list[float] = []
    while True:
        by_pixel, by_frame = _pulls(problem.levels, model, u_weights, v_weights, a, b)
        pixel_pull, pixel_slack = by_pixel * problem.inside / np.float32(fit.v.sum())
        frame_pull, frame_slack = by_frame / u_weights.sum(dtype=np.float64)
        pulls = np.abs(pixel_pull), np.abs(frame_pull)
        if (
            not slopes
            and (least := max((pulls[0] - pixel_slack).max(), (pulls[1] - frame_slack).max())) > FLAT
        ):
            return Stationarity(float(least), frame_pull)
        slopes.append(float(min([max(pulls[0].max(), pulls[1].max()), *slopes[-1:]])))
        if slopes[-1] <= FLAT or (len(slopes) > PATIENCE and slopes[-1] > 0.9 * slopes[-1 - PATIENCE]):
            return Stationarity(slopes[-1], -b.astype(np.float64))
        together = len(slopes) <= JOINT_PASSES
        if together or len(slopes) % 2:
            a -= pixel_pull / np.maximum(pixel_slack, FLAT)
        if together or not len(slopes) % 2:
            shared = frame_pull.sum() / max(frame_slack.sum(), FLAT) if together else 0
            b -= frame_pull / np.maximum(frame_slack, FLAT) - shared


@kernel
def _pulls(
    levels: Levels, model: Model, u: Singles, v: Singles, a: Singles, b: Singles
) -> tuple[Singles, Vector]:
    """For each pixel and each frame: the weighted sum of s, and the weight of its zero residuals.

    Sums along a row are taken in integers, which the compiler may reorder into SIMD lanes.
    """
    by_pixel, by_frame = np.zeros((2, len(u)), np.float32), np.zeros((2, len(v)))
    zero, one = np.float32(0), np.float32(1)
    for start in range(0, len(u), TILE):
        tile = slice(start, start + TILE)
        scene, u_tile, a_tile = model.scene[tile], u[tile], a[tile]
        pull, slack = by_pixel[0, tile], by_pixel[1, tile]
        for k in range(len(v)):
            row, gain, offset, v_k, b_k = levels[k, tile], model.gain[k], model.offset[k], v[k], b[k]
            frame_pull, frame_slack = np.int32(0), np.int32(0)
            for x in range(len(row)):
                r = residual(row[x], scene[x], gain, offset)
                free = one if abs(r) <= np.float32(TOLERANCE) else zero
                s = min(max(a_tile[x] + b_k, -one), one) if free else np.copysign(one, r)
                pull[x] += s * v_k
                slack[x] += free * v_k
                frame_pull = np.int32(frame_pull + np.int32(s * u_tile[x]))
                frame_slack = np.int32(frame_slack + np.int32(free * u_tile[x]))
            by_frame[0, k] += frame_pull
            by_frame[1, k] += frame_slack
    return by_pixel, by_frame
