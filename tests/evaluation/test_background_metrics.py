import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sbistream.evaluation.background_metrics import luminance, score_background
from sbistream.evaluation.trials import nearest_to_truth

shapes = st.tuples(st.just(2), st.integers(1, 40), st.integers(1, 40), st.just(3))


def red(levels):
    """An image whose luminance rises by about a quarter of `levels`."""
    image = np.zeros((*np.shape(levels), 3), np.uint8)
    image[..., 2] = levels
    return image


@given(arrays(np.uint8, shapes))
def test_scores_are_finite_symmetric_and_in_range(pair):
    scores = score_background(*pair)
    assert scores == pytest.approx(score_background(*pair[::-1]))
    assert np.isfinite(list(scores.values())).all()
    assert 0 <= scores["pceps"] <= scores["peps"] <= 1
    assert 0 <= scores["ms_ssim"] <= 1 + 1e-9


@given(arrays(np.uint8, shapes))
def test_an_image_is_a_perfect_estimate_of_itself(pair):
    perfect = {"age": 0, "eps": 0, "peps": 0, "ceps": 0, "pceps": 0, "ms_ssim": 1}
    perfect |= dict.fromkeys(["psnr", "cqm", "cqm_saturated"], 99)
    assert score_background(pair[0], pair[0]) == pytest.approx(perfect)


def test_luminance_is_studio_range():
    colours = np.uint8([[[0, 0, 0], [255, 255, 255], [0, 0, 255], [0, 255, 0], [255, 0, 0]]])
    assert luminance(colours).tolist() == [[16, 235, 81, 145, 41]]


def test_an_error_is_strictly_above_20():
    assert luminance(red([[0, 78, 82]])).tolist() == [[16, 36, 37]]
    scores = score_background(red([[0, 78, 82]]), red([[0, 0, 0]]))
    assert (scores["eps"], scores["age"]) == (1, pytest.approx(41 / 3))
    assert scores["psnr"] == pytest.approx(10 * np.log10(255**2 * 3 / (20**2 + 21**2)))


def test_a_neighbour_outside_the_image_counts_as_an_error():
    errors = np.zeros((8, 8), np.uint8)
    errors[:2, :2] = errors[4:7, 4:7] = 255
    scores = score_background(red(errors), red(0 * errors))
    assert (scores["eps"], scores["ceps"]) == (13, 2)


def test_the_oracle_picks_each_pixels_nearest_weight_whole():
    weights = np.uint8([[[[0, 0, 0], [200, 0, 0]]], [[[9, 9, 9], [0, 0, 190]]], [[[255, 10, 10], [0, 0, 0]]]])
    truth = np.uint8([[[10, 10, 10], [200, 0, 190]]])
    assert nearest_to_truth(weights, truth).tolist() == [[[9, 9, 9], [200, 0, 0]]]
