"""Scores on real footage, against the best figures that `python -m benchmarks.masks` has printed."""

import json
from pathlib import Path
from statistics import mean

import pytest

from tests.segmenters import clips
from tests.support import data

BASELINES = json.loads(Path(__file__).with_name("baselines.json").read_text())
SLACK = 0.01
SUBSENSE = {"highway": 0.944, "office": 0.962, "traffic": 0.795, "canoe": 0.742}


def scores(name):
    """F-measure at 25 and at 5 frames a second, and the counts of shadow pixels."""
    clip = clips.read(data(f"cdnet/{name}"))
    masks = clips.replayed(clip)
    slow = clips.f_measure(clip[::5], clips.replayed(clip[::5]))
    return clips.f_measure(clip, masks), slow, clips.shadow_counts(clip, masks)


def test_cdnet():
    fast, slow, shadows = zip(*map(scores, clips.CDNET), strict=True)
    assert mean(fast) >= 0.92
    for name, score, thinned in zip(clips.CDNET, fast, slow, strict=True):
        assert score >= max(BASELINES["cdnet"][name] - SLACK, SUBSENSE[name] - 0.01), name
        assert thinned == pytest.approx(score, abs=0.03), name
    masked, labelled = sum(shadows)
    assert masked / labelled < 0.2


def test_scenes_that_are_never_empty():
    found = {}
    for name in clips.SBI:
        clip = clips.read(data(f"sbi/{name}"))
        found[name] = clips.f_measure(clip, clips.replayed(clip))
        assert found[name] >= BASELINES["sbi"][name] - 2 * SLACK, name
    assert mean(found.values()) >= 0.85


def test_altered_footage():
    highway = clips.read(data("cdnet/highway"))
    for name, baseline in BASELINES["altered"].items():
        clip = clips.altered(highway, name)
        assert clips.f_measure(clip, clips.replayed(clip)) >= baseline - 2 * SLACK, name
