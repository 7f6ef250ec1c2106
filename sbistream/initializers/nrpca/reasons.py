"""Why a window is not certified: what failed, what is to blame, and what would change it."""

import math
from typing import Any

import numpy as np

from sbistream.initializers.nrpca.conditions import CONSTANT, THEOREM_2_LIMIT, Verdict
from sbistream.initializers.nrpca.options import MOST_SHIFT
from sbistream.initializers.nrpca.problem import Indices
from sbistream.initializers.nrpca.stationarity import FLAT
from sbistream.initializers.nrpca.window import Window

MOST_SPANS = 8
"""Runs of frames that are listed, so that a certificate stays small."""


def blame(verdict: Verdict, window: Window) -> dict[str, Any]:
    """The pixels and frames that are over the limit of condition (4), and the worst of each."""
    problem, foreground = verdict.problem, verdict.foreground
    per_pixel = foreground.per_pixel * problem.inside
    pixels = np.flatnonzero(per_pixel >= verdict.limit * problem.frames)
    frames = np.flatnonzero(foreground.per_frame >= verdict.limit * len(problem.pixels))
    x, y = window.position(int(per_pixel.argmax()))
    return {
        "pixels": len(pixels),
        "worst_pixel": {"x": x, "y": y, "frames": int(per_pixel.max())} if len(pixels) else None,
        "frames": len(frames),
        "worst_frame": window.numbers[int(foreground.per_frame.argmax())] if len(frames) else None,
        "frame_spans": [[window.numbers[first], window.numbers[last]] for first, last in _spans(frames)],
    }


def _spans(frames: Indices) -> list[tuple[int, int]]:
    """The longest runs of consecutive `frames`, in order."""
    firsts, lasts = frames[np.diff(frames, prepend=-2) > 1], frames[np.diff(frames, append=-1) != 1]
    longest = np.sort(np.argsort(firsts - lasts, kind="stable")[:MOST_SPANS])
    return [(int(firsts[i]), int(lasts[i])) for i in longest]


def reasons(verdict: Verdict, blamed: dict[str, Any]) -> list[str]:
    """Plain sentences. There are none for a certified window."""
    found = []
    if verdict.components > 1:
        found.append(_disconnected(verdict))
    if blamed["pixels"]:
        found.append(_covered_too_long(verdict, blamed))
    if blamed["frames"]:
        found.append(_too_crowded(verdict, blamed))
    if not verdict.identifiable:
        found += _other_settings(verdict)
    if not verdict.solution.stationarity.holds:
        found.append(
            "The solver stopped at a point that is not shown to be stationary: the objective's slope is "
            f"{verdict.solution.stationarity.slope:.2%}, and {FLAT:.1%} is allowed. "
            "The other solver, or a larger shift, may reach one."
        )
    return found


def _disconnected(verdict: Verdict) -> str:
    problem, foreground = verdict.problem, verdict.foreground
    hidden = np.count_nonzero(foreground.per_pixel[problem.inside] == problem.frames)
    filled = np.count_nonzero(foreground.per_frame == len(problem.pixels))
    return (
        f"Connectivity fails: the background falls into {verdict.components:,} parts whose brightness "
        f"nothing ties together (pixels never background: {hidden:,}; frames with none: {filled:,}). "
        "One frame that shows the whole scene, and one pixel that is never covered, would join them."
    )


def _covered_too_long(verdict: Verdict, blamed: dict[str, Any]) -> str:
    worst, problem = blamed["worst_pixel"], verdict.problem
    return (
        f"Condition (4) fails because {blamed['pixels']:,} of {len(problem.pixels):,} pixels are covered too "
        f"long: each must be foreground in under {verdict.limit:.2%} of the frames. The worst, at "
        f"x={worst['x']} y={worst['y']}, is foreground in {worst['frames']:,} of {problem.frames:,} "
        f"({verdict.pixel_share:.2%}). A window of {math.floor(worst['frames'] / verdict.limit) + 1:,} "
        "frames would meet this bound, if nothing more covered those pixels."
    )


def _too_crowded(verdict: Verdict, blamed: dict[str, Any]) -> str:
    spans = ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in blamed["frame_spans"])
    return (
        f"Condition (4) fails because {blamed['frames']:,} of {verdict.problem.frames:,} frames are too "
        f"crowded (chiefly {spans}): foreground must cover under {verdict.limit:.2%} of each. In the worst, "
        f"frame {blamed['worst_frame']}, it covers {verdict.frame_share:.2%}. A longer window cannot help: "
        "it takes a window without those frames, or a view with over "
        f"{verdict.frame_share / verdict.limit:.2f} times the area."
    )


def _other_settings(verdict: Verdict) -> list[str]:
    found = []
    if (shift := _shift_needed(verdict)) <= MOST_SHIFT:
        found.append(
            f"The contrast is partly to blame (kappa is {verdict.kappa:.3f} and c is {verdict.c:.3f}): "
            f"a shift of about {shift:.0f} should meet condition (4)."
        )
    found.append(
        f"The threshold would have to be at least {_threshold_needed(verdict)} for the worst pixel and frame "
        "to pass, and fainter objects would then count as noise."
    )
    return found


def _shift_needed(verdict: Verdict) -> float:
    """From κ/√c − 1, which falls about as 1/shift. Infinite where no shift will do."""
    share = max(verdict.pixel_share, verdict.frame_share)
    if share >= THEOREM_2_LIMIT:
        return math.inf
    allowed = ((1 - share) / share / CONSTANT) ** 0.25
    least = verdict.problem.shift * (verdict.kappa / math.sqrt(verdict.c) - 1) / (allowed - 1)
    return float(f"{1.2 * least:.2g}")


def _threshold_needed(verdict: Verdict) -> int:
    problem, foreground = verdict.problem, verdict.foreground
    u, v = verdict.solution.fit
    h, k = (foreground.per_pixel * problem.inside).argmax(), foreground.per_frame.argmax()
    lines = problem.levels[:, h] - u[h] * v, (problem.levels[k] - u * v[k])[problem.inside]
    # Only the largest residuals, fewer than the limit's share, may stay above the threshold.
    ordered = (np.sort(np.abs(line + problem.shift)) for line in lines)
    return math.ceil(max(float(sizes[-math.ceil(verdict.limit * len(sizes))]) for sizes in ordered))
