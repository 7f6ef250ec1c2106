import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from sbistream.initializers.nrpca.medians import fit_frames, fit_pixels
from sbistream.initializers.nrpca.problem import Fit, Problem
from sbistream.initializers.nrpca.solvers import solve
from sbistream.initializers.nrpca.stationarity import FLAT, TOLERANCE, stationarity
from tests.nrpca.strategies import generators, residuals, some_pixels


def least_slope(problem, fit):
    """The steepest pixel or frame under the best subgradient, by linear programming."""
    r, u, v = residuals(problem, fit)[:, problem.inside], fit.u[problem.inside], fit.v
    sums = np.vstack([np.kron(v / v.sum(), np.eye(len(u))), np.kron(np.eye(len(v)), u / u.sum())])
    bounds = [(-1, 1) if abs(each) <= TOLERANCE else (np.sign(each),) * 2 for each in r.ravel()]
    rows = np.hstack([np.vstack([sums, -sums]), -np.ones((2 * len(sums), 1))])
    return linprog([0] * r.size + [1], rows, np.zeros(len(rows)), bounds=[*bounds, (0, None)]).fun


@settings(max_examples=300)
@given(generators, st.integers(1, 9), st.integers(1, 9), st.sampled_from([50.0, 5000.0]), st.integers(0, 4))
def test_the_answer_matches_a_linear_program(random, frames, pixels, shift, rounds):
    levels = (100 + random.choice([2, 9]) * random.integers(0, 5, (frames, pixels))).astype(np.uint8)
    problem = Problem(levels, shift, some_pixels(random, pixels))
    fit = fit_pixels(levels, shift, 1 + random.integers(0, 3, frames) * 9 / (shift + 100))
    for _ in range(rounds):
        fit = fit_pixels(levels, shift, fit_frames(levels, shift, fit.u, problem.inside))
    assume(np.abs(np.abs(residuals(problem, fit)) - TOLERANCE).min() > 1e-3)
    best, found = least_slope(problem, fit), stationarity(problem, fit)
    assert best <= FLAT + 1e-4 if found.holds else best > 1e-9


def test_a_stall_of_alternation_is_not_stationary():
    """Each pixel and frame is at its median, yet raising half the pixels and dimming their frames gains."""
    same = np.kron(np.eye(2, dtype=bool), np.ones((30, 30), bool))
    levels = np.where(same, 100, np.where(np.arange(60) < 30, 140, 60)).astype(np.uint8)
    problem, fit = Problem.whole(levels, 5000.0), Fit(np.full(60, 5100.0), np.ones(60))
    r = residuals(problem, fit)
    for axis in 0, 1:
        assert (np.abs(np.sign(r).sum(axis)) <= (r == 0).sum(axis)).all()
    assert not stationarity(problem, fit).holds
    assert problem.objective(solve(problem, start=fit).fit) < 0.3 < 19 < problem.objective(fit)


def test_the_solver_leaves_a_stall():
    levels = np.array(
        [[100, 100, 60], [100, 140, 60], [100, 20, 180], [20, 100, 60], [20, 60, 140]], np.uint8
    )
    problem = Problem.whole(levels, 5000.0)
    stalled = fit_pixels(levels, 5000.0, np.ones(len(levels)))
    for _ in range(20):
        stalled = fit_pixels(levels, 5000.0, fit_frames(levels, 5000.0, stalled.u, problem.inside))
    assert least_slope(problem, stalled) > 0.05
    solution = solve(problem)
    assert solution.stationarity.holds
    assert problem.objective(solution.fit) < problem.objective(stalled) - 1
