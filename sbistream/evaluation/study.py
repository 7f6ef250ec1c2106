"""Every method on every sequence, in several processes, with each failure kept to itself."""

import multiprocessing
import signal
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

import cv2

from sbistream import initializers
from sbistream.errors import InputError
from sbistream.evaluation.datasets import Sequence, has_background_truth, printable
from sbistream.evaluation.trials import ORACLE, FrameCache, Row, Task, Trial, run_trial
from sbistream.settings import Settings

_cache = FrameCache()


@dataclass(frozen=True)
class Problem:
    sequence: str
    method: str
    message: str
    bad_input: bool


Outcome = list[Row] | Problem


@dataclass(frozen=True)
class Study:
    settings: dict[Task, Settings]
    methods: list[str]
    """Each an initializer's name, or `initializer+segmenter`. Empty for all."""
    results: dict[str, Path]
    """Other tools' result folders, by the name of their row."""
    illustrated: bool

    def trials(self, sequences: list[Sequence], task: Task | None) -> list[Trial]:
        """Unless `task` says which, a sequence is scored on its background if it has a true one."""
        own = {each: self._own(each) for each in self.settings}
        trials = []
        for sequence in sequences:
            chosen = task or ("backgrounds" if has_background_truth(sequence) else "masks")
            if taken := self.results.keys() & {*own[chosen], ORACLE}:
                raise InputError(f"--results: {min(taken)!r} is one of our own rows; use NAME=FOLDER")
            rows = [(name, settings, None) for name, settings in own[chosen].items()]
            others = [(name, self.settings[chosen], folder) for name, folder in self.results.items()]
            trials += [Trial(chosen, sequence, *row, self.illustrated) for row in (*rows, *others)]
        return trials

    def _own(self, task: Task) -> dict[str, Settings]:
        base = self.settings[task]
        every = [base.initializer.name, *(f"{name}+native" for name in initializers.names())]
        own = {}
        for method in self.methods or every:
            name, _, segmenter = method.partition("+")
            chosen = Settings.parse(
                {"initializer": name, "segmenter": segmenter or base.segmenter}, "--method"
            )
            initializer = base.initializer if name == base.initializer.name else chosen.initializer
            settings = base.model_copy(update={"initializer": initializer, "segmenter": chosen.segmenter})
            own[name if task == "backgrounds" else f"{name}+{chosen.segmenter}"] = settings
        return own


def run_trials(trials: list[Trial], jobs: int) -> Iterator[Outcome]:
    """Each trial's outcome, in order."""
    if min(jobs, len(trials)) == 1:
        yield from map(_attempt, trials)
        return
    done = 0
    while done < len(trials):
        for outcome in _in_processes(trials[done:], jobs):
            done += 1
            yield outcome
        if done < len(trials):  # A process died. Alone, the next trial shows whether it was the cause.
            trial = trials[done]
            died = Problem(
                trial.sequence.name, trial.method, "its process died, perhaps out of memory", False
            )
            done += 1
            yield from list(_in_processes([trial], 1)) or [died]


def _in_processes(trials: list[Trial], jobs: int) -> Iterator[Outcome]:
    """Outcomes in order, up to the first that a dead process took with it."""
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(min(jobs, len(trials)), spawn, initializer=_start_worker)
    try:
        yield from pool.map(_attempt, trials)
    except BrokenProcessPool:
        return
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker at once, and without a traceback


def _attempt(trial: Trial) -> Outcome:
    try:
        return run_trial(trial, _cache)
    except Exception as error:  # a plug-in's fault included: the other trials are still worth having
        bad_input = isinstance(error, InputError | OSError)
        message = str(error) if bad_input else f"{type(error).__name__}: {error}"
        return Problem(trial.sequence.name, trial.method, printable(message), bad_input)
