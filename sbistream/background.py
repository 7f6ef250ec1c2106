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
from sbistream.initializers.windowed import Windowed, whole_capacity
from sbistream.limits import check_frame_size
from sbistream.settings import Settings

TALLEST_SLIVER = 16
"""An N x H x 3 array is taken for grey frames three pixels wide only up to this H."""


def estimate_background(
    frames: Iterable[np.ndarray], initializer: str = "patchwork", **options: Any
) -> Image:
    """The empty scene behind `frames` (BGR or grey uint8, one size), as a BGR image.

    `options` are the initializer's own, and `max_width` or `max_window_mb`.
    """
    general: dict[str, Any] = {"max_width": None}
    for key in {"max_width", "max_window_mb"} & options.keys():
        general[key] = options.pop(key)
    settings = Settings.parse({**general, "initializer": {"name": initializer, **options}})
    if isinstance(frames, np.ndarray):
        if frames.shape[2:] == (3,) and frames.shape[1] > TALLEST_SLIVER:
            raise InputError(f"an array of {frames.shape} is one picture; give a sequence of them")
        if _needs_no_copy(frames, settings) and isinstance(method := _created(settings), Windowed):
            check_frame_size(frames.shape[2], frames.shape[1])
            return method.estimate(frames).image
    numbered = (Frame.of(array, number, number / settings.source_fps) for number, array in enumerate(frames))
    return fed_with(numbered, settings).snapshot()().image


def fed_with(frames: Iterable[Frame], settings: Settings) -> Initializer[Any]:
    """The chosen initializer, after it has seen all of `frames`."""
    initializer = _created(settings)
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


def _created(settings: Settings) -> Initializer[Any]:
    choice = settings.initializer
    return initializers.create(choice.name, choice.options, math.inf, settings.max_window_bytes)


def _needs_no_copy(frames: np.ndarray, settings: Settings) -> bool:
    """Whether `frames` already is the stack that a window would build from it."""
    is_stack = frames.dtype == np.uint8 and frames.shape[3:] == (3,) and frames.size and frames.flags.carray
    if not is_stack or settings.max_width:
        return False
    return len(frames) <= whole_capacity(settings.max_window_bytes, frames[0].nbytes)
