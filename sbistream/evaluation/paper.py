"""Table II of Maddalena and Petrosino, "Towards Benchmarking Scene Background Initialization" (2015)."""

import csv
from importlib.resources import files

from sbistream.evaluation.datasets import spelling
from sbistream.frame import Size


def paper_scores(sequence: str, size: Size, method: str) -> dict[str, float] | None:
    """The paper's row, if it has this method on a sequence of this name and size."""
    wanted = spelling(sequence), "{}x{}".format(*size), method
    for row in csv.DictReader((files(__package__) / "paper.csv").read_text(encoding="utf-8").splitlines()):
        if (spelling(row.pop("sequence")), row.pop("size"), row.pop("method")) == wanted:
            return {key: float(value) for key, value in row.items()}
    return None
