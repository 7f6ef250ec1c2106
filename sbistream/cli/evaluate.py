"""`sbistream evaluate`."""

import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sbistream.cli.arguments import CameraName, ConfigFile, Json, Sets
from sbistream.cli.outputs import check_output
from sbistream.errors import Failure, InputError

if TYPE_CHECKING:
    from sbistream.evaluation.datasets import Sequence

USUAL_JOBS = 4
"""At most, unless asked: each process may hold a sequence and a window of it in memory."""


class Task(StrEnum):
    backgrounds = "backgrounds"
    masks = "masks"


Names = list[str] | None
Methods = Annotated[
    Names, typer.Option("--method", "--initializer", metavar="NAME[+SEGMENTER]", help="Only this method.")
]
Sequences = Annotated[Names, typer.Option("--sequence", metavar="NAME", help="Only this sequence.")]
Results = Annotated[Names, typer.Option(metavar="[NAME=]FOLDER", help="Another tool's results, as a row.")]
Out = Annotated[Path | None, typer.Option(help="Write report.html, results.json and results.csv here.")]


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="A folder of sequences in the SBI or CDnet layout.")],
    out: Out = None,
    methods: Methods = None,
    sequences: Sequences = None,
    results: Results = None,
    task: Annotated[Task | None, typer.Option(help="By default, backgrounds if there is a true one.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes; one a core, up to 4.")] = None,
    config: ConfigFile = None,
    camera: CameraName = None,
    sets: Sets = None,
    as_json: Json = False,
) -> None:
    """Run every method on every sequence, and rank them."""
    from sbistream.cli.arguments import camera_settings
    from sbistream.cli.progress import track
    from sbistream.evaluation.datasets import find_sequences, printable
    from sbistream.evaluation.report import Findings
    from sbistream.evaluation.study import Study, run_trials
    from sbistream.evaluation.tables import as_text

    chosen = _chosen(find_sequences(dataset), sequences)
    folders = _result_folders(results or [])
    if out:
        _check_outputs(out, [*folders.values(), *(sequence.folder for sequence in chosen)])
    live = camera_settings(str(dataset), config, camera, sets)
    whole = live if "max_width" in live.model_fields_set else live.model_copy(update={"max_width": None})
    names = [name.strip() for text in methods or [] for name in text.split(",")]
    study = Study({"backgrounds": whole, "masks": live}, names, folders, illustrated=out is not None)
    trials = study.trials(chosen, task.value if task else None)
    outcomes = run_trials(trials, jobs or min(os.cpu_count() or 1, USUAL_JOBS))
    findings = Findings.of(list(track(outcomes, len(trials), "runs")))
    text = "\n\n".join(map(as_text, findings.comparisons))
    print(json.dumps(findings.as_json(), allow_nan=False) if as_json else text)
    if out:
        findings.write(out, printable(dataset.resolve().name))
    if findings.problems:
        sys.stdout.flush()
        error = InputError if all(problem.bad_input for problem in findings.problems) else Failure
        raise error("\nsbistream: ".join(findings.problem_lines()))


def _chosen(found: "list[Sequence]", names: Names) -> "list[Sequence]":
    from sbistream.evaluation.datasets import spelling

    wanted = {spelling(name.rstrip("/")): name for name in names or []}
    if missing := wanted.keys() - {spelling(sequence.name) for sequence in found}:
        valid = ", ".join(sequence.name for sequence in found)
        raise InputError(f"--sequence: there is no {wanted[min(missing)]!r}; valid names: {valid}")
    return [sequence for sequence in found if not wanted or spelling(sequence.name) in wanted]


def _result_folders(results: list[str]) -> dict[str, Path]:
    from sbistream.evaluation.datasets import printable

    folders: dict[str, Path] = {}
    for text in results:
        name, _, path = ("", "", text) if "=" not in text or Path(text).is_dir() else text.partition("=")
        folder = Path(path).expanduser()
        name = printable(name or folder.resolve().name)
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        if name in folders:
            raise InputError(f"--results: two are called {name!r}; name them with NAME=FOLDER")
        folders[name] = folder
    return folders


def _check_outputs(out: Path, inputs: list[Path]) -> None:
    from sbistream.evaluation.report import BACKGROUNDS, FILES

    for name in FILES:
        check_output(out / name, [])
    check_output(out / BACKGROUNDS, [], folder=True)
    for folder in inputs:
        if folder.resolve().is_relative_to((out / BACKGROUNDS).resolve()):
            raise InputError(f"{folder}: is an input, and this run would write over it; choose another --out")
