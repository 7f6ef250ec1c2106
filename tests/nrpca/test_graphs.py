import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from sbistream.initializers.nrpca.graphs import background_components, split
from sbistream.initializers.nrpca.problem import Fit, Problem
from tests.nrpca.strategies import generators, planted, shifts


def unpacked(bits, frames):
    k = np.arange(frames)
    return bits[k // 32] >> (k % 32)[:, None] & 1 == 1


def components(background):
    frames, pixels = background.shape
    adjacency = np.zeros((frames + pixels, frames + pixels))
    adjacency[:frames, frames:] = background
    return connected_components(adjacency, directed=False)[0]


def test_example_1():
    x = np.array([[256, 1], [256, 256], [1, 256], [1, 256]])
    problem = Problem.whole(np.ascontiguousarray(x.T - 1, np.uint8), shift=1.0)
    foreground, bits = split(problem, Fit(np.full(4, 256.0), np.ones(2)), threshold=0)

    def entries(flags):
        return {(h + 1, k + 1) for k, h in np.argwhere(flags)}

    assert entries(unpacked(bits, 2)) == {(3, 1), (4, 1), (1, 2)}
    assert entries(~unpacked(bits, 2)) == {(1, 1), (2, 1), (2, 2), (3, 2), (4, 2)}
    assert background_components(problem, bits) == 1
    assert all(foreground.connectivity_checks().values())


@pytest.mark.parametrize("frame, pixel", [(0, 0), (0, 1), (1, 1), (1, 2), (1, 3)])
def test_proposition_4_is_tight_on_example_1(frame, pixel):
    levels = np.array([[255, 255, 0, 0], [0, 255, 255, 255]], np.uint8)
    levels[frame, pixel] = 0
    problem = Problem.whole(levels, 1.0)
    foreground, bits = split(problem, Fit(np.full(4, 256.0), np.ones(2)), 0)
    assert not foreground.connectivity_checks()["proposition_4"]
    assert background_components(problem, bits) == 2


@settings(max_examples=300)
@given(
    generators,
    st.sampled_from([1, 2, 3, 5, 32, 33, 70]),
    st.sampled_from([1, 2, 3, 6, 41]),
    shifts,
    st.sampled_from([0, 0.1, 0.5, 0.8, 0.97, 1]),
)
def test_every_check_matches_brute_force(random, frames, pixels, shift, density):
    problem, fit, hidden = planted(random, frames, pixels, shift, density)
    foreground, bits = split(problem, fit, 20)
    assert np.array_equal(unpacked(bits, frames), hidden)
    assert np.array_equal(foreground.per_pixel, hidden.sum(axis=0))
    assert np.array_equal(foreground.darkest, np.where(hidden, problem.levels, 255).min(axis=0))
    shown = ~hidden[:, problem.inside]
    assert np.array_equal(foreground.per_frame, (~shown).sum(axis=1))
    assert background_components(problem, bits) == components(shown)
    checks = foreground.connectivity_checks()
    assert checks == {
        "proposition_4": shown.sum() >= sum(shown.shape) - 1,
        "proposition_5": shown.any(axis=1).all(),
        "proposition_6": shown.any(axis=0).all(),
        "theorem_1": shown.any(axis=0).all() and shown.all(axis=0).any(),
    }
    sufficient = checks.pop("theorem_1")
    assert sufficient <= (components(shown) == 1) <= all(checks.values())
    assert (components(np.tile(shown, (2, 3))) == 1) == (components(shown) == 1)


def test_counts_carry_across_tiles():
    problem, fit, hidden = planted(np.random.default_rng(0), 40, 5000, 5000.0, 0.3)
    foreground, bits = split(problem, fit, 20)
    assert np.array_equal(unpacked(bits, 40), hidden)
    assert np.array_equal(foreground.per_frame, hidden[:, problem.inside].sum(axis=1))


def test_a_residual_at_the_threshold_is_noise():
    problem = Problem.whole(np.array([[80, 79, 120, 121]], np.uint8), 5000.0)
    assert split(problem, Fit(np.full(4, 5100.0), np.ones(1)), 20)[0].per_pixel.tolist() == [0, 1, 0, 1]
