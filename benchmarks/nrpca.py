"""NRPCA: the default solver against the paper's, and solve plus certificate against `numpy.median`.

`--paper-size` adds the 19,623 x 19,623 case with its peak memory. `--starts` adds 1,000 random starts.
"""

import argparse
import math
import multiprocessing
import resource
import time

import numpy as np

from benchmarks.timing import DATA, race, table
from sbistream import certify, initializers
from sbistream.initializers.nrpca.alternation import alternate
from sbistream.initializers.nrpca.problem import Problem
from sbistream.initializers.nrpca.sgd import descend
from sbistream.initializers.nrpca.solvers import solve
from sbistream.initializers.nrpca.window import luminance
from sbistream.sources.recording import open_recording
from tests.nrpca.clips import like_the_papers

SHIFT = 5000.0
PAPER_SIZE = 19_623, 93, 211
NOISE = 2.0
SOLVER_HEADER = [
    "Window",
    "Objective: default",
    "paper's",
    "paper's at 5,000 steps",
    "Seconds: default",
    "paper's",
    "Times sooner",
    "Times sooner to the objective at 5,000 steps",
]
MEDIAN_HEADER = [
    "Window",
    "nrpca, s",
    "numpy.median, s",
    "Ratio",
    "Grey: certify, s",
    "numpy.median, s",
    "Ratio",
]


def seconds_to_reach(problem, objective):
    """The default solver's time to a fit that is as good. Scoring the fits is off the clock."""
    spent, start = 0.0, time.process_time()
    for fit in alternate(problem, None):
        spent += time.process_time() - start
        if problem.objective(fit) <= objective:
            return spent
        start = time.process_time()
    return math.inf


def solver_row(name, grey):
    """Whole solves, with their tests of stationarity; then the paper's solver cut short at 5,000 steps."""
    problem, fits = Problem.whole(grey.reshape(len(grey), -1), SHIFT), {}
    rivals = {
        "default": lambda: fits.update(default=solve(problem).fit),
        "paper": lambda: fits.update(paper=solve(problem, "sgd").fit),
        "brief": lambda: fits.update(brief=next(descend(problem, None))),
    }
    seconds = race(rivals, rounds=1)
    objectives = {rival: problem.objective(fit) for rival, fit in fits.items()}
    return [
        name,
        *(f"{objective:.4f}" for objective in objectives.values()),
        seconds["default"],
        seconds["paper"],
        seconds["paper"] / seconds["default"]
        if objectives["default"] <= objectives["paper"]
        else "not as low",
        seconds["brief"] / seconds_to_reach(problem, objectives["brief"]),
    ]


def against_median(ours, window):
    seconds = race({"ours": lambda: ours(window), "median": lambda: np.median(window, axis=0)}, rounds=2)
    return [seconds["ours"], seconds["median"], seconds["ours"] / seconds["median"]]


def cold_estimate(window):
    """Solve, certificate, region, map and colour background, with no warm start."""
    return initializers.create("nrpca", {}, math.inf, 2**40).estimate(window)


def peak_memory(crowded):
    """The peak of a whole process that holds the paper-size clip and certifies it, over the clip's size."""
    clip = like_the_papers(*PAPER_SIZE, NOISE)
    if crowded:
        clip[::3, :20] = 0
    certified = certify(clip).certified
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return [str(certified), clip.nbytes // 10**6, peak // 10**6, peak / clip.nbytes]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paper-size", action="store_true")
    parser.add_argument("--starts", action="store_true")
    asked = parser.parse_args()
    small = like_the_papers(noise=NOISE)
    small[::3, :10] = 0
    cold_estimate(np.repeat(small[..., None], 3, axis=3))  # compiles every kernel
    certify(small, solver="sgd")
    if asked.paper_size:
        # First, since a child's peak starts from its parent's.
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            peaks = [pool.apply(peak_memory, [crowded]) for crowded in (False, True)]
        table(["19,623 x 19,623: certified", "Data, MB", "Peak memory, MB", "Ratio"], peaks)
        print()
    solvers, medians = [], []
    for folder in sorted((DATA / "sbi").iterdir()):
        window = np.stack([frame.bgr() for frame in open_recording(folder)])
        grey = luminance(window)
        solvers.append(solver_row(folder.name, grey))
        medians.append([folder.name, *against_median(cold_estimate, window), *against_median(certify, grey)])
    if asked.paper_size:
        grey = like_the_papers(*PAPER_SIZE, NOISE)
        solvers.append(solver_row("19,623 x 19,623", grey))
        medians.append(["19,623 x 19,623", "", "", "", *against_median(certify, grey)])
    table(SOLVER_HEADER, solvers)
    print()
    table(MEDIAN_HEADER, medians)
    if asked.starts:
        print()
        runs = {
            noise: certify(like_the_papers(noise=noise), restarts=1000).report["restarts"]
            for noise in (0, NOISE)
        }
        header = ["Noise", "Starts", "Agreeing", "Relative distance", "Lowest objective", "Highest objective"]
        table(header, [[noise, *map(str, run.values())] for noise, run in runs.items()])


if __name__ == "__main__":
    main()
