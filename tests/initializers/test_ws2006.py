import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sbistream import estimate_background, initializers
from sbistream.initializers.ws2006 import SENSOR_VARIANCE


def background_of(levels, **options):
    frames = [np.full((2, 3), level, np.uint8) for level in levels]
    return estimate_background(frames, "ws2006", **options)[0, 0, 0]


def subsequences(samples, tolerance):
    runs = [[samples[0]]]
    for sample in samples[1:]:
        if max(abs(sample - runs[-1][-1]).max(), abs(sample - np.mean(runs[-1], axis=0)).max()) > tolerance:
            runs.append([])
        runs[-1].append(sample)
    return [np.array(run) for run in runs]


def reliability(run, min_length):
    if len(run) < min_length:
        return len(run) - min_length
    return len(run) / np.sqrt(run.var(axis=0).mean() + SENSOR_VARIANCE)


def test_a_stable_minority_beats_a_restless_majority():
    assert background_of([20, 60] * 20 + [199, 201] * 4 + [20, 60] * 20) == 200


def test_a_steady_subsequence_beats_a_longer_noisy_one():
    assert background_of([46, 54] * 10 + [200] * 10) == 200
    assert background_of([50, 50] * 10 + [200] * 10) == 50


def test_a_slow_drift_is_not_stable():
    drift = list(range(0, 180, 2))
    assert background_of(drift + [239, 241] * 3) == 240


def test_a_pixel_that_is_never_stable_takes_its_longest_subsequence():
    frames = np.array([10, 90, 90, 200], np.uint8).repeat(3).reshape(4, 1, 1, 3)
    estimate = initializers.create("ws2006", {}, np.inf, 10**6).estimate(frames)
    assert (estimate.image == 90).all()
    assert estimate.diagnostics["unstable_share"] == 1


@given(st.integers(0, 999), st.integers(1, 24), st.sampled_from([1, 7, 131]), st.integers(1, 6))
def test_each_pixel_is_the_mean_of_a_most_reliable_subsequence(seed, count, width, min_length):
    rng = np.random.default_rng(seed)
    jumps = 40 * np.cumsum(rng.random((count, 1, width, 1)) < 0.2, axis=0) % 200
    frames = (jumps + rng.integers(0, 13, (count, 1, width, 3))).astype(np.uint8)
    tolerance = 9.77  # no mean of so few samples is this far from a whole number, so rounding cannot matter
    image = estimate_background(frames, "ws2006", tolerance=tolerance, min_length=min_length)
    for x in {0, width // 2, width - 1}:
        runs = subsequences(frames[:, 0, x].astype(float), tolerance)
        top = max(reliability(run, min_length) for run in runs)
        means = [run.mean(axis=0) for run in runs if reliability(run, min_length) > top - 1e-4]
        assert any(abs(image[0, x] - mean).max() < 0.501 for mean in means)
