"""NRPCA on a whole sequence, and its certificate. Only the luminance is held, at one byte a pixel."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sbistream.arrays import Mask
from sbistream.errors import InputError
from sbistream.frame import Frame
from sbistream.initializers.nrpca.certificate import Certificate, note_thinning
from sbistream.initializers.nrpca.options import NrpcaOptions
from sbistream.initializers.nrpca.problem import Flags, Problem
from sbistream.initializers.nrpca.solvers import restart, solve
from sbistream.initializers.nrpca.window import Window, luminance
from sbistream.limits import check_frame_size
from sbistream.settings import Settings

MAX_RESTARTS = 1_000_000


def certify(
    frames: Iterable[np.ndarray], *, restarts: int = 0, region: Mask | None = None, **options: Any
) -> Certificate:
    """Whether the segmentation of `frames` (BGR or grey uint8, one size) is the unique optimum of its model.

    `options` are those of the `nrpca` initializer, and `max_width` or `max_window_mb`. With a `region`, only
    the pixels where it is not zero are solved. `restarts` solves again from that many random starts.
    One TxHxW grey array is used in place, whatever its size.
    """
    general = {key: options.pop(key) for key in ("max_width", "max_window_mb") if key in options}
    settings, chosen = Settings.parse({"max_width": None, **general}), NrpcaOptions.parse(options)
    seeds = restart_seeds(restarts)
    if isinstance(frames, np.ndarray) and frames.ndim == 3 and frames.dtype == np.uint8 and not general:
        check_frame_size(frames.shape[2], frames.shape[1])
        if len(frames):
            return certify_window(Window.of(np.ascontiguousarray(frames)), chosen, region, seeds)
    numbered = (Frame.of(array, number, 0.0) for number, array in enumerate(frames))
    return certify_window(gather(numbered, settings), chosen, region, seeds)


def restart_seeds(restarts: int) -> range:
    if not isinstance(restarts, int | np.integer) or not 0 <= restarts <= MAX_RESTARTS:
        raise InputError(f"restarts: should be a whole number from 0 to {MAX_RESTARTS:,}")
    return range(restarts)


def certify_window(
    window: Window, options: NrpcaOptions, region: Mask | None = None, seeds: Iterable[int] = ()
) -> Certificate:
    """Solve and certify, then solve again from a random start for each of `seeds`."""
    window = window.squared(options)
    problem = Problem(window.levels, options.shift, _inside(window, region))
    solution = solve(problem, options.solver)
    certificate = Certificate.of(window, problem, solution, options)
    note_thinning(certificate.report, window.stride)
    if restarts := restart(problem, options.solver, solution.fit, seeds):
        certificate.report["restarts"] = restarts
    return certificate


def gather(frames: Iterable[Frame], settings: Settings) -> Window:
    """The luminance of `frames`, thinned evenly if it would pass the byte cap."""
    held = bytearray()  # grows in place, where stacking a list of frames would hold them twice
    numbers: list[int] = []
    stride, size, shape = 1, None, (0, 0)
    for position, frame in enumerate(frames):
        size = size or frame.source_size
        if frame.source_size != size:
            found = _text(frame.source_size)
            raise InputError(f"frame {frame.number} is {found}, but the first is {_text(size)}")
        if position % stride:
            continue
        grey = luminance(frame.reduced(settings.max_width).bgr())
        held += grey.data
        numbers.append(frame.number)
        shape = grey.shape
        if len(held) > settings.max_window_bytes and len(numbers) > 1:
            _keep_every_other(held, grey.size)
            numbers, stride = numbers[::2], 2 * stride
    if size is None:
        raise InputError("there are no frames")
    return Window(np.frombuffer(held, np.uint8).reshape(-1, *shape), size, numbers, stride)


def _keep_every_other(held: bytearray, step: int) -> None:
    kept = range(0, len(held), 2 * step)
    for start in kept:
        held[start // 2 : start // 2 + step] = held[start : start + step]
    del held[len(kept) * step :]


def _inside(window: Window, region: Mask | None) -> Flags:
    if region is None:
        return np.ones(window.levels.shape[1], np.bool_)
    if np.shape(region)[::-1] != window.size:
        raise InputError(
            f"the region is {_text(np.shape(region)[::-1])}, but the picture is {_text(window.size)}"
        )
    inside = window.flags(np.not_equal(region, 0).astype(np.uint8))
    if not inside.any():
        raise InputError("the region has no pixels")
    return inside


def _text(size: tuple[int, ...]) -> str:
    return "x".join(map(str, size))
