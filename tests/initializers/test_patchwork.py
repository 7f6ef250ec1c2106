import itertools
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream import estimate_background
from sbistream.evaluation.background_metrics import score_background
from sbistream.initializers.patchwork.candidates import shortlist
from sbistream.initializers.patchwork.choice import least_cost_labels
from sbistream.initializers.patchwork.contours import occlusions
from sbistream.initializers.patchwork.exposure import CLIPPED, measure_gain, remove_gain
from sbistream.initializers.patchwork.gathering import Gathering
from sbistream.initializers.patchwork.grid import SKETCH, VALUES, Grid
from sbistream.initializers.patchwork.looks import match, no_looks
from sbistream.initializers.patchwork.running_median import RunningMedian
from sbistream.sources.recording import open_recording
from tests.support import data

seeds = st.integers(0, 1000).map(np.random.default_rng)


def scene(height=96, width=128):
    coarse = np.random.default_rng(0).integers(80, 180, (9, 12, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def noisy(frames, sigma=2):
    noise = np.random.default_rng(1).normal(0, sigma, np.shape(frames))
    return (frames + noise).round().clip(0, 255).astype(np.uint8)


def visited(image, centre, colour=(20, 30, 200), axes=(14, 26)):
    return cv2.ellipse(image.copy(), centre, axes, 0, 0, 360, colour, -1)


def wrong_share(frames, truth):
    return (cv2.absdiff(estimate_background(frames), truth).max(axis=2) > 20).mean()


def gathered(frames):
    gathering = Gathering(Grid.over(frames[0].shape[1::-1]), 10**9)
    for frame in frames:
        gathering.add(frame)
    return gathering


def sketches_of(image):
    grid = Grid.over(image.shape[1::-1])
    sketches = np.zeros((grid.blocks, SKETCH), np.uint8)
    grid.sketch(grid.padded(image), sketches)
    return sketches


def frames_of(name, **options):
    return [frame.bgr() for frame in open_recording(data(name), **options)]


@given(seeds, st.integers(1, 30), st.integers(1, 30))
def test_a_sketch_is_the_halved_block_with_its_rim(rng, height, width):
    image = rng.integers(0, 256, (height, width, 3), np.uint8)
    padded = np.pad(image, ((0, -height % 8), (0, -width % 8), (0, 0)), "edge")
    cells = np.floor(padded.reshape(len(padded) // 2, 2, -1, 2, 3).mean(axis=(1, 3)) + 0.5)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(cells, ((1, 1), (1, 1), (0, 0)), "edge"), (6, 6, 3)
    )
    expected = np.pad(windows[::4, ::4].reshape(-1, VALUES), ((0, 0), (0, SKETCH - VALUES)))
    assert np.array_equal(sketches_of(image), expected)


@given(seeds, st.integers(1, 255), st.floats(1, 12))
def test_a_block_keeps_its_look_within_the_tolerance(rng, reach, tolerance):
    looks = no_looks(Grid.over((80, 80)), 10**9)
    gaps = np.zeros((1, 100, SKETCH), np.uint8)
    gaps[..., :VALUES] = rng.integers(0, reach + 1, (100, VALUES)) * (
        rng.random((100, VALUES)) < rng.random((100, 1))
    )
    match(looks, np.zeros_like(gaps[0]), 0, tolerance)
    match(looks, gaps[0], 1, tolerance)
    rms = np.sqrt(np.square(gaps[0], dtype=float).sum(axis=1) / VALUES)
    assert np.array_equal(looks.current, (rms > tolerance) | (gaps[0].max(axis=1) > 3 * tolerance))


@given(seeds)
def test_gain_is_removed_from_all_but_clipped_values(rng):
    sketches, gain = rng.integers(0, 256, (5, SKETCH), np.uint8), rng.uniform(0.5, 2, 3).astype(np.float32)
    expected = np.where(
        sketches >= CLIPPED, sketches, np.minimum(sketches / gain[np.arange(SKETCH) % 3], 255)
    )
    remove_gain(sketches, gain)
    assert np.abs(sketches - expected).max() < 0.7


def test_gain_is_measured_past_an_object():
    brighter = visited((scene() * (1.1, 1.2, 0.8)).round().astype(np.uint8), (64, 48), axes=(40, 40))
    gain = measure_gain(gathered([scene()]).looks, sketches_of(brighter), np.ones(3, np.float32))
    assert gain == pytest.approx([1.1, 1.2, 0.8], abs=0.01)


def test_a_long_look_is_an_even_mean_despite_flicker():
    levels = [100 + 2 * (number % 2) + (number >= 500) for number in range(1000)]
    looks = gathered([np.full((8, 8, 3), level, np.uint8) for level in levels]).looks
    assert looks.seen[0, 0] == 1000 and looks.periods[0, 0] == 2**32 - 1
    assert looks.sums[0, 0] / looks.samples[0, 0] == pytest.approx(np.mean(levels), abs=0.3)


def test_the_running_median_converges():
    rng = np.random.default_rng(0)
    frames = np.where(rng.random((400, 8, 8, 3)) < 0.25, 240, rng.integers(58, 63, (400, 8, 8, 3))).astype(
        np.uint8
    )
    median = RunningMedian(8, 8)
    for frame in frames:
        median.add(frame)
    assert np.abs(median.image() - np.median(frames, axis=0)).max() <= 2


def test_the_look_with_the_outline_is_in_front():
    gathering = gathered([visited(scene(), (64, 48))] * 3 + [scene()])
    evidence = occlusions(shortlist(gathering), gathering.scale)[:, 0, 1]
    assert (evidence > 0.3).sum() > 10 and evidence.min() > -0.05


@given(seeds, st.sampled_from([1, 5]))
def test_propagation_is_exact_on_a_chain(rng, columns):
    own, links = rng.random((5, 3), np.float32), rng.random((4, 3, 3), np.float32)
    seams = np.zeros((2, 5, 3, 3), np.float32)
    seams[int(columns == 1), :4] = links

    def cost(labels):
        return own[range(5), labels].sum() + links[range(4), labels[:-1], labels[1:]].sum()

    best = min(map(cost, itertools.product(range(3), repeat=5)))
    assert cost(least_cost_labels(own, seams, np.full(5, 3), columns)) == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("stay", [range(90), range(5, 95), range(10, 100), range(40, 60)])
@pytest.mark.parametrize("sigma", [0, 2, 8])
def test_a_sitter_is_removed(stay, sigma):
    frames = [visited(scene(), (60, 50)) if number in stay else scene() for number in range(100)]
    assert wrong_share(noisy(frames, sigma), scene()) < 0.002


def test_a_sitter_who_changes_the_exposure_is_removed():
    frames = [visited(scene(), (60, 50)) * 1.25 if number > 10 else scene() for number in range(100)]
    assert wrong_share(noisy(frames), scene()) < 0.002


def test_black_frames_at_the_start_do_no_harm():
    assert wrong_share(noisy([scene() * (number > 10) for number in range(100)]), scene()) == 0


@pytest.mark.parametrize("size", [(96, 128), (601, 803)])
def test_six_photographs_with_someone_in_four(size):
    truth, scale = scene(*size), size[0] // 96
    photos = [
        visited(truth, (20 * scale * n, 70 * scale), (30, 20, 20), (9 * scale, 20 * scale)) for n in range(6)
    ]
    photos[:4] = [
        visited(photo, (70 * scale, 22 * scale), axes=(12 * scale, 16 * scale)) for photo in photos[:4]
    ]
    assert wrong_share(noisy(photos), truth) < 0.002


def test_memory_does_not_grow_with_the_input():
    def peak(count):
        rng = np.random.default_rng(0)
        tracemalloc.start()
        estimate_background(rng.integers(0, 256, (96, 128, 3), np.uint8) for _ in range(count))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(30)
    assert peak(600) < 1.05 * peak(60)


def test_sbi_errors_are_half_those_of_the_papers_best():
    scores = [
        score_background(estimate_background(frames_of(folder)), cv2.imread(str(next(folder.glob("*.png")))))
        for folder in data("sbi").iterdir()
    ]
    shares = [score["peps"] for score in scores]
    assert len(scores) == 7 and np.mean([score["age"] for score in scores]) <= 1.40
    assert np.mean(shares) <= 0.002 and max(shares) <= 0.007


def test_a_real_reader_who_stands_for_most_of_the_clip_is_removed():
    frames = frames_of("cdnet/office", part=slice(560, 1000))
    assert score_background(estimate_background(frames), frames[0])["peps"] < 0.01


def test_a_busy_road_leaves_no_cars_nor_their_shadows():
    frames = frames_of("clips/traffic-720p.mp4", max_width=640, part=slice(250))
    background = estimate_background(frames)
    parts = {"distant traffic": np.s_[125:200, 200:310], "a patch of sun": np.s_[175:195, 85:120]}
    for name, part in parts.items():
        median = np.median([frame[part] for frame in frames], axis=0)
        assert (np.abs(background[part] - median).max(axis=2) > 60).mean() < 0.005, name
