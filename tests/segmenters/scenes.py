"""Empty scenes, things to put in them, and a camera that records what the pipeline makes of it."""

from functools import cache

import cv2
import numpy as np

from sbistream.frame import Frame
from sbistream.pipeline import Happened, Masked, Pipeline
from sbistream.settings import Settings
from sbistream.sources.recording import open_recording
from sbistream.sources.synthetic import empty_street
from tests.segmenters.alterations import grainy
from tests.support import data

SIZE = WIDTH, HEIGHT = 320, 240
SCENES = ["street", "office", "hall"]
BOOTSTRAP = 2


@cache
def _footage(scene):
    if scene == "street":
        return [cv2.resize(empty_street(), SIZE, interpolation=cv2.INTER_AREA)]
    if scene == "hall":
        return [cv2.imread(str(data("sbi/HallAndMonitor/GT_HallAndMonitor.png")))[:, :WIDTH].copy()]
    frames = [frame.bgr()[:, :WIDTH].copy() for frame in open_recording(data("cdnet/office"), part=slice(60))]
    return frames + frames[::-1]


def empty(scene, time):
    """A new picture of a scene with no one in it."""
    footage = _footage(scene)
    return grainy(footage[round(25 * time) % len(footage)], time, 2)


def put_person(picture, x, top=110):
    """Draw someone 24x80 in size. Returns where they are."""
    before, x = picture.copy(), round(x)
    cv2.circle(picture, (x + 12, top + 8), 8, (140, 170, 225), -1)
    cv2.rectangle(picture, (x, top + 16), (x + 23, top + 47), (235, 225, 250), -1)
    for y in range(top + 20, top + 47, 9):
        cv2.rectangle(picture, (x, y), (x + 23, y + 3), (40, 30, 170), -1)
    cv2.rectangle(picture, (x + 2, top + 48), (x + 21, top + 79), (110, 40, 10), -1)
    return (picture != before).any(axis=2)


def put_crate(picture, x=190, y=160):
    """Draw a plain box of 44x36. Returns where it is."""
    place = np.zeros(picture.shape[:2], bool)
    place[y : y + 36, max(round(x), 0) : max(round(x) + 44, 0)] = True
    picture[place] = 200, 90, 30
    return place


def found(mask, place):
    """Share of `place` that is foreground."""
    return float((mask[place] > 0).mean())


def stray(mask, place):
    """Share of the frame that is foreground away from `place`."""
    return float(((mask > 0) & (cv2.dilate(place.astype(np.uint8), np.ones((7, 7))) == 0)).mean())


class Camera:
    def __init__(self, fps=10, **settings):
        self.pipeline = Pipeline(Settings.parse({"bootstrap": BOOTSTRAP, **settings}))
        self.fps = fps
        self.count = 0
        self.events = []

    def times(self, seconds):
        """The times of the next `seconds` of frames."""
        return [(self.count + step) / self.fps for step in range(round(seconds * self.fps))]

    def show(self, picture, **flags):
        """The mask of the next frame, or None during a bootstrap."""
        frame = Frame(picture, self.count, self.count / self.fps, picture.shape[1::-1], **flags)
        self.count += 1
        outputs = self.pipeline.push(frame)
        self.events += [(each.frame.time, each.event) for each in outputs if isinstance(each, Happened)]
        return next((each.mask for each in outputs if isinstance(each, Masked)), None)

    def film(self, seconds, picture_at, **flags):
        return [self.show(picture_at(time), **flags) for time in self.times(seconds)]

    def said(self):
        return [event.type for _, event in self.events]

    def when(self, kind):
        return next(time for time, event in self.events if event.type == kind)


def started(scene, **settings):
    """A camera that has seen an empty scene for 3 seconds."""
    camera = Camera(**settings)
    camera.film(BOOTSTRAP + 1, lambda time: empty(scene, time))
    return camera
