import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sbistream.initializers.nrpca.medians import fit_frames, fit_pixels
from sbistream.initializers.nrpca.problem import Fit, Problem
from tests.nrpca.strategies import generators, residuals, shifts, some_pixels

sizes = st.sampled_from([1, 2, 7, 32, 33, 100, 1100])


def assert_best(x, known, found):
    """Each column of `x` is fitted by known * found as well as by its exact weighted median."""
    ratios = x / known[:, None]
    order = np.argsort(ratios, axis=0)
    middle = (np.cumsum(known[order], axis=0) < known.sum() / 2).sum(axis=0)
    exact = np.take_along_axis(ratios, order, axis=0)[middle, np.arange(x.shape[1])]
    ours, best = (np.abs(x - np.outer(known, each)).mean(axis=0) for each in (found, exact))
    assert (ours <= best * 1.001 + 0.04).all()


def factor(random, length, shift):
    return random.choice(
        [np.ones(length), shift + random.uniform(0, 255, length), random.uniform(0.01, 1, length)]
    )


@given(generators, sizes, sizes, shifts)
def test_u_is_the_weighted_median(random, frames, pixels, shift):
    levels, v = random.integers(0, 256, (frames, pixels), np.uint8), factor(random, frames, shift)
    fit = fit_pixels(levels, shift, v)
    assert np.allclose(fit.v / fit.v[0], v / v[0])
    assert_best(levels + shift, fit.v, fit.u)
    assert np.abs(fit_pixels(levels, shift, v, fraction_bits=0).u - fit.u).max() < 0.52


@given(generators, sizes, sizes, shifts)
def test_v_is_the_weighted_median_of_the_pixels_inside(random, frames, pixels, shift):
    levels, u = random.integers(0, 256, (frames, pixels), np.uint8), factor(random, pixels, shift)
    inside = some_pixels(random, pixels)
    assert_best(levels.T[inside] + shift, u[inside], fit_frames(levels, shift, u, inside))


@given(generators, st.integers(1, 9), st.sampled_from([1, 9, 2100]), shifts)
def test_the_objective_is_the_mean_absolute_residual(random, frames, pixels, shift):
    problem = Problem(random.integers(0, 256, (frames, pixels), np.uint8), shift, some_pixels(random, pixels))
    fit = Fit(shift + random.uniform(0, 255, pixels), 1 + random.uniform(-9, 9, frames) / (shift + 255))
    assert abs(problem.objective(fit) - np.abs(residuals(problem, fit))[:, problem.inside].mean()) < 1e-3
