"""Whether a fit is a stationary point of the objective on the real data, noise and all.

It is one if each residual can be given a sign, or anything in [−1, 1] where the residual is zero, so that
Σₖ sₕₖ vₖ = 0 at every pixel and Σₕ sₕₖ uₕ = 0 at every frame, with the same s in both. Testing pixels and
frames apart would pass the points at which alternation stalls. The test builds such an s, as clip(aₕ + bₖ).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.nrpca.problem import TILE, Fit, Levels, Model, Problem, Singles, Vector, residual
from sbistream.kernel import kernel

TOLERANCE = 1.0
"""Grey levels within which a residual counts as zero: the step of 8-bit data."""
FLAT = 0.005
"""The largest sum that counts as zero, as a share of what it would be if all its signs agreed."""
BOLD_PASSES = 8
"""Passes that move a and b together, a by Newton's step. Later ones take turns, which is sure to converge."""
BOLDEST = 4
"""How many times longer than the safe step Newton's may be."""
PATIENCE = 8
"""Passes within which the slope must fall by a tenth for the search to go on."""
TILE_WEIGHT = 2**30 // TILE


class Stationarity(NamedTuple):
    slope: float
    """The steepest pixel or frame under the best s found, from 0 to 1, or a bound that no s gets under."""
    downhill: Vector
    """Where the test fails, the way that each frame's v should go."""

    @property
    def holds(self) -> bool:
        return self.slope <= FLAT


def stationarity(problem: Problem, fit: Fit, patient: bool = True) -> Stationarity:
    """Unless `patient`, the search for s gives up early, for a solver that can still improve the fit."""
    model, u = problem.model(fit), fit.u * problem.inside
    u_weights, v_weights = (u * (TILE_WEIGHT / u.max())).astype(np.float32), fit.v.astype(np.float32)
    pixel_scale = problem.inside / np.float32(fit.v.sum())
    frame_scale = 1 / u_weights.sum(dtype=np.float64)
    a, b = np.zeros(len(u), np.float32), np.zeros(problem.frames, np.float32)

    def measure() -> tuple[_Side, _Side]:
        by_pixel, by_frame = _pulls(problem.levels, model, u_weights, v_weights, a, b)
        return _Side(*by_pixel * pixel_scale), _Side(*by_frame * frame_scale)

    pixels, frames = first = measure()
    if (least := max(float((np.abs(side.pull) - side.slack).max()) for side in first)) > FLAT:
        return Stationarity(least, frames.pull.astype(np.float64))
    slopes = [max(pixels.steepest, frames.steepest)]
    while slopes[-1] > FLAT and not (_stuck(slopes) if patient else len(slopes) > BOLD_PASSES):
        if len(slopes) <= BOLD_PASSES:
            a -= pixels.step(np.maximum(pixels.slack, first[0].slack / BOLDEST))
            # The step of a has already met the pull that all frames share.
            b -= frames.step(first[1].slack) - frames.pull.sum() / max(first[1].slack.sum(), FLAT)
        elif len(slopes) % 2:
            a -= pixels.step(first[0].slack)
        else:
            b -= frames.step(first[1].slack)
        pixels, frames = measure()
        slopes.append(min(max(pixels.steepest, frames.steepest), slopes[-1]))
    return Stationarity(slopes[-1], -b.astype(np.float64))


class _Side(NamedTuple):
    """For each pixel, or each frame, as shares of its whole weight."""

    pull: NDArray[np.floating]
    """The weighted sum of s."""
    slack: NDArray[np.floating]
    """The weight of the entries whose s is strictly between −1 and 1."""

    @property
    def steepest(self) -> float:
        return float(np.abs(self.pull).max())

    def step(self, slack: NDArray[np.floating]) -> NDArray[np.floating]:
        return np.asarray(self.pull / np.maximum(slack, FLAT / BOLDEST))


def _stuck(slopes: list[float]) -> bool:
    return len(slopes) > BOLD_PASSES + PATIENCE and slopes[-1] > 0.9 * slopes[-1 - PATIENCE]


@kernel
def _pulls(
    levels: Levels, model: Model, u: Singles, v: Singles, a: Singles, b: Singles
) -> tuple[Singles, Vector]:
    """The pull and slack of each pixel and each frame, when s is clip(a + b) on the zero residuals.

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
                r, chosen, u_h = r / np.float32(TOLERANCE), a_tile[x] + b_k, u_tile[x]
                wanted = chosen if abs(r) <= one else r
                s, free = min(one, max(-one, wanted)), abs(wanted) < one
                pull[x] += s * v_k
                slack[x] += v_k if free else zero
                frame_pull = np.int32(frame_pull + np.int32(s * u_h))
                frame_slack = np.int32(frame_slack + np.int32(u_h if free else zero))
            by_frame[0, k] += frame_pull
            by_frame[1, k] += frame_slack
    return by_pixel, by_frame
