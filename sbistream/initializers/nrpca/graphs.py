"""The paper's foreground and background graphs: each entry of X joins its pixel to its frame in one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbistream.initializers.nrpca.problem import (
    TILE,
    WHITE,
    Counts,
    Fit,
    Flags,
    Indices,
    Levels,
    Model,
    Problem,
    residual,
)
from sbistream.kernel import kernel

Bits = NDArray[np.uint32]
"""F itself: bit k % 32 of `bits[k // 32, h]` is set where pixel h is foreground in frame k."""
WORD = 32


@dataclass(frozen=True)
class Foreground:
    """A summary of the set F. All that is not in F is the background set B."""

    per_pixel: Counts
    """Each pixel's degree in F, for pixels outside the problem too."""
    per_frame: Counts
    """Each frame's degree in F, among the pixels inside."""
    darkest: Counts
    """Each pixel's lowest foreground level, or white."""
    inside: Flags

    def connectivity_checks(self) -> dict[str, bool]:
        """The paper's three necessary conditions for a connected background, and its sufficient one."""
        degrees = self.per_pixel[self.inside]
        pixels, frames = len(degrees), len(self.per_frame)
        every_pixel_shows = bool(degrees.max() < frames)
        return {
            "proposition_4": int(degrees.sum(dtype=np.int64)) <= pixels * frames - (pixels + frames - 1),
            "proposition_5": bool(self.per_frame.max() < pixels),
            "proposition_6": every_pixel_shows,
            "theorem_1": every_pixel_shows and bool(degrees.min() == 0),
        }


def split(problem: Problem, fit: Fit, threshold: float) -> tuple[Foreground, Bits]:
    """The entries whose residual is above `threshold`. The bits take an eighth of the window's memory."""
    inside = problem.inside.astype(np.int32)
    bits, per_frame, darkest = _census(problem.levels, problem.model(fit), inside, np.float32(threshold))
    per_pixel = np.bitwise_count(bits).sum(axis=0, dtype=np.int32)
    return Foreground(per_pixel, per_frame, darkest, problem.inside), bits


def background_components(problem: Problem, bits: Bits) -> int:
    return _components(bits, problem.pixels.copy(), np.arange(problem.frames))


@kernel
def _census(
    levels: Levels, model: Model, inside: Counts, threshold: np.float32
) -> tuple[Bits, Counts, Counts]:
    frames, pixels = levels.shape
    bits = np.zeros((-(-frames // WORD), pixels), np.uint32)
    per_frame, darkest = np.zeros(frames, np.int32), np.full(pixels, WHITE, np.int32)
    for start in range(0, pixels, TILE):
        tile = slice(start, start + TILE)
        scene, counted, low = model.scene[tile], inside[tile], darkest[tile]
        for k in range(frames):
            row, words, gain, offset = levels[k, tile], bits[k // WORD, tile], model.gain[k], model.offset[k]
            bit, count = np.uint32(1 << k % WORD), np.int32(0)
            for x in range(len(row)):
                hit = abs(residual(row[x], scene[x], gain, offset)) > threshold
                words[x] |= bit if hit else np.uint32(0)
                low[x] = min(low[x], np.int32(row[x]) if hit else np.int32(WHITE))
                count = np.int32(count + counted[x] * hit)
            per_frame[k] += count
    return bits, per_frame, darkest


@kernel
def _components(bits: Bits, pixels: Indices, frames: Indices) -> int:
    """Breadth-first search, which reorders `pixels` and `frames` into its two queues.

    A vertex looks only at those not yet reached, so each look reaches one or uses up an edge of F.
    """
    done_pixels = done_frames = reached_pixels = reached_frames = components = 0
    while done_frames < len(frames) or done_pixels < reached_pixels:
        if done_pixels < reached_pixels:
            h = pixels[done_pixels]
            done_pixels += 1
            for i in range(reached_frames, len(frames)):
                if not bits[frames[i] // WORD, h] >> frames[i] % WORD & 1:
                    frames[i], frames[reached_frames] = frames[reached_frames], frames[i]
                    reached_frames += 1
            continue
        if done_frames == reached_frames:
            reached_frames += 1
            components += 1
        k = frames[done_frames]
        done_frames += 1
        for i in range(reached_pixels, len(pixels)):
            if not bits[k // WORD, pixels[i]] >> k % WORD & 1:
                pixels[i], pixels[reached_pixels] = pixels[reached_pixels], pixels[i]
                reached_pixels += 1
    return components + len(pixels) - reached_pixels
