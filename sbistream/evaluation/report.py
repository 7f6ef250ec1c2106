"""A study's results as JSON, CSV and one self-contained page."""

import csv
import json
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from sbistream.evaluation import tables
from sbistream.evaluation.metrics import METRICS, SATURATED_CQM
from sbistream.evaluation.ranking import Comparison
from sbistream.evaluation.study import Outcome, Problem
from sbistream.evaluation.trials import Row

FILES = JSON, CSV, PAGE = "results.json", "results.csv", "report.html"
BACKGROUNDS = "backgrounds"
FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Findings:
    comparisons: list[Comparison]
    problems: list[Problem]

    @classmethod
    def of(cls, outcomes: list[Outcome]) -> "Findings":
        rows = [row for outcome in outcomes if isinstance(outcome, list) for row in outcome]
        comparisons = [Comparison(task, rows) for task in dict.fromkeys(row.task for row in rows)]
        return cls(comparisons, [outcome for outcome in outcomes if isinstance(outcome, Problem)])

    @property
    def rows(self) -> list[Row]:
        return [row for comparison in self.comparisons for row in comparison.rows]

    def problem_lines(self) -> list[str]:
        """One for each cause, as a bad sequence fails every method alike."""
        methods: dict[tuple[str, str], list[str]] = {}
        for problem in self.problems:
            methods.setdefault((problem.sequence, problem.message), []).append(problem.method)
        return [f"{sequence} ({', '.join(hit)}): {message}" for (sequence, message), hit in methods.items()]

    def as_json(self) -> dict[str, Any]:
        problems = [asdict(problem) for problem in self.problems]
        return {**{each.task: each.as_json() for each in self.comparisons}, "problems": problems}

    def write(self, folder: Path, title: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        text = json.dumps(self.as_json(), indent=1, allow_nan=False)
        (folder / JSON).write_text(text + "\n", encoding="utf-8")
        self._write_csv(folder / CSV)
        (folder / PAGE).write_text(self._page(title), encoding="utf-8")
        for row in self.rows:
            if row.png:
                path = folder / BACKGROUNDS / row.method / f"{row.sequence}.png"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(row.png)

    def _write_csv(self, path: Path) -> None:
        keys = [metric.key for metric in (*METRICS["backgrounds"], SATURATED_CQM, *METRICS["masks"])]
        with path.open("w", encoding="utf-8", newline="") as file:
            columns = ["task", "sequence", "method", "derived", *keys, "problem"]
            writer = csv.DictWriter(file, columns, extrasaction="ignore")
            writer.writeheader()
            for row in self.rows:
                names = _as_text(task=row.task, sequence=row.sequence, method=row.method)
                writer.writerow({**names, "derived": row.derived, **row.scores})
            for each in self.problems:
                writer.writerow(_as_text(sequence=each.sequence, method=each.method, problem=each.message))

    def _page(self, title: str) -> str:
        from jinja2 import Environment, PackageLoader, StrictUndefined

        loader = PackageLoader("sbistream.evaluation", ".")
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        template = environment.get_template("report.html")
        return template.render(title=title, findings=self, tables=tables, curve_path=_curve_path)


def _as_text(**cells: str) -> dict[str, str]:
    """Cells that a spreadsheet will not take for formulas."""
    return {key: "'" * cell.lstrip().startswith(FORMULA_STARTS) + cell for key, cell in cells.items()}


def _curve_path(curve: list[tuple[int, float | None]]) -> str:
    """SVG path data in a box of 100 by 100, broken where F is undefined."""
    first, span = curve[0][0], max(curve[-1][0] - curve[0][0], 1)
    points = [f is not None and f"{100 * (n - first) / span:.1f},{100 * (1 - f):.1f}" for n, f in curve]
    return "".join(f"M{' '.join(map(str, run))}h0" for defined, run in groupby(points, bool) if defined)
