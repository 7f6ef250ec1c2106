"""Scripts that make a labelled clip harder. Each takes and gives `(frame, labels)`, given the time."""

from functools import cache

import cv2
import numpy as np

from sbistream.evaluation.mask_metrics import OBJECT, SHADOW, STATIC, UNKNOWN


def chance(time):
    return np.random.default_rng(round(time * 1000))


def resized(frame, labels, factor):
    smooth = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    frame = cv2.resize(frame, None, fx=factor, fy=factor, interpolation=smooth)
    return frame, cv2.resize(labels, frame.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


@cache
def _grain(shape):
    return np.random.default_rng(0).standard_normal((2 * shape[0], *shape[1:]), np.float32)


def grainy(frame, time, sigma):
    top = chance(time).integers(len(frame))
    return cv2.addWeighted(frame, 1, _grain(frame.shape)[top : top + len(frame)], sigma, 0, dtype=cv2.CV_8U)


def large(frame, labels, time):
    frame, labels = resized(frame, labels, 3)
    return grainy(frame, time, 2), labels


def far(frame, labels, time):
    """Everything at a third of its size."""
    frame, labels = resized(frame, labels, 1 / 3)
    return grainy(frame, time, 2), labels


def night(frame, labels, time):
    return grainy(cv2.convertScaleAbs(frame, alpha=0.4), time, 8), labels


def grey(frame, labels, time):
    return cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR), labels


def shaking(frame, labels, time):
    """Up to 6 pixels each way, and half a degree of roll."""
    size, (dx, dy, roll) = labels.shape[::-1], chance(time).uniform(-1, 1, 3)
    move = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll / 2, 1.06)
    move[:, 2] += 6 * dx, 6 * dy
    frame = cv2.warpAffine(frame, move, size, borderMode=cv2.BORDER_REFLECT)
    return frame, cv2.warpAffine(labels, move, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)


@cache
def _crown(height, width):
    """Leaves as BGRA, thinning out from the top left corner."""
    random, crown = np.random.default_rng(0), np.zeros((height, width, 4), np.uint8)
    for _ in range(60):
        twig = abs(random.normal(0, 0.24, 2)) * (width, height)
        for _ in range(25):
            colour = np.array([30, 80, 60]) * random.uniform(0.3, 2.2) + random.uniform(0, 15, 3)
            centre = (twig + random.normal(0, width / 45, 2)).astype(int).tolist()
            axes = width // 100 + 1, width // 200 + 1
            cv2.ellipse(crown, centre, axes, random.uniform(0, 180), 0, 360, [*colour, 255], -1)
    return crown


def swaying(frame, labels, time):
    """A tree in front of the scene, in gusts that move its twigs by up to 3% of the width."""
    height, width = labels.shape
    y, x = np.mgrid[:height, :width].astype(np.float32) / width
    gust = width * 0.02 * (0.55 + 0.45 * np.sin(time / 4 - 2.5))
    across = np.sin(2.3 * time + 9 * y) + 0.5 * np.sin(7.1 * time + 40 * x + 31 * y)
    down = 0.5 * np.sin(3.1 * time + 11 * x) + 0.3 * np.sin(8.3 * time + 37 * y)
    maps = [np.float32(width * axis + gust * sway) for axis, sway in ((x, across), (y, down))]
    leaves = cv2.remap(_crown(height, width), *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    frame = cv2.convertScaleAbs(frame * (1 - leaves[..., 3:] / np.float32(255)) + leaves[..., :3])
    return frame, np.where((leaves[..., 3] > 0) & (labels == OBJECT), UNKNOWN, labels)


def sunlit(frame, labels, time):
    """Each object casts a hard shadow to its right, which lets half the light through."""
    objects = (labels >= UNKNOWN).astype(np.float32)
    cast = cv2.warpAffine(objects, np.array([[1, 0, len(labels) / 8], [0, 1, 4.0]]), labels.shape[::-1])
    shade = cv2.blur(cast, (3, 3)) * (1 - objects)
    frame = cv2.convertScaleAbs(frame * (1 - shade[..., None] * np.float32([0.47, 0.5, 0.52])))
    return frame, np.where((shade > 0.5) & (labels == STATIC), SHADOW, labels)


def rainy(frame, labels, time):
    streaks = np.zeros_like(frame)
    for x, y in (chance(time).random((labels.size // 600, 2)) * labels.shape[::-1]).astype(int).tolist():
        cv2.line(streaks, (x, y), (x + 3, y + 14), (70, 70, 70), 1, cv2.LINE_AA)
    return cv2.add(frame, streaks), labels
