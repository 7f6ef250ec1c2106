import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream import InputError, estimate_background
from tests.support import cli_json, data


@st.composite
def stacks(draw):
    """Few levels make ties, and the counts straddle a vector and a byte lane."""
    count = draw(st.sampled_from([1, 2, 3, 4, 6, 31, 32, 33, 64, 249, 300]))
    shape = (
        count,
        draw(st.integers(1, 3)),
        draw(st.sampled_from([1, 5, 32, 43, 180]) if count < 100 else st.just(11)),
        3,
    )
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    palette = draw(st.sampled_from([[0, 255], [0, 1, 2], [253, 254, 255], range(100, 112), range(256)]))
    return rng.choice(np.array(palette, np.uint8), shape)


def plain_medoid(frames):
    wide = frames.astype(np.int16)
    costs = np.stack([np.abs(wide - frame).max(axis=-1).sum(axis=0) for frame in wide])
    return np.take_along_axis(frames, costs.argmin(axis=0)[None, ..., None], axis=0)[0]


@given(stacks())
def test_the_medoid_is_the_first_colour_of_least_distance(frames):
    assert np.array_equal(estimate_background(frames, "median"), plain_medoid(frames))


@given(stacks())
def test_per_channel_is_numpys_median_rounded(frames):
    expected = np.floor(np.median(frames, axis=0) + 0.5)
    assert np.array_equal(estimate_background(frames, "median", method="per_channel"), expected)


def test_the_longest_window_does_not_overflow():
    rng = np.random.default_rng(0)
    palette = rng.integers(0, 256, (40, 3), np.uint8)
    picks = rng.integers(0, 40, 30_000)
    frames = palette[picks].reshape(-1, 1, 1, 3)
    costs = np.abs(palette[:, None].astype(int) - palette).max(axis=2) @ np.bincount(picks)
    assert np.array_equal(estimate_background(frames, "median")[0, 0], palette[costs.argmin()])
    channels = estimate_background(frames, "median", method="per_channel")
    assert np.array_equal(channels, np.floor(np.median(frames, axis=0) + 0.5))


def test_a_wrong_method_lists_the_right_ones():
    with pytest.raises(InputError, match="'medoid' or 'per_channel'"):
        estimate_background([np.zeros((2, 2), np.uint8)], "median", method="mean")


def test_cavignal_gives_the_papers_row():
    folder = data("sbi/CaVignal")
    scores = cli_json("background", folder, "--initializer", "median", "--truth", folder / "GT_CaVignal.png")
    row = [round(scores[key], 4) for key in ("age", "eps", "ceps", "ms_ssim", "psnr", "cqm_saturated")]
    assert row == [10.3082, 2846, 2205, 0.7984, 18.1355, 33.1438]
