"""Patchwork's pEPs beside the median's on hard scenes, made from the benchmark data with a fixed seed."""

from functools import cache

import cv2
import numpy as np

from benchmarks.timing import DATA, table
from sbistream import estimate_background
from sbistream.evaluation.background_metrics import luminance
from sbistream.evaluation.truth import by_trailing_number
from sbistream.sources.recording import open_recording

SBI = "CaVignal", "Foliage", "HallAndMonitor", "HighwayI", "HighwayII", "PeopleAndFoliage", "Snellen"
CUT_OUTS = ("CaVignal", 10), ("CaVignal", 200), ("HallAndMonitor", 45), ("HallAndMonitor", 220)
ERROR = 20

rng = np.random.default_rng(2024)


@cache
def frames_of(name, max_width=None):
    return np.stack([frame.bgr() for frame in open_recording(DATA / name, max_width=max_width)])


def truth_of(name):
    return cv2.imread(str(next((DATA / "sbi" / name).glob("*.png"))))


def objects(name, number):
    return cv2.imread(str(by_trailing_number(DATA / "sbi" / name / "groundtruth")[number]), 0) > 0


def to_bytes(image, noise=0.0):
    return np.clip(image + noise * rng.standard_normal(image.shape, np.float32) + 0.5, 0, 255).astype(
        np.uint8
    )


def person(shape, tallness):
    """A real person's colours and opacity at a random place, and the light that their shadow leaves."""
    name, number = CUT_OUTS[rng.integers(len(CUT_OUTS))]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(objects(name, number).astype(np.uint8))
    largest = 1 + stats[1:, 4].argmax()
    x, y, width, height, _ = stats[largest]
    zoom = rng.uniform(*tallness) * shape[0] / height
    left, top = rng.uniform(0, shape[1] - zoom * width), rng.uniform(0, shape[0] - zoom * height)
    move = np.float32([[zoom, 0, left - zoom * x], [0, zoom, top - zoom * y]])
    colours = cv2.warpAffine(frames_of(f"sbi/{name}")[number], move, shape[1::-1])
    alpha = cv2.warpAffine((labels == largest).astype(np.float32), move, shape[1::-1])
    shadow = cv2.GaussianBlur(np.roll(alpha, int(zoom * height / 10), axis=1), (0, 0), zoom * height / 20)
    return colours * alpha[..., None], ((1 - alpha) * (1 - shadow / 4))[..., None], alpha < 0.1


def sitters(share):
    for name in 2 * ("CaVignal", "HallAndMonitor", "HighwayI", "HighwayII"):
        frames = frames_of(f"sbi/{name}").copy()
        colours, light, _ = person(frames.shape[1:], (0.3, 0.65))
        start = int(rng.choice([0, 0.5, 1]) * (1 - share) * len(frames))
        for frame in frames[start : start + int(share * len(frames))]:
            frame[:] = frame * light + colours + 0.5
        yield frames, truth_of(name), True


def real_sitters():
    office, people = frames_of("cdnet/office"), frames_of("clips/people-one-by-one.mp4", 384)
    for frames, start, stop, empty in [
        (office, 569, 2050, 560),
        (office, 1500, 2050, 2049),
        (people, 215, 490, 484),
        (people, 490, 730, 726),
        (people, 920, 1215, 1211),
    ]:
        yield frames[start:stop], frames[empty], True


def six_frames():
    for name in SBI:
        frames = frames_of(f"sbi/{name}")
        numbers = (np.linspace(0.03, 0.97, 6) * len(frames)).astype(int)
        yield frames[numbers], truth_of(name), ~np.all([objects(name, n) for n in numbers], axis=0)


def photographs():
    for name in SBI[:-1]:
        truth = cv2.resize(truth_of(name), (800, 600), interpolation=cv2.INTER_CUBIC)
        lingerer, photos, shown = person(truth.shape, (0.3, 0.4)), [], False
        for number in range(6):
            shake = np.float32([[1, 0, rng.normal(0, 0.5)], [0, 1, rng.normal(0, 0.5)]])
            photo, clear = cv2.warpAffine(truth, shake, (800, 600), borderMode=cv2.BORDER_REPLICATE), True
            crowd = [person(truth.shape, (0.15, 0.55)) for _ in range(7)] + [lingerer] * (number < 4)
            for colours, light, free in crowd:
                photo, clear = photo * light + colours, clear & free
            photos.append(to_bytes(photo * rng.uniform(0.92, 1.08), noise=3))
            shown = shown | clear
        yield photos, truth, shown


def altered(change):
    """`change` gets a picture and its place in the clip, from -1 to 1."""
    for name in "CaVignal", "Foliage", "HallAndMonitor":
        frames = frames_of(f"sbi/{name}")
        yield (
            list(map(change, frames, np.linspace(-1, 1, len(frames), dtype=np.float32))),
            truth_of(name),
            True,
        )


SCENES = {
    "A real person who stands for most of the clip": real_sitters,
    "A pasted person, motionless for 80% of the clip": lambda: sitters(0.8),
    "The same for 95%": lambda: sitters(0.95),
    "Six frames far apart": six_frames,
    "Six crowded 800x600 photographs": photographs,
    "Noise with a deviation of 12": lambda: altered(lambda frame, _: to_bytes(frame, noise=12)),
    "Exposure that drifts from 0.8 to 1.2": lambda: altered(lambda frame, at: to_bytes(frame * (1 + at / 5))),
}


def percent_wrong(image, truth, scored):
    return 100 * ((cv2.absdiff(luminance(image), luminance(truth)) > ERROR) & scored).mean()


def main():
    rows = []
    for title, cases in SCENES.items():
        ours, medians = np.transpose(
            [
                [
                    percent_wrong(estimate_background(frames, name), truth, scored)
                    for name in ("patchwork", "median")
                ]
                for frames, truth, scored in cases()
            ]
        )
        rows.append(
            [title, len(ours), *(f"{value:.2f}" for value in (ours.mean(), ours.max(), medians.mean()))]
        )
    table(["Scene", "Cases", "Mean pEPs %", "Worst pEPs %", "`median`, mean pEPs %"], rows)


if __name__ == "__main__":
    main()
