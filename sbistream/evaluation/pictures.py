"""The report's pictures: where a background or a mask is wrong, and F over time."""

from base64 import b64encode
from typing import NamedTuple

import cv2
import numpy as np

from sbistream.arrays import Image, Mask, Plane
from sbistream.evaluation.background_metrics import ERROR_THRESHOLD, luminance
from sbistream.evaluation.mask_metrics import OBJECT, SHADOW, Confusion
from sbistream.frame import reduced_size, resize

WIDEST = 480
"""Pixels. It keeps a report on a large dataset to tens of megabytes."""
CURVE_POINTS = 150
HIT, FALSE_ALARM, MISS = (255, 255, 255), (0, 94, 213), (233, 180, 86)
"""White, vermilion and sky blue, which colour-blind readers can tell apart. The report's legend agrees."""


class Picture(NamedTuple):
    caption: str
    uri: str

    @classmethod
    def of(cls, caption: str, image: Image, panels: int = 1) -> "Picture":
        small = resize(image, reduced_size(image.shape[1::-1], WIDEST * panels))
        encoded = cv2.imencode(".jpg", small, (cv2.IMWRITE_JPEG_QUALITY, 85))[1]
        return cls(caption, f"data:image/jpeg;base64,{b64encode(encoded.data).decode()}")


def background_errors(estimate: Image, truth: Image) -> Image:
    """Grey that rises with the difference in luminance, and colour on error pixels."""
    difference = cv2.absdiff(luminance(estimate), luminance(truth))
    picture = cv2.cvtColor(cv2.convertScaleAbs(difference, alpha=160 / ERROR_THRESHOLD), cv2.COLOR_GRAY2BGR)
    picture[difference > ERROR_THRESHOLD] = FALSE_ALARM
    return np.asarray(picture, np.uint8)


def mask_errors(image: Image, mask: Mask, labels: Plane) -> Image:
    """The frame, and beside it the frame dimmed under the mask's hits, false alarms and misses."""
    marked = image // 3
    marked[labels == OBJECT] = MISS
    marked[(mask > 0) & (labels == OBJECT)] = HIT
    marked[(mask > 0) & (labels <= SHADOW)] = FALSE_ALARM
    return np.hstack([image, marked])


def f_curve(frames: dict[int, Confusion]) -> list[tuple[int, float | None]]:
    """F-measure over runs of frames, by each run's first frame. None where nothing is there or is found."""
    numbers = list(frames)
    step = -(-len(numbers) // CURVE_POINTS)
    runs = (numbers[start : start + step] for start in range(0, len(numbers), step))
    return [(run[0], Confusion.total(frames[number] for number in run).f_measure) for run in runs]
