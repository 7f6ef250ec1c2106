"""The certificate of one solve: as JSON, and as a picture."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from sbistream.arrays import Image, Mask, Plane
from sbistream.initializers.nrpca.conditions import THEOREM_2_LIMIT, Verdict
from sbistream.initializers.nrpca.options import NrpcaOptions
from sbistream.initializers.nrpca.problem import WHITE, Flags, Problem, Vector
from sbistream.initializers.nrpca.reasons import blame, reasons
from sbistream.initializers.nrpca.region import certified_region
from sbistream.initializers.nrpca.solvers import Solution
from sbistream.initializers.nrpca.window import Window

TINTS = {
    "not asked about": (0, 0, 0),
    "over the limit": (0, 0, 255),
    "left out": (0, 255, 255),
    "certified, always background": (0, 255, 0),
    "certified, with foreground": (255, 96, 0),
}
"""BGR, mixed half and half with the background."""


@dataclass(frozen=True)
class Certificate:
    report: dict[str, Any]
    """Plain JSON values: what `sbistream certify --json` prints."""
    region: Mask
    """255 on the pixels that are certified as a problem of their own."""
    map: Image
    background: Plane
    """The luminance of the background, in the window's typical light."""
    illumination: Vector
    """v: each frame's background is (background + shift) * v - shift."""

    @property
    def certified(self) -> bool:
        return bool(self.report["certified"])

    @classmethod
    def of(cls, window: Window, problem: Problem, solution: Solution, options: NrpcaOptions) -> "Certificate":
        verdict = Verdict.on(problem, solution, options.threshold)
        region = certified_region(verdict, options.threshold)
        inside = region.problem.inside if region else np.zeros_like(problem.inside)
        report = {**_report(verdict, window, options), "region": _region_report(verdict, region, inside)}
        background = window.picture(to_levels(solution.fit.u, problem.shift))
        tints = np.array(list(TINTS.values()), np.uint8).take(window.picture(_kinds(verdict, inside)), axis=0)
        picture = cv2.addWeighted(cv2.cvtColor(background, cv2.COLOR_GRAY2BGR), 0.5, tints, 0.5, 0)
        mask = window.picture(inside * np.uint8(WHITE))
        return cls(report, mask, np.asarray(picture, np.uint8), background, solution.fit.v)


def to_levels(shifted: Vector, shift: float) -> Plane:
    return np.rint(np.clip(shifted - shift, 0, WHITE)).astype(np.uint8)


def note_thinning(report: dict[str, Any], stride: int) -> None:
    """Narrow the claim, if only one frame in `stride` was kept."""
    if stride > 1:
        report["stride"] = stride
        report["scope"] += (
            f" The window was thinned to about one frame in {stride} to fit max_window_mb:"
            " the claim is about the frames kept."
        )


def _report(verdict: Verdict, window: Window, options: NrpcaOptions) -> dict[str, Any]:
    problem, blamed = verdict.problem, blame(verdict, window)
    frames, height, width = window.grey.shape
    side, least_background, most_foreground = verdict.degrees()
    part = "" if problem.inside.all() else f"{len(problem.pixels):,} chosen pixels of "
    return {
        "certified": verdict.certified,
        "connected": verdict.components == 1,
        "identifiable": verdict.identifiable,
        "stationary": verdict.solution.stationarity.holds,
        "scope": (
            f"This is about the luminance of {part}{frames:,} frames at {width}x{height}, shifted by "
            f"{options.shift:g}, with residuals of up to {options.threshold:g} levels removed as noise."
        ),
        "reasons": reasons(verdict, blamed),
        **options.model_dump(),
        "frames": frames,
        "stride": 1,
        "width": width,
        "height": height,
        **_bounds(verdict),
        "repeated_side": side,
        "min_background_degree": least_background,
        "max_foreground_degree": most_foreground,
        "components": verdict.components,
        **verdict.foreground.connectivity_checks(),
        "theorem_2": max(verdict.pixel_share, verdict.frame_share) < THEOREM_2_LIMIT,
        "slope": verdict.solution.stationarity.slope,
        "objective": problem.objective(verdict.solution.fit),
        "blame": blamed,
    }


def _bounds(verdict: Verdict) -> dict[str, float]:
    names = "margin", "kappa", "c", "limit", "pixel_share", "frame_share"
    return {name: getattr(verdict, name) for name in names}


def _region_report(whole: Verdict, region: Verdict | None, inside: Flags) -> dict[str, Any]:
    counts = whole.foreground.per_pixel
    total = int(counts[whole.problem.inside].sum(dtype=np.int64))
    return {
        "pixels": int(inside.sum()),
        "share": float(inside.mean()),
        "foreground_share": int(counts[inside].sum(dtype=np.int64)) / total if total else float(inside.any()),
        "still_share": float(np.mean(whole.problem.inside & (counts == 0))),
        **(_bounds(region) if region else {}),
    }


def _kinds(whole: Verdict, inside: Flags) -> Plane:
    """Each pixel's place in `TINTS`."""
    counts = whole.foreground.per_pixel
    cases = [
        ~whole.problem.inside,
        ~inside & (counts >= whole.limit * whole.problem.frames),
        ~inside,
        counts == 0,
    ]
    return np.select(cases, list(range(len(cases))), len(cases)).astype(np.uint8)
