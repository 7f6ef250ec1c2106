"""Every initializer through `estimate_background` beside `numpy.median`, and its peak memory."""

import tracemalloc
from functools import partial
from itertools import cycle, islice

import cv2
import numpy as np

from benchmarks.timing import DATA, race, table
from sbistream import estimate_background, initializers
from sbistream.frame import Frame
from sbistream.sources.recording import open_recording

METHODS = {name: {"initializer": name} for name in initializers.BUILT_IN}
METHODS["median, per channel"] = {"initializer": "median", "method": "per_channel"}
CLIPS = {"sbi/Foliage": 400, "sbi/HighwayI": 440, "clips/traffic-720p.mp4": 50}
CAP_MB = 32
SLOW = 1.0
"""Seconds past which one round is enough."""


def load(name, count, max_width=None):
    return list(open_recording(DATA / name, max_width=max_width, part=slice(count)))


def stacked(frames):
    return np.stack([frame.bgr() for frame in frames])


def whole_clips():
    columns = {}
    for name, count in CLIPS.items():
        frames = stacked(load(name, count))
        rivals = {"numpy.median": partial(np.median, frames, axis=0)}
        rivals |= {
            label: partial(estimate_background, frames, **options) for label, options in METHODS.items()
        }
        rivals["median, per channel, from a list"] = partial(
            estimate_background, list(frames), **METHODS["median, per channel"]
        )
        times = race(rivals, rounds=1)
        times |= race({label: work for label, work in rivals.items() if times[label] < SLOW}, rounds=2)
        columns["{2}x{1}, {0} frames".format(*frames.shape)] = [
            f"{seconds:.3g} s ({times['numpy.median'] / seconds:.2g}x)" for seconds in times.values()
        ]
    table(["CPU time (speed against numpy.median)", *columns], zip(rivals, *columns.values(), strict=True))


def on_the_frame_path():
    frames = load("clips/traffic-720p.mp4", 250, max_width=640)
    images = stacked(frames)
    fed = {}

    def feed(name):
        fed[name] = initializers.create(name, {}, 10, 512_000_000)
        for frame in frames:
            fed[name].add(frame)

    def mog2():
        subtractor = cv2.createBackgroundSubtractorMOG2()
        for image in images:
            subtractor.apply(image)

    adding = race({name: partial(feed, name) for name in ("patchwork", "som", "median")} | {"MOG2": mog2}, 2)
    rows = [
        [
            name,
            1000 * seconds / len(frames),
            race({name: lambda name=name: fed[name].snapshot()()}, 1)[name] if name in fed else "",
        ]
        for name, seconds in adding.items()
    ]
    table(["640x360 as decoded, 250 frames", "ms per frame", "s per estimate"], rows)


def peak_mb(frames, count, options):
    tracemalloc.start()
    estimate_background(islice(cycle(frames), count), max_window_mb=CAP_MB, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def memory():
    frames = stacked(load("sbi/CaVignal", 120))
    rows = [
        [label, *(peak_mb(frames, count, options) for count in (120, 1200))]
        for label, options in METHODS.items()
    ]
    table([f"Peak MB allocated, 200x136, cap {CAP_MB} MB", "120 frames", "1200 frames"], rows)


def main():
    warm_up = load("clips/traffic-720p.mp4", 25, max_width=160)
    for options in METHODS.values():
        estimate_background(map(Frame.bgr, warm_up), **options)
    for part in whole_clips, on_the_frame_path, memory:
        part()
        print()


if __name__ == "__main__":
    main()
