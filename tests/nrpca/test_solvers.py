import numpy as np
import pytest

from sbistream import certify
from sbistream.initializers.nrpca.alternation import SAMPLE
from sbistream.initializers.nrpca.problem import Fit, Problem
from sbistream.initializers.nrpca.sgd import descend
from sbistream.initializers.nrpca.solvers import random_start, restart, solve
from tests.nrpca.clips import like_the_papers, scene


def problem_of(clip, shift=5000.0):
    return Problem.whole(clip.reshape(len(clip), -1), shift)


@pytest.mark.parametrize("noise", [0, 2])
def test_a_clip_like_the_papers_is_certified(noise):
    certificate = certify(like_the_papers(noise=noise))
    report = certificate.report
    assert certificate.certified and report["reasons"] == []
    assert report["frame_share"] == 0.01 and 0 < report["pixel_share"] <= 1 / 70
    assert report["theorem_2"] and report["margin"] > 1
    assert (report["region"]["share"], report["region"]["foreground_share"]) == (1, 1)
    assert np.abs(certificate.background.astype(int) - scene(40, 50)).max() <= (1 if noise else 0)


@pytest.mark.parametrize("noise", [0, 2])
def test_a_thousand_random_starts_reach_one_minimum(noise):
    report = certify(like_the_papers(200, 20, 30, noise), restarts=1000).report
    runs = report["restarts"]
    assert report["certified"] and runs["agreeing"] == runs["runs"] == 1000
    assert runs["relative_distance"] < 1e-4
    assert runs["highest_objective"] < report["objective"] * 1.005


def test_restarts_notice_another_minimum():
    """With two frames and a small shift, either frame can be the background of the pixels that differ."""
    problem = problem_of(np.array([[255, 255, 0, 0], [0, 255, 255, 255]], np.uint8), shift=1.0)
    runs = restart(problem, "medians", Fit(np.full(4, 256.0), np.ones(2)), range(20))
    assert runs["agreeing"] < 20
    assert runs["lowest_objective"] == pytest.approx(511 / 8, abs=1)


@pytest.mark.parametrize("noise", [0, 2])
def test_the_papers_solver_reaches_it_too(noise):
    clip = like_the_papers(noise=noise)
    ours, papers = certify(clip), certify(clip, solver="sgd", restarts=3)
    assert papers.certified and papers.report["restarts"]["agreeing"] == 3
    assert np.abs(papers.background.astype(int) - ours.background).max() <= 1
    assert ours.report["objective"] <= papers.report["objective"] < ours.report["objective"] + 0.03


def test_the_papers_5000_steps_come_near_from_its_own_start():
    problem = problem_of(like_the_papers())
    assert problem.objective(next(descend(problem, None))) < 6


def test_random_starts_are_random_in_both_factors():
    problem = problem_of(like_the_papers())
    for one, other in zip(random_start(problem, 0), random_start(problem, 1), strict=True):
        assert one.min() > 0 and one.std() > 0.4 and not np.allclose(one, other)


@pytest.mark.parametrize(
    "frames, height, width", [(SAMPLE + 500, 20, 30), (200, 50, 60), (SAMPLE + 52, 50, 60)]
)
def test_illumination_is_recovered_past_the_sample(frames, height, width):
    gain = 0.8 + 0.2 * np.cos(np.arange(frames) / 30)
    clip = np.rint((like_the_papers(frames, height, width) + 1.0) * gain[:, None, None] - 1).astype(np.uint8)
    solution = solve(problem_of(clip, shift=1.0))
    assert solution.stationarity.holds
    assert np.allclose(solution.fit.v / solution.fit.v[0], gain, atol=0.005)
