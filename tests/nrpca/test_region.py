from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream import certify
from sbistream.initializers.nrpca.window import luminance
from sbistream.sources.recording import open_recording
from tests.nrpca.clips import covering, like_the_papers, scene
from tests.nrpca.strategies import generators, planted
from tests.support import data


@cache
def sequence(name):
    return np.stack([luminance(frame.bgr()) for frame in open_recording(data(f"sbi/{name}"))])


def cut_out(clip, region):
    """The region's pixels as a clip of their own."""
    return clip[:, None, region > 0]


def test_hall_and_monitor_has_a_region_beyond_what_never_moves():
    clip = sequence("HallAndMonitor")
    whole = certify(clip)
    region = whole.report["region"]
    assert not whole.certified
    assert region["share"] == (whole.region > 0).mean() > region["still_share"] + 0.04 > 0.7
    assert region["foreground_share"] > 0.005
    alone = certify(cut_out(clip, whole.region)).report
    assert alone["certified"] and alone["pixel_share"] > 0
    assert alone["margin"] == pytest.approx(region["margin"])
    assert certify(clip, region=whole.region).certified


@pytest.mark.parametrize("name", ["Snellen", "CaVignal"])
def test_busy_sequences_are_refused_with_their_reasons(name):
    report = certify(sequence(name)).report
    assert (report["certified"], report["identifiable"], report["stationary"]) == (False, False, True)
    assert report["margin"] < 0.01
    assert "covered too long" in report["reasons"][0] and "too crowded" in report["reasons"][1]
    if name == "Snellen":
        assert report["blame"]["pixels"] == 144 * 144 and report["region"]["share"] == 0
    else:
        assert report["blame"]["worst_pixel"]["x"] < 50  # where the man stands
        assert report["region"]["share"] > report["region"]["still_share"] > 0.3


@given(
    generators, st.sampled_from([3, 70, 200]), st.sampled_from([2, 50, 400]), st.sampled_from([300.0, 5000.0])
)
def test_any_region_is_certified_alone(random, frames, pixels, shift):
    problem, _, _ = planted(random, frames, pixels, shift, random.choice([0.003, 0.02, 0.2]))
    clip = problem.levels[:, None]
    found = certify(clip, shift=shift)
    assert found.report["region"]["pixels"] == np.count_nonzero(found.region)
    if found.region.any():
        assert certify(cut_out(clip, found.region), shift=shift).certified


def test_one_flickering_pixel_costs_only_itself():
    clip = like_the_papers(noise=2)
    clip[::3, 5, 8] = covering(scene(40, 50))[5, 8]
    found = certify(clip)
    assert np.argwhere(found.region == 0).tolist() == [[5, 8]]
    blue, green, red = found.map[5, 8].astype(int)
    assert red > green + 100 and green == blue


def test_a_crowded_frame_keeps_as_many_of_its_pixels_as_fit():
    clip = np.repeat(scene(40, 50)[None], 100, axis=0)
    clip[50, :4] = covering(clip[0, :4])
    region = certify(clip).report["region"]
    kept = region["pixels"] - 1800
    assert kept / region["pixels"] < region["limit"] <= (kept + 1) / (region["pixels"] + 1)
    assert region["foreground_share"] == kept / 200


def test_an_object_that_drags_the_illumination_does_not_hide_the_still_part():
    clip = np.repeat(scene(40, 50)[None] // 2, 100, axis=0)
    clip[30:60, :28] += 70
    found = certify(clip)
    assert found.report["region"]["share"] >= 0.3
    clip[30:60, :28] += np.random.default_rng(0).integers(0, 60, (30, 28, 50), np.uint8)
    assert certify(clip).region[28:].all()


def test_a_few_white_pixels_are_left_out_to_lower_kappa():
    clip = np.full((600, 30, 40), 20, np.uint8)
    clip[:, 0, 0] = 255
    for k in range(0, 600, 12):
        clip[k : k + 12, 1 + k // 240, k // 12 % 20] = 120
    found = certify(clip)
    assert not found.certified
    assert np.argwhere(found.region == 0).tolist() == [[0, 0]]
