import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream.events.zones import ZoneWatch
from sbistream.settings import Zone
from sbistream.sources.feed import RateLimit

LEFT_HALF = Zone(polygon=[(0, 0), (0.5, 0), (0.5, 1), (0, 1)], min_area=0.01, min_duration=1, off_delay=2)


def events(spans, fps=10, x=10, side=20):
    """When a zone reports, for a square that is there during `spans`."""
    watch, reported = ZoneWatch("left", LEFT_HALF, (100, 100)), []
    for time in np.arange(12 * fps) / fps:
        mask = np.zeros((100, 100), np.uint8)
        mask[10 : 10 + side, x : x + side] = 255 * any(start <= time <= end for start, end in spans)
        reported += [(event.type, round(time, 3), event.details) for event in watch.update(mask, time)]
    return reported


@pytest.mark.parametrize("fps", [5, 25])
def test_motion_starts_after_its_least_duration_and_ends_after_the_delay(fps):
    assert events([(1, 3), (4, 6)], fps) == [
        ("motion_start", 2, {"zone": "left"}),
        ("motion_end", 8, {"zone": "left", "duration": 5}),
    ]


def test_brief_small_or_elsewhere_is_no_motion():
    assert (
        events([(1, 1.7), (2.2, 2.9), (3.4, 4.1)]) == events([(1, 9)], side=9) == events([(1, 9)], x=60) == []
    )


@given(fps=st.floats(0.5, 25), seed=st.integers(0, 99))
def test_the_rate_limit_keeps_its_rate_through_jitter(fps, seed):
    times = np.arange(3000) / 25 + np.random.default_rng(seed).uniform(0, 0.03, 3000)
    assert sum(map(RateLimit(fps).admits, times)) == pytest.approx(120 * fps, rel=0.02, abs=1)
