"""The default solver: weighted medians for u and v in turn, first on a sample and then on all of X."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from sbistream.initializers.nrpca.medians import fit_frames, fit_pixels
from sbistream.initializers.nrpca.problem import WHITE, Fit, Indices, Problem, Vector
from sbistream.initializers.nrpca.stationarity import stationarity

SAMPLE = 2048
"""Pixels, and frames, in the sample. Their median is good to a thirtieth of the noise."""
SAMPLE_ROUNDS = 8
ROUNDS = 50
SETTLED = 0.1
"""Grey levels. A round that moves no frame by more has got as far as alternation will."""
LEAPS = (2, 8, 32, 128)
"""Grey levels by which a way out of a stall is tried."""


def alternate(problem: Problem, start: Fit | None) -> Iterator[Fit]:
    """Ever better fits. The first rests on a sample, and is often stationary already."""
    fit = _from_sample(problem, start)
    yield fit
    for _ in range(ROUNDS):
        before, fit = fit, _round(problem, fit.u)
        yield fit
        if _moved(problem, before.v, fit.v) <= SETTLED:
            leap = _leap(problem, fit)
            if problem.objective(leap) >= problem.objective(fit):
                return
            fit = leap


@lru_cache(maxsize=16)
def sample(count: int) -> Indices:
    """At most `SAMPLE` of range(count), in order. Random, since a stride can fall in step with a pattern."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, SAMPLE), replace=False))


def _from_sample(problem: Problem, start: Fit | None) -> Fit:
    """Solve the sampled pixels in the sampled frames, and extend that to all pixels, then to all frames."""
    levels, shift = problem.levels, problem.shift
    pixels, frames = problem.pixels[sample(len(problem.pixels))], sample(problem.frames)
    rows = levels[frames] if len(frames) < problem.frames else levels
    core = Problem.whole(rows.take(pixels, axis=1), shift)
    fit = fit_pixels(rows, shift, _settle(core, start and Fit(start.u[pixels], start.v[frames])).v)
    if rows is levels:
        return fit
    del rows
    return Fit(fit.u, fit_frames(levels.take(pixels, axis=1), shift, fit.u[pixels], core.inside))


def _settle(core: Problem, start: Fit | None) -> Fit:
    """Alternate on a small problem, beginning with whichever factor of `start` leads lower."""
    fit = fit_pixels(core.levels, core.shift, start.v if start else np.ones(core.frames))
    if start:
        fit = min(_round(core, start.u), fit, key=core.objective)
    for _ in range(SAMPLE_ROUNDS):
        before, fit = fit, _round(core, fit.u)
        if _moved(core, before.v, fit.v) <= SETTLED:
            break
    return fit


def _round(problem: Problem, u: Vector) -> Fit:
    levels, shift = problem.levels, problem.shift
    return fit_pixels(levels, shift, fit_frames(levels, shift, u, problem.inside))


def _moved(problem: Problem, before: Vector, after: Vector) -> float:
    return float(np.abs(after - before).max() * (problem.shift + WHITE))


def _leap(problem: Problem, fit: Fit) -> Fit:
    """The best of a few moves of many frames and pixels at once, along the way down that the test found."""
    way = stationarity(problem, fit).downhill
    way /= max(np.abs(way).max(), 1e-9) * (problem.shift + WHITE)
    leaps = (fit_pixels(problem.levels, problem.shift, fit.v * np.exp(way * length)) for length in LEAPS)
    return min(leaps, key=problem.objective)
