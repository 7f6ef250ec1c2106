"""The problem ‖X − uvᵀ‖₁ + λ|uᵀu − vᵀv| with u, v ≥ 0, where X is a window's luminance plus a shift.

X itself is never formed: kernels read the uint8 levels, and the shift goes into per-frame terms.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbistream.kernel import inlined, kernel

Levels = NDArray[np.uint8]
"""Frames x pixels, C-contiguous."""
Vector = NDArray[np.float64]
Singles = NDArray[np.float32]
Flags = NDArray[np.bool_]
Counts = NDArray[np.int32]
Indices = NDArray[np.intp]

WHITE = 255
TILE = 2048
"""Pixels that a kernel takes through all the frames at once, so that their running sums stay in L1."""


class Fit(NamedTuple):
    """A background `u` per pixel and an illumination `v` per frame. Only their product matters."""

    u: Vector
    v: Vector


class Model(NamedTuple):
    """A fit's uvᵀ − shift as `scene * gain + offset`, which float32 holds accurately at any shift."""

    scene: Singles
    gain: Singles
    offset: Singles


@dataclass(frozen=True)
class Problem:
    """Only the pixels `inside` belong to X. The others are fitted with the same v, but have no say in it."""

    levels: Levels
    shift: float
    inside: Flags

    @classmethod
    def whole(cls, levels: Levels, shift: float) -> "Problem":
        return cls(levels, shift, np.ones(levels.shape[1], np.bool_))

    @property
    def frames(self) -> int:
        return len(self.levels)

    @cached_property
    def pixels(self) -> Indices:
        return np.flatnonzero(self.inside)

    def model(self, fit: Fit) -> Model:
        u, v = fit
        return Model(*(part.astype(np.float32) for part in (u - self.shift, v, self.shift * (v - 1))))

    def balanced(self, fit: Fit) -> Fit:
        """The inside of `fit` with u and v at equal RMS: where the regulariser vanishes once X is square."""
        u, v = fit.u[self.pixels], fit.v
        scale = (np.mean(v * v) / np.mean(u * u)) ** 0.25
        return Fit(u * scale, v / scale)

    def objective(self, fit: Fit) -> float:
        """The objective of the balanced fit, per entry of X: a mean absolute residual in grey levels."""
        return float(_absolute_sums(self.levels, *self.model(fit))[self.pixels].mean() / self.frames)


@inlined
def residual(level: np.uint8, scene: np.float32, gain: np.float32, offset: np.float32) -> np.float32:
    return np.float32(level) - (scene * gain + offset)


@kernel
def _absolute_sums(levels: Levels, scene: Singles, gain: Singles, offset: Singles) -> Vector:
    sums = np.zeros(levels.shape[1])
    for start in range(0, levels.shape[1], TILE):
        tile, totals = scene[start : start + TILE], sums[start : start + TILE]
        for k in range(len(levels)):
            row, g, o = levels[k, start : start + TILE], gain[k], offset[k]
            for x in range(len(row)):
                totals[x] += abs(residual(row[x], tile[x], g, o))
    return sums
