"""One background from a whole sequence: the scene background initialization task."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from sbistream import initializers
from sbistream.arrays import Image
from sbistream.errors import InputError
from sbistream.frame import Frame
from sbistream.initializers.base import Initializer
from sbistream.settings import Settings


def estimate_background(
    frames: Iterable[np.ndarray], initializer: str = "patchwork", **options: Any
) -> Image:
    """The empty scene behind `frames` (BGR or grey uint8, one size), as a BGR image.

    `options` are the initializer's own, and `max_width` or `max_window_mb`.
    """
    general = {key: options.pop(key) for key in ("max_width", "max_window_mb") if key in options}
    settings = Settings.parse({"max_width": None, **general, "initializer": {"name": initializer, **options}})
    numbered = (Frame.of(array, number, number / settings.source_fps) for number, array in enumerate(frames))
    return fed_with(numbered, settings).snapshot()().image


def fed_with(frames: Iterable[Frame], settings: Settings) -> Initializer[Any]:
    """The chosen initializer, after it has seen all of `frames`."""
    choice = settings.initializer
    initializer = initializers.create(choice.name, choice.options, math.inf, settings.max_window_bytes)
    size = None
    for frame in frames:
        size = size or frame.size
        if frame.size != size:
            raise InputError(
                "frame {} is {}x{}, but the first is {}x{}".format(frame.number, *frame.size, *size)
            )
        initializer.add(frame.reduced(settings.max_width))
    if size is None:
        raise InputError("there are no frames")
    return initializer
