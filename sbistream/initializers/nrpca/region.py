"""A set of pixels that is certified as a problem of its own, as large as a greedy search can make it."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sbistream.initializers.nrpca.conditions import THEOREM_2_LIMIT, Verdict, kappa_and_c, share_limit
from sbistream.initializers.nrpca.graphs import WORD, Bits, Foreground, split
from sbistream.initializers.nrpca.medians import fit_pixels
from sbistream.initializers.nrpca.problem import Counts, Fit, Flags, Indices, Problem
from sbistream.initializers.nrpca.solvers import solve
from sbistream.kernel import kernel

ALLOWANCES = (1.5, 1.5, 2.5, 4.0, 8.0)
"""Grey levels kept under the threshold at each try, since solving the region alone moves the fit a little."""
TRIMS = (0, 0.001, 0.005, 0.03)
"""Shares of the pixels to try leaving out at each end of the range of brightness."""


def certified_region(whole: Verdict, threshold: float) -> Verdict | None:
    """The verdict on a region that was solved afresh and certified, or None if none was found."""
    if whole.certified:
        return whole
    fit = whole.solution.fit
    for attempt, allowance in enumerate(ALLOWANCES):
        strict = max(threshold - allowance, threshold / 2)
        inside = _choose(whole.problem, fit, strict)
        if attempt == 0 and 2 * inside.sum() < len(whole.problem.pixels) and np.ptp(fit.v):
            inside = max(inside, _choose_in_steady_light(whole.problem, strict), key=np.count_nonzero)
        if inside.sum() < 2:
            return None
        problem = replace(whole.problem, inside=inside)
        verdict = Verdict.on(problem, solve(problem), threshold)
        if verdict.certified:
            return verdict
        fit = verdict.solution.fit
    return None


def _choose_in_steady_light(problem: Problem, threshold: float) -> Flags:
    """An object that fills most of a frame drags v with it, and makes still pixels look like foreground."""
    return _choose(problem, fit_pixels(problem.levels, problem.shift, np.ones(problem.frames)), threshold)


def _choose(problem: Problem, fit: Fit, threshold: float) -> Flags:
    """Pixels whose shares of foreground, and whose frames' shares, are all within their own limit."""
    foreground, bits = split(problem, fit, threshold)
    counts = foreground.per_pixel
    quiet = problem.inside & (counts < THEOREM_2_LIMIT * problem.frames)
    if not quiet.any():
        return quiet
    bands = _bands(replace(problem, inside=quiet), fit, foreground)
    return max((_pack(within, limit, foreground, bits) for within, limit in bands), key=np.count_nonzero)


def _pack(within: Flags, limit: float, foreground: Foreground, bits: Bits) -> Flags:
    """As many of the pixels `within` as leave each frame's share of foreground under `limit`."""
    busy = np.flatnonzero(within & (foreground.per_pixel > 0))
    busy = busy[np.argsort(foreground.per_pixel[busy], kind="stable")]
    size = int(within.sum())
    still = size - len(busy)
    # A frame's room grows with the region, so go down from the largest conceivable size to one that fits.
    while True:
        room = math.ceil(limit * size) - 1
        admitted = _admit(bits, busy, np.full(len(foreground.per_frame), room, np.int32))
        size = still + int(admitted.sum())
        if room < limit * size:
            chosen = within.copy()
            chosen[busy] = admitted
            return chosen


def _bands(quiet: Problem, fit: Fit, foreground: Foreground) -> Iterator[tuple[Flags, float]]:
    """The pixels within the limit, and the limit, as the brightest and darkest are left out to lower κ."""
    ordered = np.sort(fit.u[quiet.pixels])
    for trim in TRIMS:
        cut = int(trim * len(ordered))
        band = quiet.inside & (fit.u >= ordered[cut]) & (fit.u <= ordered[-1 - cut])
        limit = share_limit(*kappa_and_c(replace(quiet, inside=band), fit, foreground))
        within = band & (foreground.per_pixel < limit * quiet.frames)
        yield within, limit
        if np.array_equal(within, band):
            return


@kernel
def _admit(bits: Bits, candidates: Indices, room: Counts) -> Flags:
    """Take each pixel in turn if all its foreground frames still have `room`."""
    admitted = np.zeros(len(candidates), np.bool_)
    full = np.zeros(len(bits), np.uint32)
    for k in range(len(room)):
        full[k // WORD] |= (room[k] <= 0) << k % WORD
    for i, h in enumerate(candidates):
        clash = 0
        for word in range(len(bits)):
            clash |= bits[word, h] & full[word]
        admitted[i] = clash == 0
        for word in range(0 if clash else len(bits)):
            rest, k = bits[word, h], word * WORD
            while rest:
                room[k] -= rest & 1
                full[word] |= (room[k] <= 0) << k % WORD
                rest, k = rest >> 1, k + 1
    return admitted
