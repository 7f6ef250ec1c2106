"""Each kernel against a plain statement of the same thing."""

import platform

import cv2
import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from sbistream.colour import Colorimetry, Planes
from sbistream.events.regions import MAX_REGIONS, find_regions
from sbistream.events.runs import components
from sbistream.segmenters.adaptive import alignment, evidence, layout, learning, shapes, surroundings
from sbistream.segmenters.adaptive.exposure import measure_exposure
from sbistream.segmenters.adaptive.model import Model
from sbistream.settings import Settings

SEEDS = st.integers(0, 999)
SHAPES = st.tuples(st.integers(1, 20), st.sampled_from([1, 3, 31, 32, 33, 64, 70, 97]))
BINOMIAL = np.outer([1, 2, 1], [1, 2, 1])


def speckle(shape, seed):
    random = np.random.default_rng(seed)
    return np.where(random.random(shape) < random.random(), 255, 0).astype(np.uint8)


def random_cells(shape, seed):
    """A stack with noise in every plane, all in view, and the index of its picture."""
    cells = layout.new_cells(*shape)
    inside = np.s_[..., layout.TOP : layout.TOP + shape[0], layout.LEFT : layout.LEFT + shape[1]]
    cells[inside] = np.random.default_rng(seed).integers(0, 256, (len(cells), *shape))
    cells[layout.VIEW][inside] = layout.WATCHED
    return cells, inside


def three(cells, first):
    return cells[first : first + 3].astype(int)


@given(SHAPES, SEEDS)
def test_runs_are_the_connected_components(shape, seed):
    mask = speckle(shape, seed)
    for of_zeros, pixels, joins in (False, mask > 0, np.ones((3, 3))), (True, mask == 0, None):
        runs, count = components(mask, of_zeros)
        painted = np.zeros(shape, int)
        for y, start, end, label in runs:
            painted[y, start:end] = label + 1
        labels, expected = ndimage.label(pixels, joins)
        assert count == expected
        np.testing.assert_array_equal(painted, labels)


@given(SHAPES, SEEDS)
def test_regions_are_opencvs_in_source_pixels(shape, seed):
    mask = speckle(shape, seed)
    _, _, stats, centres = cv2.connectedComponentsWithStats(mask)
    regions = find_regions(mask, (2 * shape[1], 2 * shape[0]))
    assert [region.area for region in regions] == sorted(4 * stats[1:, 4], reverse=True)[:MAX_REGIONS]
    expected = np.column_stack([2 * stats[:, :4], 2 * centres + 1])[1:]
    for box, _, centre in regions:
        assert abs(expected - [*box, *centre]).max(axis=1).min() < 0.051


@given(SHAPES, SEEDS, st.integers(-40, 40), st.integers(-25, 25))
def test_move_repeats_the_border(shape, seed, dx, dy):
    source = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
    (height, width), target = shape, np.zeros((shape[0] + 4, shape[1] + 4), np.uint8)
    alignment.move(source, (0, 0, width, height), target, (2, 1, width + 1, height + 1), (dx, dy))
    rows, columns = (np.arange(size + 1) + shift for size, shift in ((height, dy), (width, dx)))
    expected = source[np.ix_(rows.clip(0, height - 1), columns.clip(0, width - 1))]
    np.testing.assert_array_equal(target, np.pad(expected, ((1, 2), (2, 1))))


