"""Initializers that misbehave inside a worker, as a user's plug-in might."""

import ctypes
import time
from pathlib import Path

from sbistream.initializers.median import Median

CURSES = {"crash": lambda: ctypes.string_at(0), "hang": lambda: time.sleep(999), "raise": lambda: 1 / 0}


class Cursed(Median):
    """Does, once, what the file `curse` beside this one says."""

    def add(self, frame):
        curse = Path(__file__).with_name("curse")
        if curse.exists():
            what = curse.read_text()
            curse.unlink()
            CURSES[what]()
        super().add(frame)


class Slow(Median):
    def add(self, frame):
        time.sleep(0.25)
        super().add(frame)
