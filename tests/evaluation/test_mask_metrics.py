import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sbistream.evaluation.mask_metrics import LABELS, Confusion
from sbistream.evaluation.pictures import CURVE_POINTS, f_curve


@given(
    arrays(np.uint8, (5, 7), elements=st.sampled_from([0, 255])),
    arrays(np.uint8, (5, 7), elements=st.sampled_from(LABELS)),
)
def test_shadow_is_background_and_two_labels_are_not_scored(mask, labels):
    pairs = list(zip(mask.ravel().tolist(), labels.ravel().tolist(), strict=True))
    assert Confusion.of(mask, labels)._asdict() == {
        "tp": pairs.count((255, 255)),
        "fp": pairs.count((255, 0)) + pairs.count((255, 50)),
        "fn": pairs.count((0, 255)),
        "tn": pairs.count((0, 0)) + pairs.count((0, 50)),
    }


def test_the_seven_metrics():
    scores = Confusion.total([Confusion(10, 10, 0, 40), Confusion(20, 0, 20, 100)]).scores()
    expected = {"recall": 0.6, "specificity": 14 / 15, "fpr": 1 / 15, "fnr": 0.4, "pwc": 15}
    assert scores == pytest.approx({**expected, "precision": 0.75, "f_measure": 2 / 3})


def test_a_ratio_of_nothing_is_undefined_but_missing_everything_scores_zero():
    assert Confusion(tn=9).f_measure is None
    scores = Confusion(fn=3, tn=9).scores()
    assert (scores["f_measure"], scores["precision"]) == (0, None)


def test_a_long_curve_pools_its_frames():
    frames = {number: Confusion(tp=number % 2, fn=1 - number % 2) for number in range(2 * CURVE_POINTS)}
    assert f_curve(frames) == [(number, 2 / 3) for number in range(0, 2 * CURVE_POINTS, 2)]
