import json
import re
import tracemalloc

import cv2
import numpy as np
import pytest

from sbistream import InputError, certify
from sbistream.initializers.nrpca.certificate import Certificate
from sbistream.initializers.nrpca.options import NrpcaOptions
from sbistream.initializers.nrpca.problem import Fit, Problem
from sbistream.initializers.nrpca.solvers import Solution
from sbistream.initializers.nrpca.stationarity import stationarity
from sbistream.initializers.nrpca.window import Window
from tests.nrpca.clips import covering, like_the_papers, scene
from tests.support import cli, cli_json


def number_after(words, report):
    return float(re.search(words + r" ([0-9,.]*[0-9])", " ".join(report["reasons"]))[1].replace(",", ""))


def with_a_pixel_covered(frames, covered):
    clip = np.repeat(scene(30, 40)[None], frames, axis=0)
    clip[:covered, 7, 11] = covering(clip[0, 7, 11])
    return clip


def test_what_the_reasons_propose_would_work():
    clip = with_a_pixel_covered(500, 10)
    report = certify(clip).report
    assert not report["certified"]
    window, threshold = int(number_after("A window of", report)), number_after("at least", report)
    assert certify(with_a_pixel_covered(window, 10)).certified
    assert not certify(with_a_pixel_covered(window - 1, 10)).certified
    assert certify(clip, shift=number_after("shift of about", report)).certified
    assert certify(clip, threshold=threshold).certified
    assert not certify(clip, threshold=threshold - 1).certified


def test_a_stalled_fit_with_a_split_background_gets_those_reasons():
    same = np.kron(np.eye(2, dtype=bool), np.ones((3, 3), bool))
    window = Window.of(np.where(same, 100, np.where(np.arange(6) < 3, 140, 60)).astype(np.uint8)[:, None])
    problem, fit = Problem.whole(window.levels, 5000.0), Fit(np.full(6, 5100.0), np.ones(6))
    report = Certificate.of(window, problem, Solution(fit, stationarity(problem, fit)), NrpcaOptions()).report
    assert not any(report[key] for key in ("certified", "connected", "stationary", "theorem_1"))
    assert report["proposition_4"] and report["proposition_5"] and report["proposition_6"]
    assert "falls into 2 parts" in report["reasons"][0] and "stationary" in report["reasons"][-1]


def test_the_report_is_small_plain_json():
    clip = np.random.default_rng(0).integers(0, 256, (400, 9, 9), np.uint8)
    clip[::2] = 100
    report = certify(clip, restarts=2).report
    text = json.dumps(report, allow_nan=False)
    assert len(text) < 3000 and repr(json.loads(text)) == repr(report)
    assert (report["shift"], report["threshold"]) == (5000, 20)


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 3, 5), (7, 1, 1), (2, 3, 5), (9, 5, 3, 3), (4, 33, 65, 4)])
@pytest.mark.parametrize("options", [{}, {"solver": "sgd"}, {"square": "rescale"}, {"shift": 1}])
@pytest.mark.parametrize("top", [1, 256])
def test_tiny_odd_and_constant_input(shape, options, top):
    found = certify(np.random.default_rng(0).integers(0, top, shape, np.uint8), **options)
    report = json.loads(json.dumps(found.report, allow_nan=False))
    assert found.map.shape == (*shape[1:3], 3) and found.region.shape == shape[1:3]
    assert report["certified"] == (not report["reasons"])
    assert report["certified"] or top > 1


def test_every_form_of_the_same_frames_gives_the_same_answer():
    clip = like_the_papers(noise=2)
    expected = certify(clip).report
    assert certify(iter(clip)).report == expected
    assert certify(np.repeat(clip[..., None], 3, axis=3)).report == expected
    assert certify(np.asfortranarray(clip)).report == expected


