import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from sbistream import estimate_background
from sbistream.initializers.rsl2011 import representatives
from sbistream.initializers.rsl2011.field import potentials
from sbistream.initializers.rsl2011.representatives import history, measure_noise, represent


def hillside(height, width):
    y, x = np.mgrid[:height, :width]
    return np.dstack([60 + x + y, 120 + 40 * np.sin(x / 9), 150 - y]).astype(np.uint8)


def speckle(seed, shape=(16, 16, 3)):
    return np.random.default_rng(seed).integers(0, 200, shape, np.uint8)


@pytest.mark.parametrize(
    ("size", "box"), [((64, 80), np.s_[10:44, 20:50]), ((13, 90), np.s_[:, 20:50])], ids=["grid", "one row"]
)
def test_smoothness_removes_an_object_that_stays_for_most_of_the_clip(size, box):
    scene = hillside(*size)
    frames = np.stack([scene] * 20)
    frames[(slice(15), *box)] = speckle(0, scene[box].shape)
    assert np.array_equal(estimate_background(frames, "rsl2011"), scene)


def test_a_brief_flat_object_does_not_replace_a_textured_background():
    scene = speckle(1, (48, 48, 3))
    frames = np.stack([scene] * 30)
    frames[7] = 100
    assert np.array_equal(estimate_background(frames, "rsl2011"), scene)


def test_a_representative_is_the_mean_of_its_frames_wherever_they_fall():
    one, other = speckle(1), speckle(2)
    block = represent(np.stack([other, one, one + 2, other, one + 4]), 16, noise=1)[0, 0]
    assert block.weights.tolist() == [3, 2]
    assert np.array_equal(block.patches.transpose(0, 2, 3, 1), [one + 2, other])


@given(st.integers(0, 999), st.integers(0, 12), st.integers(0, 10), st.integers(0, 12))
def test_two_blocks_merge_when_close_and_correlated_or_flat(seed, contrast, noise, offset):
    rng = np.random.default_rng(seed)
    pattern = rng.integers(-contrast, contrast + 1, (16, 16, 3)) + np.array([40, 100, 160])
    pair = np.stack([pattern, pattern + offset + rng.integers(-noise, noise + 1, pattern.shape)])
    a, b = pair - pair.mean(axis=(1, 2), keepdims=True)
    alike = max(a.std(), b.std()) <= 1.5 or (a * b).mean() > 0.8 * a.std() * b.std()
    merges = abs(pair[0] - pair[1]).mean() < 8 and alike
    assert len(represent(pair.astype(np.uint8), 16, noise=1)[0, 0].weights) == (1 if merges else 2)


def test_a_look_outlasts_more_glimpses_than_a_block_holds():
    glimpses = [speckle(seed) for seed in range(1, 2 * representatives.MOST_HELD)]
    block = represent(np.stack([speckle(0)] * 2 + glimpses + [speckle(0)]), 16, noise=1)[0, 0]
    assert block.weights.tolist() == [3] + [1] * (representatives.MOST_KEPT - 1)


def test_noise_is_measured_in_the_quiet_part_of_a_busy_clip():
    frames = np.random.default_rng(0).normal(100, 3, (40, 32, 32, 3)).astype(np.uint8)
    quiet = cv2.absdiff(frames[0], frames[1]).mean()
    frames[12:] = speckle(0, frames[12:].shape)
    assert measure_noise(frames, 16) == pytest.approx(quiet, rel=0.1)


@given(st.integers(1, 20), st.integers(1, 20))
def test_the_last_block_repeats_the_edge(height, width):
    frames = speckle(0, (2, height, width, 3))
    top, left = (height - 1) // 8 * 8, (width - 1) // 8 * 8
    expected = np.pad(frames, [(0, 0), (0, 8), (0, 8), (0, 0)], "edge")[:, top : top + 8, left : left + 8]
    assert np.array_equal(history(frames, top, left, 8), expected.transpose(0, 3, 1, 2).reshape(2, -1))


@given(st.integers(0, 999), st.sampled_from([0, 16]), st.sampled_from([0, 16]))
def test_a_potential_sums_the_low_frequencies_of_the_whole_clique(seed, top, left):
    surround, patches = speckle(seed, (3, 32, 32)), speckle(seed + 1, (4, 3, 16, 16))
    cliques = np.stack([surround] * 4).astype(float)
    cliques[:, :, top : top + 16, left : left + 16] = patches
    cliques -= cliques.mean(axis=(2, 3), keepdims=True)
    expected = abs(dctn(cliques, axes=(2, 3), norm="ortho")[..., :28, :28]).sum(axis=(1, 2, 3))
    assert potentials(surround, patches, top, left) == pytest.approx(expected, rel=1e-4)
