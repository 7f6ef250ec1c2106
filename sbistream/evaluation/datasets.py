"""The sequences of a dataset in the SBI or CDnet layout, and other tools' results for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sbistream.errors import InputError
from sbistream.evaluation.truth import background_truth_in
from sbistream.sources.images import child, is_image, is_true_background, sequence_input

DEEPEST = 3
"""Folders between the one given and a sequence, as in `dataset2014/dataset/baseline/highway`."""


@dataclass(frozen=True)
class Sequence:
    name: str
    """Its path within the dataset, so with any category before it."""
    folder: Path


def find_sequences(dataset: Path) -> list[Sequence]:
    """Every folder that has frames or truth where a sequence keeps them. It may be `dataset` itself."""
    if not dataset.is_dir():
        raise InputError(f"{dataset}: no such folder")
    sequences = [
        Sequence(printable("/".join(folder.relative_to(dataset).parts) or dataset.resolve().name), folder)
        for folder in _sequence_folders(dataset, DEEPEST)
    ]
    if not sequences:
        raise InputError(
            f"{dataset}: holds no sequence: a folder with input/ or PNG/, and GT_<name>.png or groundtruth/"
        )
    return sequences


def _sequence_folders(folder: Path, depth: int) -> Iterator[Path]:
    try:
        if sequence_input(folder):
            yield folder
            return
        inner = [found for sub in _subfolders(folder) if depth for found in _sequence_folders(sub, depth - 1)]
        has_truth = child(folder, "groundtruth") or any(map(is_true_background, folder.iterdir()))
    except OSError:
        yield folder  # to be reported with the sequences
        return
    yield from inner or ([folder] if has_truth else [])


def _subfolders(folder: Path) -> list[Path]:
    skipped = ("__macosx", "gt", "groundtruth", "lost+found")
    return sorted(
        path
        for path in folder.iterdir()
        if not path.name.startswith(".") and path.name.lower() not in skipped and path.is_dir()
    )


def has_background_truth(sequence: Sequence) -> bool:
    try:
        return background_truth_in(sequence.folder) is not None
    except (InputError, OSError):
        return True  # scoring it says what is wrong


def printable(name: str) -> str:
    """A name that cannot drive a terminal or fail to encode."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in name)


def spelling(name: str) -> str:
    """One form for the ways of writing a sequence's name, such as Hall&Monitor and HallAndMonitor."""
    return re.sub(r"[\W_]", "", name.rpartition("/")[2].replace("&", "and").casefold())


def result_folder(results: Path, sequence: Sequence) -> Path:
    """Where another tool keeps its output for `sequence`: `<name>/`, under a category or not."""
    folders = [folder for outer in _subfolders(results) for folder in (outer, *_subfolders(outer))]
    found = [folder for folder in folders if spelling(folder.name) == spelling(sequence.name)]
    exact = [folder for folder in found if folder == results / sequence.name]
    return _only(exact or found, results, sequence)


def result_background(results: Path, sequence: Sequence) -> Path:
    """`<name>.png`, perhaps with a word before or after the name, or the one image in its result folder."""

    def names(path: Path) -> Iterator[str]:
        return map(spelling, (path.stem, path.stem.partition("_")[2], path.stem.rpartition("_")[0]))

    category = (results / sequence.name).parent
    images = _images(category if category.is_dir() else results)
    found = [path for path in images if spelling(sequence.name) in names(path)]
    return _only(found or _images(result_folder(results, sequence)), results, sequence)


def _images(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if is_image(path) and not is_true_background(path))


def _only(found: list[Path], results: Path, sequence: Sequence) -> Path:
    if not found:
        raise InputError(f"{results}: holds no result for {sequence.name}")
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} are both results for {sequence.name}")
    return found[0]
