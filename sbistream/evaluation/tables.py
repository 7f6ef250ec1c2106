"""A comparison as tables, which the terminal and the report both show."""

from collections.abc import Iterable
from typing import NamedTuple

from sbistream.evaluation.metrics import SATURATED_CQM, Metric, Scores, thinning
from sbistream.evaluation.ranking import ALL, Comparison
from sbistream.evaluation.trials import ORACLE

PAPER = "  the paper"
"""The label of a row that belongs to the one above."""


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
            for row in [self.header, *self.rows]
        ]
        return "\n".join([self.title, *lines])


def sequence_table(comparison: Comparison, sequence: str) -> Table:
    """One sequence's part of the paper's Table II, with the paper's own figures where it has them."""
    rows = [row for row in comparison.rows if row.sequence == sequence]
    metrics = [*comparison.metrics, *([SATURATED_CQM] if any(row.paper for row in rows) else [])]
    lines = []
    for row in rows:
        lines.append([row.method, *_cells(row.scores, metrics)])
        if row.paper:
            lines.append([PAPER, *_cells(row.paper, metrics)])
    return Table(_labelled(comparison, sequence), ["Method", *(metric.label for metric in metrics)], lines)


def summary_tables(comparison: Comparison) -> list[Table]:
    """The methods' means and ranks, then the sequences' ranks."""
    if not comparison.methods:
        return []
    metrics = comparison.metrics
    labels = [metric.label for metric in metrics]
    ranks = comparison.method_ranks()
    tables = []
    for scope, sequences in comparison.scopes().items():
        means, ranked = comparison.means(sequences), scope == ALL
        derived = len(comparison.derived.intersection(sequences))
        count = f"{len(sequences)}, {derived} with a derived truth" if derived else len(sequences)
        rows = [[m, *[f"{rank:.2f}"] * ranked, *_cells(means[m], metrics)] for m, rank in ranks.items()]
        tables.append(Table(f"Mean over {scope} ({count})", ["Method", *["Rank"] * ranked, *labels], rows))
    rows = [
        [_labelled(comparison, sequence), f"{scores['rank']:.2f}", *_cells(scores, metrics)]
        for sequence, scores in comparison.sequence_ranks().items()
    ]
    title = "Sequences, easiest first, by the median over the methods"
    return [*tables, Table(title, ["Sequence", "Rank", *labels], rows)]


def notes(comparison: Comparison) -> list[str]:
    rows, notes = comparison.rows, []
    if comparison.derived:
        notes.append("A derived truth is worked out from the frames, and is not the dataset's own.")
    if any(row.method == ORACLE for row in rows):
        notes.append(f"{ORACLE} picks each pixel's weight nearest the truth, as in the paper. No camera can.")
    if any(row.paper for row in rows):
        notes.append("CQM sat. is the paper's form of CQM, whose luma sum saturates at 8 bits.")
    if comparison.incomplete:
        notes.append(f"No mean or rank, for lack of a sequence: {', '.join(comparison.incomplete)}.")
    return notes + [f"{r.method} on {r.sequence} {how}." for r in rows if (how := thinning(r.diagnostics))]


def as_text(comparison: Comparison) -> str:
    tables = [sequence_table(comparison, sequence) for sequence in comparison.sequences]
    parts = [table.text() for table in tables + summary_tables(comparison)]
    return "\n\n".join(filter(None, [*parts, "\n".join(notes(comparison))]))


def _labelled(comparison: Comparison, sequence: str) -> str:
    return f"{sequence} (derived truth)" if sequence in comparison.derived else sequence


def _cells(scores: Scores, metrics: Iterable[Metric]) -> list[str]:
    return [metric.show(scores[metric.key]) if metric.key in scores else "" for metric in metrics]
