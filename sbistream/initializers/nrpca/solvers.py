"""Running either solver to the same end, a stationary point, from one start or from many."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from sbistream.initializers.nrpca.alternation import alternate
from sbistream.initializers.nrpca.options import SolverName
from sbistream.initializers.nrpca.problem import Fit, Problem
from sbistream.initializers.nrpca.sgd import anneal
from sbistream.initializers.nrpca.stationarity import TOLERANCE, Stationarity, stationarity

SOLVERS: dict[SolverName, Callable[[Problem, Fit | None], Iterator[Fit]]] = {
    "medians": alternate,
    "sgd": anneal,
}


class Solution(NamedTuple):
    fit: Fit
    stationarity: Stationarity


def solve(problem: Problem, solver: SolverName = "medians", start: Fit | None = None) -> Solution:
    """The solver's first stationary fit, or its last if it finds none."""
    for fit in SOLVERS[solver](problem, start):
        if (tested := stationarity(problem, fit, patient=False)).holds:
            return Solution(fit, tested)
    return Solution(fit, stationarity(problem, fit))


def random_start(problem: Problem, seed: int) -> Fit:
    """Half-normal in both u and v."""
    random = np.random.default_rng(seed)
    return Fit(*(np.abs(random.standard_normal(length)) for length in problem.levels.shape[::-1]))


def restart(problem: Problem, solver: SolverName, fit: Fit, seeds: Iterable[int]) -> dict[str, Any]:
    """How far from `fit` the solver ends up from a random start for each seed. Empty for no seeds."""
    reference = np.concatenate(problem.balanced(fit))
    distances, levels, objectives = [], [], []
    for seed in seeds:
        found = solve(problem, solver, random_start(problem, seed)).fit
        gap = np.concatenate(problem.balanced(found)) - reference
        distances.append(float(np.linalg.norm(gap) / np.linalg.norm(reference)))
        levels.append(float(np.sqrt(2 * np.mean((gap * reference) ** 2))))
        objectives.append(problem.objective(found))
    if not distances:
        return {}
    return {
        "runs": len(distances),
        "agreeing": sum(gap <= TOLERANCE for gap in levels),
        "relative_distance": max(distances),
        "lowest_objective": min(objectives),
        "highest_objective": max(objectives),
    }
