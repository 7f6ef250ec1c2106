"""Compiles or loads kernels before a camera's clock starts. As a program, it fills the cache."""

import threading
from dataclasses import replace
from itertools import islice

from sbistream import initializers
from sbistream.pipeline import Masked, Pipeline
from sbistream.settings import Settings
from sbistream.sources.synthetic import FPS, street_frames

WINDOW = 34
"""Frames: some of patchwork's kernels first run at the 33rd."""

_lock = threading.Lock()
_warm: set[str] = set()


def warm_up(settings: Settings) -> None:
    """Run a few small frames through these methods, once per process."""
    methods = settings.model_dump(include={"initializer", "segmenter"})
    with _lock:
        if repr(methods) in _warm:
            return
        brief = Settings.parse(methods | {"bootstrap": WINDOW / FPS, "refresh": 2 / FPS, "max_width": 80})
        pipeline = Pipeline(brief)
        for frame in islice(street_frames(), WINDOW + 4):
            outputs = pipeline.push(replace(frame, picture=frame.planes()))
        masked = next(output for output in outputs if isinstance(output, Masked))
        masked.regions()
        masked.frame.bgr()
        resumed = Pipeline(brief)
        resumed.resume(pipeline.state() or {})
        resumed.push(frame)
        _warm.add(repr(methods))


if __name__ == "__main__":
    for name in initializers.names():
        for segmenter in "adaptive", "native":
            warm_up(Settings.parse({"initializer": name, "segmenter": segmenter}))
