"""Means and ranks over a table of scores."""

import math
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean, median
from typing import Any

from sbistream.evaluation.metrics import METRICS, Metric, Scores
from sbistream.evaluation.trials import Row, Task

ALL, OFFICIAL = "all sequences", "official truths"


class Comparison:
    """Methods side by side. One that lacks a sequence has no mean or rank: it would be on other footage."""

    def __init__(self, task: Task, rows: list[Row]) -> None:
        self.task = task
        self.metrics = METRICS[task]
        self.rows = [row for row in rows if row.task == task]
        self.sequences = list(dict.fromkeys(row.sequence for row in self.rows))
        self.derived = {row.sequence for row in self.rows if row.derived}
        self._scores = {(row.sequence, row.method): row.scores for row in self.rows}
        methods = list(dict.fromkeys(row.method for row in self.rows))
        self.methods = [m for m in methods if all((s, m) in self._scores for s in self.sequences)]
        self.incomplete = [method for method in methods if method not in self.methods]

    def scopes(self) -> dict[str, list[str]]:
        """The sets of sequences that each get a mean."""
        scopes = {ALL: self.sequences}
        official = [sequence for sequence in self.sequences if sequence not in self.derived]
        if official and self.derived:
            scopes[OFFICIAL] = official
        if len(categories := _by_category(self.sequences)) > 1:
            scopes |= {f"category {name or '.'}": members for name, members in categories.items()}
        return scopes

    def means(self, sequences: list[str]) -> dict[str, Scores]:
        """By method. As in CDnet, each category weighs the same, however many sequences it has."""
        categories = _by_category(sequences).values()
        return {
            method: self._combined(
                fmean, [self._combined(fmean, [self._scores[s, method] for s in each]) for each in categories]
            )
            for method in self.methods
        }

    def method_ranks(self) -> dict[str, float]:
        """Each method's rank, averaged over metrics and sequences, best first."""
        ranks = [
            average_ranks({method: self._scores[sequence, method] for method in self.methods}, self.metrics)
            for sequence in self.sequences
        ]
        return _best_first({method: fmean(rank[method] for rank in ranks) for method in self.methods})

    def sequence_ranks(self) -> dict[str, Scores]:
        """The paper's Table III: each metric's median over the methods, and the `rank` by those."""
        medians = {
            sequence: self._combined(median, [self._scores[sequence, method] for method in self.methods])
            for sequence in self.sequences
            if self.methods
        }
        ranks = _best_first(average_ranks(medians, self.metrics))
        return {sequence: {"rank": rank, **medians[sequence]} for sequence, rank in ranks.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            "rows": [
                {"sequence": row.sequence, "method": row.method, **row.scores, **row.details()}
                for row in self.rows
            ],
            "means": {scope: self.means(sequences) for scope, sequences in self.scopes().items()},
            "method_ranks": self.method_ranks(),
            "sequence_ranks": self.sequence_ranks(),
        }

    def _combined(self, statistic: Callable[[list[float]], float], many: list[Scores]) -> Scores:
        """Undefined values are left out."""
        defined = {m.key: [v for scores in many if (v := scores[m.key]) is not None] for m in self.metrics}
        return {key: statistic(values) if values else None for key, values in defined.items()}


def average_ranks(entries: Mapping[str, Scores], metrics: Iterable[Metric]) -> dict[str, float]:
    """Each entry's mean rank over `metrics`. The best is 1, equals share their places, undefined is last."""
    ranks: dict[str, list[float]] = {name: [] for name in entries}
    for metric in metrics:
        sign = -1 if metric.higher_is_better else 1
        costs = [math.inf if (v := scores[metric.key]) is None else sign * v for scores in entries.values()]
        for name, cost in zip(entries, costs, strict=True):
            ranks[name].append(sum(other < cost for other in costs) + (costs.count(cost) + 1) / 2)
    return {name: fmean(places) for name, places in ranks.items()}


def _best_first(ranks: dict[str, float]) -> dict[str, float]:
    return dict(sorted(ranks.items(), key=lambda entry: entry[1]))


def _by_category(sequences: list[str]) -> dict[str, list[str]]:
    categories: dict[str, list[str]] = {}
    for sequence in sequences:
        categories.setdefault(sequence.rpartition("/")[0], []).append(sequence)
    return categories
