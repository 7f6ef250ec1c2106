"""Speed against accuracy of the masks, beside OpenCV's subtractors and SuBSENSE."""

import argparse
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path
from statistics import geometric_mean, mean

import cv2
import numpy as np
from numba.core.registry import cpu_target

from benchmarks import mask_peers
from benchmarks.timing import DATA, race, table
from sbistream import Subtractor
from sbistream.sources.recording import open_recording
from tests.segmenters import alterations, clips

TIMED = 75
"""Frames that are timed, after as many for the bootstrap."""


def peer_masks(name, frames, python):
    """OpenCV's masks get what their users give them: shadows dropped and a median, outside the time."""
    if name in mask_peers.BUILT_IN:
        masks, seconds = mask_peers.timed(mask_peers.create(name), frames)
    else:
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "frames.npy"), frames)
            subprocess.check_output([python, mask_peers.__file__, name], cwd=folder)
            masks, seconds = np.load(Path(folder, "results.npz")).values()
    if name != "SuBSENSE":
        masks = [cv2.medianBlur(cv2.compare(mask, 127, cv2.CMP_GT), 5) for mask in masks]
    return masks, seconds


def accuracy(named_clips, peers, python):
    """Each method's F-measure on each clip, and its time over all of them, the bootstraps included."""
    names, count = [], 0
    scores, seconds = {name: [] for name in ["sbistream", *peers]}, dict.fromkeys(["sbistream", *peers], 0)
    for name, clip in named_clips:
        frames = [frame.bgr() for frame, _ in clip]
        names.append(name)
        count += len(frames)
        scores["sbistream"].append(clips.f_measure(clip, clips.replayed(clip)))
        subtractor = Subtractor(fps=1 / (clip[1][0].time - clip[0][0].time))
        seconds["sbistream"] += mask_peers.timed(subtractor.apply, frames)[1]
        for peer in peers:
            masks, spent = peer_masks(peer, frames, python)
            scores[peer].append(clips.f_measure(clip, masks))
            seconds[peer] += spent
    rows = [[name, *row, mean(row), 1000 * seconds[name] / count] for name, row in scores.items()]
    table(["F-measure", *names, "mean", "ms a frame"], rows)
    print()


def footage(name, size, first=0, alter=None):
    recording = open_recording(DATA / name, part=slice(first, None))
    frames = [cv2.resize(f.bgr(), size, interpolation=cv2.INTER_AREA) for f in islice(recording, 2 * TIMED)]
    blank = np.zeros(size[::-1], np.uint8)
    return [alter(frame, blank, at / 25)[0] for at, frame in enumerate(frames)] if alter else frames


def pace(frames):
    """Milliseconds a frame for sbistream and MOG2. Each round plays the clip to and fro, so it has no cut."""
    methods = {"sbistream": Subtractor(bootstrap=(TIMED - 2) / 25).apply, "MOG2": mask_peers.create("MOG2")}

    def play(apply, part):
        for frame in part:
            apply(frame)

    play(methods["sbistream"], frames[:TIMED])
    play(methods["MOG2"], frames[TIMED - 25 : TIMED])
    loop = frames[TIMED:] + frames[: TIMED - 1 : -1]
    rivals = {name: lambda apply=apply: play(apply, loop) for name, apply in methods.items()}
    best = race(rivals, rounds=1 if frames[0].size > 10**6 else 2)
    ours, theirs = (1000 * best[name] / len(loop) for name in methods)
    return [ours, theirs, theirs / ours]


def speed():
    road, small = "clips/traffic-720p.mp4", (320, 240)
    sizes = [["320x240", *pace(footage("cdnet/highway", small, 800))]]
    for label, size in ("640x360", (640, 360)), ("720p", (1280, 720)), ("1080p, enlarged", (1920, 1080)):
        sizes.append([label, *pace(footage(road, size))])
    hard = {
        "quiet": ("cdnet/office", small),
        "quiet, at night": ("cdnet/office", small, 0, alterations.night),
        "quiet, in rain": ("cdnet/office", small, 0, alterations.rainy),
        "crowded": ("sbi/PeopleAndFoliage", small),
        "shaking": ("cdnet/traffic", small, 900),
        "water": ("cdnet/canoe", small, 850),
    }
    rows = [*sizes, ["geometric mean", "", "", geometric_mean(row[3] for row in sizes)]]
    rows += [[f"320x240, {name}", *pace(footage(*source))] for name, source in hard.items()]
    table(["Footage", "sbistream, ms", "MOG2, ms", "times faster"], rows)
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    widest = next((name for name in ("avx512f", "avx2", "neon") if f"+{name}" in features), "baseline SIMD")
    print(f"\nKernels compiled for {widest}.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--parts", nargs="+", default=["speed", "cdnet"], choices=["speed", "cdnet", "sbi", "altered"]
    )
    parser.add_argument(
        "--peers", nargs="*", default=mask_peers.BUILT_IN, choices=mask_peers.BUILT_IN + mask_peers.OPTIONAL
    )
    parser.add_argument(
        "--python", default=sys.executable, help="an interpreter with pybgs or OpenCV's contrib"
    )
    options = parser.parse_args()
    if "speed" in options.parts:
        speed()
    for part, names in ("cdnet", clips.CDNET), ("sbi", clips.SBI):
        if part in options.parts:
            accuracy(
                ((name, clips.read(DATA / part / name)) for name in names), options.peers, options.python
            )
    if "altered" in options.parts:
        highway = clips.read(DATA / "cdnet/highway")
        accuracy(
            ((name, clips.altered(highway, name)) for name in clips.ALTERED), options.peers, options.python
        )


if __name__ == "__main__":
    main()
