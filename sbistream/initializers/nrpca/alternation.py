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
    levels, shift = problem.levels, problem.shift
    fit = _from_sample(problem, start)
    yield fit
    for _ in range(ROUNDS):
        v = fit_frames(levels, shift, fit.u, problem.inside)
        better = fit_pixels(levels, shift, v)
        stalled = _moved(problem, fit.v, better.v) <= SETTLED
        yield (fit := better)
        if stalled:
            leap = _leap(problem, fit)
            if problem.objective(leap) >= problem.objective(fit):
                return
            fit = leap


@lru_cache(maxsize=16)
def sample(count: int) -> Indices:
    """At most `SAMPLE` of range(count), in order. Random, since a stride can fall in step with a pattern."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, SAMPLE), replace=False))


def _from_sample(problem: Problem, start: Fit | None) -> Fit:
    pixels, frames, shift = problem.pixels[sample(len(problem.pixels))], sample(problem.frames), problem.shift
    columns = problem.levels.take(pixels, axis=1)
    core = Problem.whole(columns[frames], shift)
    fit = fit_pixels(core.levels, shift, np.ones(len(frames)) if start is None else start.v[frames])
    if start is not None:
        from_u = fit_pixels(core.levels, shift, fit_frames(core.levels, shift, start.u[pixels], core.inside))
        fit = min(from_u, fit, key=core.objective)
    for _ in range(SAMPLE_ROUNDS):
        before, fit = fit, fit_pixels(core.levels, shift, fit_frames(core.levels, shift, fit.u, core.inside))
        if _moved(problem, before.v, fit.v) <= SETTLED:
            break
    if len(frames) == problem.frames:
        return fit_pixels(problem.levels, shift, fit.v)
    u = fit_pixels(problem.levels[frames], shift, fit.v).u
    return Fit(u, fit_frames(columns, shift, u[pixels], core.inside))


def _moved(problem: Problem, before: Vector, after: Vector) -> float:
    return float(np.abs(after - before).max() * (problem.shift + WHITE))


def _leap(problem: Problem, fit: Fit) -> Fit:
    """The best of a few moves of many frames and pixels at once, along the way down that the test found."""
    way = stationarity(problem, fit).downhill
    way /= max(np.abs(way).max(), 1e-9) * (problem.shift + WHITE)
    leaps = (fit_pixels(problem.levels, problem.shift, fit.v * np.exp(way * length)) for length in LEAPS)
    return min(leaps, key=problem.objective)
