import colorsys
import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream import initializers
from sbistream.frame import Frame
from sbistream.initializers.som import model, neurons
from sbistream.initializers.som.hexcone import UNIT, padded, remoteness_at, to_bgr, to_hexcone
from sbistream.initializers.som.vote import LONGEST_LEAD, vote
from sbistream.simd import LANES

GRASS = 40, 160, 90
seeds, sizes, widths = st.integers(0, 999), st.integers(2, 4), st.sampled_from([1, 5, 32, 35])


def points_of(image):
    points = np.zeros((len(image), 3, padded(image.shape[1])), np.int16)
    to_hexcone(image, points)
    return points


def random_points(rng, shape, spread):
    return (UNIT // 2 + rng.integers(-spread, spread, shape)).astype(np.int16)


def random_maps(rng, size, width, spread):
    """Neurons and a frame's points, for three rows of pixels."""
    points = random_points(rng, (3, 3, padded(width)), spread)
    return random_points(rng, neurons.seeded(points, size).shape, spread), points


def sheet_of(maps):
    """The paper's layout, nH x nW x 3."""
    height, size, runs = maps.shape[:3]
    return maps.transpose(0, 1, 2, 5, 3, 4).reshape(height * size, runs * LANES * size, 3).astype(float)


def lawn(number, box=np.s_[:0], colour=0):
    image = np.full((24, 40, 3), GRASS, np.uint8)
    image[box] = colour
    return Frame.of(image, number, number / 25)


def trained(seconds=0.2, **options):
    som = initializers.create("som", options, seconds, 1)
    for number in range(5):
        som.add(lawn(number))
    return som


def mask_of(som, frame):
    return som.mask(frame, som.snapshot()())


@given(seeds, widths)
def test_colours_go_to_the_hexcone_and_back(seed, width):
    image = np.random.default_rng(seed).integers(0, 256, (2, width, 3), np.uint8)
    image[0, 0] = seed % 256
    hue, saturation, value = np.vectorize(colorsys.rgb_to_hsv)(*(image.transpose(2, 0, 1)[::-1] / 255))
    expected = [
        value * saturation * np.cos(2 * np.pi * hue),
        value * saturation * np.sin(2 * np.pi * hue),
        value,
    ]
    assert abs(points_of(image)[..., 1 : 1 + width] - UNIT * np.stack(expected, axis=1)).max() < 0.6
    assert np.array_equal(to_bgr(points_of(image), width), image)


@given(seeds, sizes, widths, st.sampled_from([100, 800, 4000]), st.sampled_from([0.008, 0.1]))
def test_the_winner_is_the_nearest_neuron(seed, size, width, spread, threshold):
    maps, points = random_maps(np.random.default_rng(seed), size, width, spread)
    winners, verdicts = np.zeros((2, 3, padded(width)), np.uint8)
    neurons.compete(maps, points, remoteness_at(threshold), winners, verdicts)
    for y, x in np.ndindex(3, width):
        own = sheet_of(maps)[y * size : (y + 1) * size, x * size : (x + 1) * size]
        squares = np.square((own - points[y, :, 1 + x]) / UNIT).sum(axis=2)
        slack = (0.75 if squares.min() < 0.015 else 48) / 255**2  # of the fine and the coarse scale
        assert squares[divmod(winners[y, 1 + x], 8)] <= squares.min() + slack
        if abs(squares.min() - threshold) > slack:
            assert (verdicts[y, 1 + x] == neurons.MATCH) == (squares.min() < threshold)


@given(seeds, sizes, widths, st.floats(0.01, 1))
def test_the_update_is_a_gaussian_on_one_sheet_that_crosses_into_adjacent_maps(seed, size, width, rate):
    rng = np.random.default_rng(seed)
    maps, points = random_maps(rng, size, width, 4000)
    rows, columns = rng.integers(0, size, (2, 3, padded(width)), np.uint8)
    learners = np.zeros_like(rows)
    learners[:, 1 : 1 + width] = rng.random((3, width)) < 0.7
    sheet = np.pad(sheet_of(maps), [(1, 1), (1, 1), (0, 0)])
    gaussian = np.outer([0.5, 1, 0.5], [0.5, 1, 0.5])[..., None]
    for y, x in np.argwhere(learners):
        top, left = y * size + rows[y, x], (x - 1) * size + columns[y, x]
        near = sheet[top : top + 3, left : left + 3]
        near += rate * gaussian * (points[y, :, x] - near)
    neurons.adapt(maps, points, 8 * rows + columns, learners, rate)
    assert abs(sheet_of(maps) - sheet[1:-1, 1:-1]).max() < UNIT / 255 / 5


@given(seeds)
def test_the_vote_is_boyer_and_moores(seed):
    rng = np.random.default_rng(seed)
    colours = np.array([[0, 0, 1000], [0, 3000, 5000], [-3000, 0, 8000]], np.int16)
    ballot = np.zeros((1, 4, padded(LANES)), np.int16)
    leaders, leads = np.zeros((2, padded(LANES)), int)
    for choices in rng.choice(3, (30, padded(LANES)), p=[0.5, 0.3, 0.2]):
        voters = rng.random(padded(LANES)) < 0.8
        vote(ballot, colours[choices].T[None].copy(), voters[None].astype(np.uint8), remoteness_at(0.008))
        leaders = np.where(voters & (leads == 0), choices, leaders)
        leads += voters * np.where(leaders == choices, 1, -1)
    assert np.array_equal(ballot[0, 3, 1:-1], leads[1:-1])
    assert abs(ballot[0, :3].T - colours[leaders])[1:-1].max() <= 1


def test_spatial_coherence_drops_a_speck_and_fills_a_hole():
    frame = lawn(5, np.s_[4:20, 4:20], 250)
    frame.picture[12, 12], frame.picture[12, 30] = GRASS, 250
    mask = mask_of(trained(), frame)
    assert (mask[6:18, 6:18] == 255).all()
    assert not mask[:, 20:].any()


@pytest.mark.parametrize(
    ("colour", "foreground"),
    [((30, 120, 68), False), ((20, 80, 45), True), ((30, 120, 110), True), ((0, 120, 50), True)],
    ids=["shadow", "too dark", "another hue", "more saturated"],
)
def test_a_shadow_is_background_and_like_an_object_is_not_learnt(colour, foreground):
    som, frame = trained(), lawn(5, np.s_[:], colour)
    assert (mask_of(som, frame) == 255 * foreground).all()
    som.add(frame)
    assert (som.weights() == GRASS).all()


@pytest.mark.parametrize(("seconds", "learnt"), [(np.inf, True), (0.2, False)])
def test_only_training_takes_in_a_new_colour(seconds, learnt):
    som = trained(seconds)
    for number in range(5, 40):
        som.add(lawn(number, np.s_[:], 200))
    assert abs(som.snapshot()().image.astype(int) - (200 if learnt else GRASS)).max() <= 1


def test_the_online_phase_follows_slowly_changing_light():
    som = trained()
    for number in range(5, 2 * LONGEST_LEAD):
        frame = lawn(number, np.s_[:], np.add(GRASS, min(number // 6, 60)))
        som.add(frame)
    assert abs(som.snapshot()().image.astype(int) - frame.picture).max() <= 2


def test_a_masked_frame_is_compared_once_and_learnt_the_same(monkeypatch):
    masking, plain, frame = trained(rate=0.5), trained(rate=0.5), lawn(5, np.s_[:12], (45, 170, 95))
    estimate = masking.snapshot()()
    plain.mask(lawn(5), estimate)
    plain.add(frame)
    masking.mask(frame, estimate)
    masking.snapshot()
    monkeypatch.delattr(model.Model, "compare")
    masking.add(frame)
    assert np.array_equal(masking.weights(), plain.weights())
    assert (plain.weights() != GRASS).any()


def test_memory_does_not_grow_with_length():
    som = trained(np.inf)
    before = len(pickle.dumps(som))
    for number in range(5, 100):
        som.add(lawn(number))
    assert len(pickle.dumps(som)) == before


def test_a_restored_map_and_a_copy_go_on_like_the_original():
    som = trained(size=4)
    som.add(lawn(5, np.s_[:12], (45, 170, 95)))
    restored = initializers.create("som", {"size": 4}, 10, 1)
    restored.restore(som.state(), som.snapshot()().image)
    twins = [som, restored, copy.deepcopy(som)]
    for twin in twins:
        twin.add(lawn(6, np.s_[:, :20], 250))
    for twin in twins[1:]:
        assert twin.weights().shape == (16, 24, 40, 3)
        assert all(np.array_equal(array, som.state()[name]) for name, array in twin.state().items())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda state: {},
        lambda state: trained(size=2).state(),
        lambda state: {**state, "ballot": state["ballot"].astype(float)},
        lambda state: {**state, "neurons": state["neurons"] + 2 * UNIT},
    ],
)
def test_a_state_that_does_not_fit_is_refused(spoil):
    with pytest.raises(ValueError, match="self-organizing map"):
        initializers.create("som", {}, 10, 1).restore(spoil(trained().state()), lawn(0).picture)
