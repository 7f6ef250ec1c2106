import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sbistream import InputError, certify, initializers
from sbistream.frame import Frame
from sbistream.initializers.nrpca.planning import Scene, plan
from tests.nrpca.clips import covering, scene
from tests.support import cli, cli_json

USUAL = {
    "resolution": (40, 30),
    "object": (4, 4),
    "speed": (25, 0),
    "passes": 2,
    "objects": 1,
    "fps": 25,
    "shift": 5000,
    "max_width": 960,
}


def planned(**changes):
    return plan(Scene.parse(USUAL | changes))


def one_pass(frames):
    """The scene of `USUAL`, from black to white."""
    empty = scene(30, 40)
    empty[-1, :2] = 0, 255
    clip = np.repeat(empty[None], frames, axis=0)
    for k in range(37):
        clip[k, 10:14, k : k + 4] = covering(empty[10:14, k : k + 4])
    return clip


def test_the_window_is_the_shortest_that_is_certified():
    frames = planned()["window"]["frames"]
    assert certify(one_pass(frames)).certified
    assert not certify(one_pass(frames - 1)).certified


def test_the_memory_is_enough_to_hold_the_window_whole():
    answer = planned(resolution=(160, 120))
    window = answer["window"]
    nrpca = initializers.create("nrpca", {}, window["seconds"], window["max_window_mb"] * 10**6)
    for number in range(window["frames"] + 50):
        nrpca.add(Frame.of(np.zeros((120, 160), np.uint8), number, number / 25))
    diagnostics = nrpca.snapshot()().diagnostics
    assert diagnostics["stride"] == 1 and diagnostics["frames"] >= window["frames"]
    assert window["certify_mb"] == math.ceil(window["frames"] * 160 * 120 / 1e6)


@given(st.integers(5, 200), st.floats(0.5, 30), st.integers(1, 3))
def test_windows_match_a_count_of_covered_frames(speed, passes, objects):
    answer = planned(resolution=(400, 300), speed=(speed, 0), passes=passes, objects=objects)
    period, burst = math.floor(objects * 60 * 25 / passes), objects * math.ceil(4 * 25 / speed)
    assert answer["certifiable"] == (burst / period < answer["limit"])
    assume(answer["certifiable"])
    lengths = np.arange(1, answer["any_window_from"]["frames"] + 3 * period)
    passing = np.cumsum((lengths - 1) % period < burst) < answer["limit"] * lengths
    assert answer["window"]["frames"] == lengths[passing][0]
    assert answer["any_window_from"]["frames"] == lengths[~passing][-1] + 1


def test_a_window_longer_than_the_daemon_holds_has_no_setting():
    assert planned(speed=(0.1, 0), passes=0.01)["window"]["max_window_mb"] is None


def test_the_quicker_way_out_of_a_pixel_counts():
    assert planned(object=(4, 2), speed=(10, -25))["crossing_frames"] == 2


def test_a_wide_picture_is_planned_at_its_reduced_size():
    answer = planned(resolution=(1920, 1080), object=(40, 100), speed=(400, 0))
    assert (answer["width"], answer["height"], answer["frame_share"]) == (960, 540, 21 * 51 / (960 * 540))


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"objects": 2}, "wider view"),
        ({"passes": 7}, "under 6.3 passes"),
        ({"speed": (0, 0)}, "stands still"),
        ({"object": (11, 2), "speed": (200, 0)}, "larger shift"),
    ],
)
def test_no_window_will_do(changes, words):
    answer = planned(**changes)
    assert not answer["certifiable"] and answer["window"] is None
    assert words in " ".join(answer["reasons"])


@pytest.mark.parametrize(
    "changes", [{"object": (41, 4)}, {"fps": 0}, {"passes": math.nan}, {"resolution": (0, 9)}]
)
def test_a_scene_that_cannot_be(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        planned(**changes)


def test_the_command():
    given = "plan", "--resolution", "40X30", "--object", "4x4", "--passes", 2, "--speed"
    assert cli_json(*given, 25) == planned()
    assert cli(*given, "25,0").stdout.startswith("A window of 239 frames (9.6 s)")
    assert "--speed takes" in cli(*given, "fast", status=2).stderr
