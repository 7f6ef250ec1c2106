import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sbistream import certify
from sbistream.initializers.nrpca.conditions import MOST_MARGIN, Verdict
from sbistream.initializers.nrpca.problem import Fit, Problem
from sbistream.initializers.nrpca.solvers import Solution
from sbistream.initializers.nrpca.stationarity import stationarity
from tests.nrpca.clips import covering, like_the_papers, scene
from tests.nrpca.strategies import generators, planted, residuals, shifts


def on_the_real_square(problem, fit, hidden):
    """The paper's quantities, read off the tiled matrix as it defines them."""
    sparse = (residuals(problem, fit) * hidden)[:, problem.inside].T
    side = math.lcm(*sparse.shape)
    down, across = side // sparse.shape[0], side // sparse.shape[1]
    sparse, u, v = (
        np.tile(sparse, (down, across)),
        np.tile(fit.u[problem.inside], down),
        np.tile(fit.v, across),
    )
    scale = math.sqrt(np.linalg.norm(v) / np.linalg.norm(u))
    w = np.concatenate([u * scale, v / scale])
    symmetric = np.block([[np.zeros((side, side)), sparse], [sparse.T, np.zeros((side, side))]])
    c = min(1, (symmetric + np.outer(w, w)).min() / w.min() ** 2)
    least = min((sparse == 0).sum(axis=0).min(), (sparse == 0).sum(axis=1).min())
    most = max((sparse != 0).sum(axis=0).max(), (sparse != 0).sum(axis=1).max())
    return (side, least, most), w.max() / w.min(), c


def verdict_on(problem, fit):
    return Verdict.on(problem, Solution(fit, stationarity(problem, fit)), 20)


def check_against_real_tiling(problem, fit, hidden):
    verdict = verdict_on(problem, fit)
    degrees, kappa, c = on_the_real_square(problem, fit, hidden)
    _, least, most = degrees
    assert verdict.degrees() == degrees
    assert (verdict.kappa, verdict.c) == pytest.approx((kappa, c))
    assert verdict.identifiable == (least > 48 / c**2 * kappa**4 * most)
    assert verdict.identifiable == (max(verdict.pixel_share, verdict.frame_share) < verdict.limit)
    assert verdict.margin == pytest.approx(least * c**2 / (48 * kappa**4 * most) if most else MOST_MARGIN)
    return verdict


@settings(max_examples=100)
@given(generators, st.integers(1, 12), st.integers(1, 12), shifts, st.sampled_from([0, 0.05, 0.5]))
def test_shares_give_what_real_tiling_gives(random, frames, pixels, shift, density):
    check_against_real_tiling(*planted(random, frames, pixels, shift, density))


def test_real_tiling_agrees_near_the_limit():
    answers = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        problem, fit, hidden = planted(random, 60, 120, random.choice([500.0, 5000.0]), 0.001)
        verdict = check_against_real_tiling(Problem.whole(problem.levels, problem.shift), fit, hidden)
        answers.append(verdict.identifiable)
    assert 5 < sum(answers) < 35


def test_a_really_tiled_clip_has_the_same_solution_and_certificate():
    clip = like_the_papers(200, 20, 30)
    plain, tiled = certify(clip), certify(np.tile(clip, (6, 2, 1)))
    assert tiled.report["frames"] == tiled.report["width"] * tiled.report["height"]
    assert np.array_equal(tiled.background, np.tile(plain.background, (2, 1)))
    for key in "certified", "margin", "kappa", "c", "objective", "pixel_share", "frame_share":
        assert tiled.report[key] == pytest.approx(plain.report[key])


def clip_and_limit(shift):
    """600 frames of a still scene of 1,200 pixels from black to white, and its limit worked out by hand."""
    empty = scene(30, 40)
    empty[-1, :2] = 0, 255
    return np.repeat(empty[None], 600, axis=0), 1 / (1 + 48 * (1 + 255 / shift) ** 4)


@pytest.mark.parametrize("shift", [1000, 5000, 100_000])
@pytest.mark.parametrize("over", [0, 1])
def test_either_side_of_the_bound_on_a_pixel(shift, over):
    clip, limit = clip_and_limit(shift)
    covered = math.floor(600 * limit) + over
    clip[100 : 100 + covered, 7, 11] = covering(clip[0, 7, 11])
    report = certify(clip, shift=shift).report
    assert report["certified"] == report["identifiable"] == (report["margin"] > 1) == (not over)
    assert report["blame"]["worst_pixel"] == ({"x": 11, "y": 7, "frames": covered} if over else None)
    assert (report["blame"]["pixels"], report["blame"]["frames"]) == (over, 0)
    assert report["theorem_2"] == (covered < 600 / 49)


@pytest.mark.parametrize("shift", [1000, 5000, 100_000])
@pytest.mark.parametrize("over", [0, 1])
def test_either_side_of_the_bound_on_a_frame(shift, over):
    clip, limit = clip_and_limit(shift)
    covered = math.floor(1200 * limit) + over
    clip[77, 3, :covered] = covering(clip[0, 3, :covered])
    report = certify(clip, shift=shift).report
    assert report["certified"] == report["identifiable"] == (report["margin"] > 1) == (not over)
    assert report["blame"]["frame_spans"] == [[77, 77]] * over
    assert (report["blame"]["pixels"], report["blame"]["frames"]) == (0, over)


@pytest.mark.parametrize("level, certified", [(255, True), (0, False)])
def test_a_dark_object_on_a_bright_scene_lowers_c(level, certified):
    clip = np.full((600, 30, 40), 220, np.uint8)
    clip[:12, 0, 0] = level
    report = certify(clip).report
    assert (report["kappa"], report["c"]) == pytest.approx((1, 1 if certified else 5000 / 5220))
    assert report["theorem_2"]
    assert report["certified"] == certified


def test_a_point_that_is_not_stationary_is_never_certified():
    clip = like_the_papers(noise=2)
    problem = Problem.whole(clip.reshape(len(clip), -1), 5000.0)
    verdict = verdict_on(problem, Fit(scene(40, 50).ravel() + 5003.0, np.ones(len(clip))))
    assert verdict.components == 1 and verdict.identifiable
    assert not verdict.certified
