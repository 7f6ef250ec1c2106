"""The labelled sequences, as they are or altered, and the scores of masks on them."""

import numpy as np

from sbistream.evaluation.mask_metrics import OUTSIDE, SHADOW, Confusion
from sbistream.evaluation.truth import MaskTruth
from sbistream.frame import Frame
from sbistream.pipeline import Masked
from sbistream.replay import replay
from sbistream.settings import Settings
from sbistream.sources.recording import open_recording
from tests.segmenters import alterations

CDNET = ["highway", "office", "traffic", "canoe"]
SBI = ["CaVignal", "Foliage", "HallAndMonitor", "HighwayI", "HighwayII", "PeopleAndFoliage", "Snellen"]
ALTERED = ["swaying", "shaking", "far", "sunlit", "night", "rainy", "grey", "large"]
"""The alterations that are applied to `highway`."""


def read(folder):
    """A list of (frame, labels). A frame that is not scored has None."""
    truth = MaskTruth.at(folder)
    return [
        (frame, truth.labels(frame.number, frame.size) if frame.number in truth.paths else None)
        for frame in open_recording(folder)
    ]


def altered(clip, name):
    """Every fifth frame of `clip`, after one of the `alterations`."""
    result = []
    for frame, labels in clip[::5]:
        given = np.full(frame.size[::-1], OUTSIDE, np.uint8) if labels is None else labels
        picture, changed = getattr(alterations, name)(frame.bgr(), given, frame.time)
        result.append((Frame.of(picture, frame.number, frame.time), None if labels is None else changed))
    return result


def replayed(clip, **settings):
    outputs = replay((frame for frame, _ in clip), Settings.parse(settings))
    return [output.mask for output in outputs if isinstance(output, Masked)]


def _scored(clip, masks):
    return [(mask, labels) for mask, (_, labels) in zip(masks, clip, strict=True) if labels is not None]


def f_measure(clip, masks):
    return Confusion.total(Confusion.of(*pair) for pair in _scored(clip, masks)).f_measure


def shadow_counts(clip, masks):
    """How many pixels labelled as shadow are in the masks, and how many there are."""
    shadows = np.concatenate([mask[labels == SHADOW] for mask, labels in _scored(clip, masks)])
    return np.array([np.count_nonzero(shadows), len(shadows)])
