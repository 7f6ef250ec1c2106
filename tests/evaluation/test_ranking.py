import pytest
from hypothesis import given
from hypothesis import strategies as st

from sbistream.evaluation.metrics import BACKGROUND_METRICS, MASK_METRICS
from sbistream.evaluation.paper import paper_scores
from sbistream.evaluation.ranking import ALL, OFFICIAL, Comparison, average_ranks
from sbistream.evaluation.trials import ORACLE, Row

PAPER_SIZES = {
    "HallAndMonitor": (352, 240),
    "HighwayI": (320, 240),
    "HighwayII": (320, 240),
    "CaVignal": (200, 136),
    "Foliage": (200, 144),
    "people_and_foliage": (320, 240),
    "sbi/Snellen": (144, 144),
}
PAPER_METHODS = ["median", ORACLE, "ws2006", "rsl2011", "photomontage"]


def row(sequence, method, error, derived=False):
    scores = {metric.key: -error if metric.higher_is_better else error for metric in BACKGROUND_METRICS}
    return Row("backgrounds", sequence, method, scores, derived)


def test_the_papers_table_ii_gives_its_conclusions():
    rows = [
        Row("backgrounds", name.removeprefix("sbi/"), method, {**scores, "cqm": scores["cqm_saturated"]})
        for name, size in PAPER_SIZES.items()
        for method in PAPER_METHODS
        if (scores := paper_scores(name, size, method))
    ]
    comparison = Comparison("backgrounds", rows)
    ages = [comparison.means(comparison.sequences)[method]["age"] for method in PAPER_METHODS[1:]]
    assert ages == pytest.approx([6.32, 6.50, 2.79, 7.42], abs=0.005)
    ranks = comparison.sequence_ranks()
    assert list(ranks)[2:] == ["Foliage", "HallAndMonitor", "CaVignal", "people_and_foliage", "Snellen"]
    assert (ranks["Snellen"]["age"], ranks["Snellen"]["ceps"]) == (23.001, 5055)


def test_a_namesake_of_another_size_is_not_the_papers_sequence():
    assert paper_scores("CaVignal", (100, 68), "median") is None


@given(st.lists(st.none() | st.integers(0, 3), min_size=1, max_size=8))
def test_ranks_share_out_the_places_and_put_undefined_last(values):
    entries = {str(place): {"f_measure": value} for place, value in enumerate(values)}
    ranks = list(average_ranks(entries, MASK_METRICS[-1:]).values())
    assert sum(ranks) == sum(range(1, len(values) + 1))
    worth = [-1 if value is None else value for value in values]
    pairs = list(zip(worth, ranks, strict=True))
    assert all((a > b) == (first < second) for a, first in pairs for b, second in pairs)


def test_a_method_that_lacks_a_sequence_gets_no_mean_or_rank():
    rows = [row("easy", "a", 2), row("hard", "a", 8), row("easy", "b", 1), row("hard", "b", 4)]
    comparison = Comparison("backgrounds", [*rows, row("easy", "picky", 0)])
    assert list(comparison.method_ranks().items()) == [("b", 1), ("a", 2)]
    assert list(comparison.as_json()["means"][ALL]) == ["a", "b"]
    assert comparison.incomplete == ["picky"]


def test_official_truths_get_a_mean_of_their_own():
    means = Comparison("backgrounds", [row("x", "a", 1), row("y", "a", 5, derived=True)]).as_json()["means"]
    assert (means[ALL]["a"]["age"], means[OFFICIAL]["a"]["age"]) == (3, 1)


def test_each_category_weighs_the_same():
    rows = [row("big/x", "a", 1), row("big/y", "a", 3), row("small/z", "a", 10)]
    means = Comparison("backgrounds", rows).as_json()["means"]
    assert {scope: mean["a"]["age"] for scope, mean in means.items()} == {
        ALL: 6,
        "category big": 2,
        "category small": 10,
    }
