from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sbistream import estimate_background
from sbistream.initializers import photomontage
from sbistream.initializers.photomontage import expansion
from sbistream.initializers.photomontage.energy import unlikelihood
from sbistream.initializers.photomontage.expansion import Composite, expand


def energy(composite, labels):
    """The paper's cost function, pixel by pixel."""
    frames, side = composite.frames.astype(float), composite.side
    y, x = np.indices(frames.shape[1:3])
    labels = labels[y // side, x // side]
    total = composite.costs[labels, y, x].sum(dtype=float)
    for p, q in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
        for at in p, q:
            difference = frames[labels[p], y[at], x[at]] - frames[labels[q], y[at], x[at]]
            total += composite.seam_weight * np.linalg.norm(difference, axis=-1).sum()
    return total


@given(st.integers(0, 9999), st.sampled_from([1, 3]), st.sampled_from([0.0, 0.2, 1.0]))
def test_an_expansion_is_the_best_of_all_possible_switches(seed, side, seam_weight):
    rng = np.random.default_rng(seed)
    frames = rng.integers(0, 100, (3, 3 * side - side // 2, 3 * side - side // 2, 3), np.uint8)
    before = rng.integers(0, 3, (3, 3), np.int32)
    costs = rng.integers(0, 256, frames.shape[:3], np.uint8)
    composite = Composite(frames, costs, seam_weight, side, before.copy())
    cells = np.flatnonzero((before != 0) & (rng.random((3, 3)) < 0.8))

    def switched(choice):
        labels = before.copy()
        labels.flat[cells[np.array(choice, bool)]] = 0
        return energy(composite, labels)

    assert expand(composite, 0, cells) == (composite.labels != before).sum()
    least = min(map(switched, product((0, 1), repeat=len(cells))))
    rounding = 1.5 * len(cells)  # half a unit for each cell's price and each of its two links
    assert abs(energy(composite, composite.labels) - least) <= rounding + 1e-6


@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 70))
def test_the_data_term_multiplies_three_histograms(seed, count, width):
    frames = np.random.default_rng(seed).integers(225, 256, (count, 2, width, 3), np.uint8)
    bins = frames.astype(int) * 20 // 256
    likelihood = (bins[:, None] == bins[None]).mean(axis=1).prod(axis=-1)
    assert abs(unlikelihood(frames) - 255 * (1 - likelihood)).max() < 0.501


def test_seams_decide_what_the_histograms_get_wrong():
    scene = np.full((40, 60, 3), 200, np.uint8)
    frames = np.stack([scene] * 5)
    for frame, left in zip(frames, (10, 22, 23), strict=False):
        frame[10:30, left : left + 14] = 20  # three of five frames cover column 23
    assert (estimate_background(frames, "photomontage", seam=0)[10:30, 23] == 20).all()
    assert np.array_equal(estimate_background(frames, "photomontage"), scene)


def test_a_seam_finds_a_gap_narrower_than_a_coarse_cell_and_every_cut_is_small(monkeypatch):
    scene = np.random.default_rng(0).integers(100, 256, (120, 200, 3), np.uint8)
    frames = np.stack([scene] * 4)
    frames[0, :, :101], frames[1, :, :101], frames[2, :, 103:], frames[3, :, 103:] = 0, 30, 60, 80
    sizes, solve = [], expansion.maximum_flow
    monkeypatch.setattr(expansion, "maximum_flow", lambda *args: sizes.append(args[1]) or solve(*args))
    assert np.array_equal(estimate_background(frames, "photomontage"), scene)
    assert 0 < max(sizes) <= photomontage.MOST_CELLS