def test_a_thinned_window_says_so():
    clip = with_a_pixel_covered(403, 40)
    report = certify(clip, max_window_mb=0.13).report
    assert (report["frames"], report["stride"]) == (101, 4)
    assert "about the frames kept" in report["scope"]
    assert report["blame"]["worst_pixel"]["frames"] == 10
    assert "kept" not in certify(clip).report["scope"]


def test_rescaling_makes_pixels_equal_frames():
    found = certify(np.repeat(scene(60, 80)[None], 300, axis=0), square="rescale")
    assert (found.report["width"], found.report["height"], found.report["repeated_side"]) == (20, 15, 300)
    assert found.region.shape == (60, 80)


def test_a_reduced_clip_is_reported_in_the_sources_pixels():
    clip = with_a_pixel_covered(100, 9).repeat(3, axis=1).repeat(3, axis=2)
    found = certify(clip, max_width=40)
    assert found.report["width"] == 40 and found.report["blame"]["worst_pixel"]["x"] == 34
    assert np.array_equal(found.region == 0, clip[0] != clip[-1])
    assert certify(clip, max_width=40, region=found.region).certified


def test_the_window_is_never_copied():
    clip = like_the_papers(1000, 100, 200)
    clip[::3, :20] = 0
    certify(clip[:100])
    tracemalloc.start()
    found = certify(clip)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.report["region"]["share"] > 0.5
    assert peak < 0.4 * clip.nbytes


@pytest.mark.parametrize(
    "frames, options, message",
    [
        ([], {}, "no frames"),
        (np.zeros((0, 4, 4), np.uint8), {}, "no frames"),
        (np.zeros((3, 4, 4)), {}, "float64"),
        ([np.zeros((4, 4), np.uint8), np.zeros((4, 5), np.uint8)], {}, "frame 1 is 5x4"),
        (np.zeros((3, 4, 4), np.uint8), {"shift": 0}, "shift"),
        (np.zeros((3, 4, 4), np.uint8), {"treshold": 5}, "valid keys: shift, threshold"),
        (np.zeros((3, 4, 4), np.uint8), {"restarts": -1}, "restarts"),
        (np.zeros((3, 4, 4), np.uint8), {"region": np.ones((5, 4))}, "region is 4x5"),
        (np.zeros((3, 4, 4), np.uint8), {"region": np.zeros((4, 4))}, "no pixels"),
    ],
)
def test_bad_input(frames, options, message):
    with pytest.raises(InputError, match=message):
        certify(frames, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clip")
    clip = with_a_pixel_covered(100, 9)
    clip[60, :3] = covering(clip[60, :3])
    for number, frame in enumerate(clip, 1000):
        cv2.imwrite(str(folder / f"in{number}.png"), frame)
    return folder


def test_the_command_writes_a_region_that_it_then_certifies(folder, tmp_path):
    picture, region = tmp_path / "map.png", tmp_path / "region.png"
    text = cli("certify", folder, "--map", picture, "--save-region", region, "--restarts", 2).stdout
    words = " ".join(text.split())
    assert words.startswith("Not certified.") and "x=11 y=7" in words and "frame 1060" in words
    assert "2 of 2 reach this minimum" in words
    assert cv2.imread(str(picture)).shape == (30, 40, 3)
    report = cli_json(
        "certify", folder, "--region", region, "--set", "initializer.shift=6000", "--threshold", 21
    )
    assert report["certified"] and (report["shift"], report["threshold"]) == (6000, 21)


def test_the_command_ignores_a_configs_other_initializer(folder, tmp_path):
    (tmp_path / "config.yaml").write_text("defaults: {initializer: som}\n")
    report = cli_json("certify", folder, "--config", tmp_path / "config.yaml", "--frames", "10:60")
    assert report["certified"] and report["frames"] == 50


def test_the_command_will_not_write_over_its_input(folder):
    before = (folder / "in1000.png").read_bytes()
    cli("certify", folder, "--map", folder / "in1000.png", status=2)
    assert (folder / "in1000.png").read_bytes() == before