@given(SHAPES, SEEDS, st.integers(300, 3000), st.floats(0, 1))
def test_the_score_is_the_difference_in_quarters_of_the_limit(shape, seed, gain, sensitivity):
    cells, inside = random_cells(shape, seed)
    cells[layout.ABOVE : layout.BELOW + 3] //= 4
    floors = evidence.floors_for(sensitivity)
    evidence.score(cells, np.array([gain, 2, -3, 16], np.int32), floors)
    cells = cells[inside]
    zero, shift = np.array([[16, 128, 128], [0, 2, -3]])[..., None, None]
    expected, seen = three(cells, layout.EXPECTED), three(cells, layout.SEEN)
    lit = (three(cells, layout.BACKGROUND) - zero) * gain / 1024 + zero + shift
    np.testing.assert_allclose(expected, lit.clip(0, 255), atol=0.51)
    limits = np.where(seen > expected, three(cells, layout.ABOVE), three(cells, layout.BELOW))
    limits[0] += floors[0] + ((expected[0] - 16).clip(0) * floors[1] >> 16)
    limits[1:] += floors[2]
    luma, *chroma = np.minimum(4 * abs(seen - expected) // limits, evidence.TOP_SCORE)
    low, high = np.sort([luma, np.maximum(*chroma)], axis=0)
    np.testing.assert_array_equal(cells[layout.LIMIT], limits[0])
    np.testing.assert_array_equal(cells[layout.SCORE], np.minimum(high + low // 2, evidence.TOP_SCORE))


@given(SHAPES, SEEDS)
def test_change_is_the_smoothed_score(shape, seed):
    cells, _ = random_cells(shape, seed)
    cells[layout.SCORE] //= 28
    tiles = np.zeros((cells[0].size // 32, 2), np.int32)
    listed, changed = evidence.smooth(cells, tiles)
    smoothed = ndimage.correlate(cells[layout.SCORE].astype(int), BINOMIAL, mode="constant")
    np.testing.assert_array_equal(cells[layout.CHANGE], smoothed * (smoothed >= evidence.WEAK))
    rows, columns = cells[layout.CHANGE].nonzero()
    assert changed == len(rows)
    starts = (columns - layout.LEFT) // 32 * 32 + layout.LEFT
    assert set(map(tuple, tiles[:listed])) == set(zip(rows, starts, strict=True))


@given(SHAPES, SEEDS, st.integers(0, 63))
def test_learning_leaves_objects_alone(shape, seed, phase):
    cells, inside = random_cells(shape, seed)
    cells[[layout.TRUST, layout.SHADOW, layout.CHANGE, layout.BLINKS]] = 0
    cells[layout.KEPT] = cells[layout.KEPT] > 245
    cells[: layout.BELOW + 3] = cells[: layout.BELOW + 3] // 2 + 2
    before = cells.copy()[inside]
    nearby = np.zeros((surroundings.NEARBY_PLANES, *cells.shape[1:]), np.uint8)
    learning.learn_cells(cells, nearby, np.zeros((2, *cells.shape[1:]), np.int16), 10, phase)
    free = ~ndimage.binary_dilation(before[layout.KEPT], np.ones((3, 3)))
    stray = three(before, layout.SEEN) - three(before, layout.EXPECTED)
    step = np.sign(stray) * ((np.minimum(abs(stray), 32) + phase // 4) // 16)
    np.testing.assert_array_equal(three(cells[inside], 0), three(before, layout.BACKGROUND) + step * free)
    for plane, sign in (layout.ABOVE, 1), (layout.BELOW, -1):
        bound = three(before, plane)
        growth = np.minimum(((sign * stray - bound).clip(0) + phase // 16) // 4, learning.CREEP)
        np.testing.assert_array_equal(
            three(cells[inside], plane), bound + (growth - (bound + phase) // 64) * free
        )


@given(SHAPES, SEEDS)
def test_nearby_holds_the_extremes_of_each_neighbourhood(shape, seed):
    cells, _ = random_cells(shape, seed)
    groups = -(-cells.shape[1] // 4)
    nearby = np.zeros((surroundings.NEARBY_PLANES, groups, cells.shape[2]), np.uint8)
    surroundings.survey(cells, nearby, 5)
    expected = three(cells, layout.EXPECTED)
    for first, values, bound in (0, expected, layout.ABOVE), (3, 255 - expected, layout.BELOW):
        reached = np.minimum(values + three(cells, bound) // 2, 255) * (cells[layout.VIEW] > 0)
        grouped = np.maximum.reduceat(reached, np.arange(groups) * 4, axis=1)
        most = ndimage.maximum_filter(grouped, (1, 3, 11), mode="constant")
        found = nearby[first : first + 3] ^ np.uint8(255 if first else 0)
        np.testing.assert_array_equal(found[..., 16:-16], most[..., 16:-16])


@given(SHAPES, SEEDS)
def test_holes_that_differ_from_the_background_are_filled(shape, seed):
    cells, inside = random_cells(shape, seed)
    cells[layout.KEPT][inside], cells[layout.SCORE] = speckle(shape, seed) > 0, 3
    expected = ndimage.binary_fill_holes(cells[layout.KEPT])
    shapes.fill_holes(cells, *components(cells[layout.KEPT], True))
    np.testing.assert_array_equal(cells[layout.KEPT], expected)


def textured_model(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 1, (120, 160)), (0, 0), 4)
    luma, grey = np.uint8((90 + 20 * noise / noise.std()).clip(0)), np.full((60, 80), 128, np.uint8)
    picture = Planes(luma, grey, grey, Colorimetry())
    return Model(Settings(), picture, luma), picture


@settings(max_examples=25)
@given(SEEDS, st.integers(-15, 15), st.integers(-15, 15))
def test_the_shift_is_found_to_the_pixel(seed, dx, dy):
    model, picture = textured_model(seed)
    model.aligner.shift = 1, 1
    model.see(picture._replace(y=np.roll(picture.y, (dy, dx), (0, 1))))
    assert model.aligner.shift == (dx, dy)


@settings(max_examples=25)
@given(SEEDS, st.floats(0.4, 1.6))
def test_the_gain_is_found_beside_a_large_object(seed, gain):
    model, picture = textured_model(seed)
    luma = np.uint8((16.5 + gain * (picture.y - 16.0)).clip(0, 255))
    luma[:, :70] = 60
    model.see(picture._replace(y=luma))
    measure_exposure(model.cells, model.grid, model.exposure)
    assert model.exposure[layout.GAIN] / 1024 == pytest.approx(gain, rel=0.03)


def test_kernels_work_on_bytes_in_vector_registers():
    fresh = numba.njit(evidence.smooth.py_func)
    fresh(layout.new_cells(4, 64), np.zeros((20, 2), np.int32))
    saturating_add = "uqadd" if platform.machine() in ("arm64", "aarch64") else "paddusb"
    assert saturating_add in fresh.inspect_asm(fresh.signatures[0])
