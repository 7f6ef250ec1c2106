import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream.frame import Frame
from sbistream.initializers import windowed
from sbistream.initializers.base import Estimate
from sbistream.strict import Strict

FRAME_BYTES = 40 * 40 * 3


class Numbers(windowed.Windowed):
    """Says which frames it was given: each carries its number in its first pixel."""

    def estimate(self, frames):
        assert frames.flags.carray and frames.shape[1:] == (40, 40, 3)
        return Estimate(frames[0], {"numbers": (frames[:, 0, 0, :2] @ [256, 1]).tolist()})


def feed(window, numbers, fps=25, start=0):
    for number in numbers:
        image = np.zeros((40, 40, 3), np.uint8)
        image[0, 0, :2] = divmod(number, 256)
        window.add(Frame.of(image, number, start + number / fps))
    return window


def held(window):
    return window.snapshot()().diagnostics


@given(st.integers(1, 400), st.integers(1, 300))
def test_all_the_input_is_thinned_evenly_and_no_more_than_needed(count, room):
    report = held(feed(Numbers(Strict(), math.inf, room * FRAME_BYTES), range(count)))
    stride, capacity = report["stride"], max(int(room / 2.5), 2)
    assert report["numbers"] == list(range(0, count, stride))
    assert report["frames"] == len(report["numbers"]) <= capacity
    assert stride == 1 or len(range(0, count, stride // 2)) > capacity


def test_the_stack_grows_past_its_first_reservation(monkeypatch):
    monkeypatch.setattr(windowed, "FIRST_STACK_BYTES", 3 * FRAME_BYTES)
    assert held(feed(Numbers(Strict(), math.inf, 10**15), range(50)))["numbers"] == list(range(50))


def test_a_rolling_window_holds_its_last_seconds():
    report = held(feed(Numbers(Strict(), 2.01, 10**9), range(300)))
    assert (report["numbers"], report["stride"]) == (list(range(249, 300)), 1)


@given(st.integers(1, 600), st.integers(1, 200))
def test_a_thinned_rolling_window_is_even_and_still_spans_its_seconds(count, room):
    report = held(feed(Numbers(Strict(), 4.01, room * FRAME_BYTES), range(count)))
    numbers, stride = report["numbers"], report["stride"]
    assert len(numbers) <= max(room / 3, 1)
    assert numbers[-1] >= count - stride and numbers[0] < max(count - 101, 0) + 2 * stride
    assert set(np.diff(numbers)) <= {stride}


def test_the_stride_comes_down_when_the_camera_slows():
    window = feed(Numbers(Strict(), 4, 100 * FRAME_BYTES), range(300))
    assert held(window)["stride"] == 4
    assert held(feed(window, range(300, 340), fps=2, start=-138))["numbers"] == list(range(331, 340))


def test_an_outage_leaves_nothing_stale():
    window = feed(Numbers(Strict(), 4, 30 * FRAME_BYTES), range(300))
    assert held(feed(window, [9000]))["numbers"] == [9000]


@pytest.mark.parametrize("seconds", [math.inf, 2])
def test_snapshots_and_copies_outlast_thinning(seconds):
    window = feed(Numbers(Strict(), seconds, 60 * FRAME_BYTES), range(10))
    work, twin = window.snapshot(), copy.deepcopy(window)
    feed(window, range(10, 200))
    assert work().diagnostics == {"numbers": list(range(10)), "frames": 10, "stride": 1}
    assert held(feed(twin, range(10, 200))) == held(window)
