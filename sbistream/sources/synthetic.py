"""A street that is never empty, drawn on demand: for the demo, and for compiling kernels ahead of time."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from sbistream.arrays import Image
from sbistream.frame import Frame

WIDTH, HEIGHT = 640, 360
FPS = 25
CARS = (
    # lane's y, pixels a second, start, BGR
    (232, 95, 0, (40, 40, 190)),
    (232, 95, 280, (215, 215, 210)),
    (232, 95, 530, (150, 90, 30)),
    (288, -130, 90, (30, 170, 220)),
    (288, -130, 450, (40, 30, 25)),
)
WALKERS = (
    (196, 26, 130, (130, 50, 40)),
    (204, -33, 370, (50, 40, 150)),
    (199, 38, 470, (40, 110, 50)),
    (350, -24, 260, (120, 40, 120)),
)
MARGIN = 100


def empty_street() -> Image:
    """The true background."""
    random = np.random.default_rng(0)
    street = np.empty((HEIGHT, WIDTH, 3), np.uint8)
    street[:] = np.linspace((225, 185, 140), (250, 245, 235), HEIGHT)[:, None]
    for left in range(0, WIDTH, 107):
        top = int(random.integers(20, 80))
        cv2.rectangle(street, (left, top), (left + 100, 170), random.integers(110, 200, 3).tolist(), -1)
        for x, y in itertools.product(range(left + 12, left + 85, 29), range(top + 12, 150, 30)):
            cv2.rectangle(street, (x, y), (x + 16, y + 18), (100, 80, 60), -1)
    street[170:] = 165, 170, 175
    street[212:326] = 96, 92, 90
    for x in range(10, WIDTH, 64):
        street[267:271, x : x + 34] = 220
    grain = cv2.GaussianBlur(random.normal(0, 12, (HEIGHT, WIDTH)), (0, 0), 1.0)
    return np.asarray(np.clip(street + grain[..., None], 0, 255), np.uint8)


def street_frames() -> Iterator[Frame]:
    street = empty_street()
    noise = np.random.default_rng(1).integers(-3, 4, (2 * HEIGHT, WIDTH, 3), np.int8)
    for number in itertools.count():
        time, top = number / FPS, number * 101 % HEIGHT
        picture = street.copy()
        for draw, movers in (_draw_car, CARS), (_draw_walker, WALKERS):
            for y, speed, start, colour in movers:
                draw(picture, round(start + speed * time) % (WIDTH + 2 * MARGIN) - MARGIN, y, colour)
        yield Frame.of(cv2.add(picture, noise[top : top + HEIGHT], dtype=cv2.CV_8U), number, time)


def _draw_car(picture: Image, x: int, y: int, colour: tuple[int, int, int]) -> None:
    cabin = np.array([(x + 14, y), (x + 26, y - 16), (x + 64, y - 16), (x + 76, y)], np.int32)
    cv2.fillPoly(picture, [cabin], colour, cv2.LINE_AA)
    cv2.rectangle(picture, (x, y), (x + 90, y + 20), colour, -1)
    cv2.rectangle(picture, (x + 28, y - 12), (x + 62, y - 1), (200, 160, 110), -1)
    for wheel in x + 20, x + 70:
        cv2.circle(picture, (wheel, y + 20), 9, (15, 15, 15), -1, cv2.LINE_AA)
        cv2.circle(picture, (wheel, y + 20), 3, (190, 190, 190), -1, cv2.LINE_AA)


def _draw_walker(picture: Image, x: int, y: int, colour: tuple[int, int, int]) -> None:
    stride = round(7 * np.sin(x / 4))
    for foot in x - stride, x + stride:
        cv2.line(picture, (x, y - 20), (foot, y), (60, 35, 25), 5, cv2.LINE_AA)
    cv2.ellipse(picture, (x, y - 30), (8, 14), 0, 0, 360, colour, -1, cv2.LINE_AA)
    cv2.circle(picture, (x, y - 49), 6, (80, 120, 190), -1, cv2.LINE_AA)
