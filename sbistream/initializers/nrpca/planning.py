"""Whether a scene could be certified, from what is known before there is footage.

Each object is taken as the rectangle that holds it, which can only make things worse (Propositions 1 and 2).
The rest is taken at its worst too: every pass crosses one pixel, objects that are in view together cross it
one after another, and the scene runs from black to white.
"""

import math
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from sbistream.frame import reduced_size
from sbistream.initializers.nrpca.conditions import THEOREM_2_LIMIT, share_limit
from sbistream.initializers.nrpca.options import MOST_SHIFT
from sbistream.initializers.nrpca.problem import WHITE
from sbistream.initializers.windowed import FRAME_OVERHEAD, MOST_FRAMES
from sbistream.limits import check_frame_size
from sbistream.strict import Strict

Side = Annotated[int, Field(ge=1, le=100_000)]
Speed = Annotated[float, Field(ge=-1e9, le=1e9)]

WINDOW_BYTES = 9.75
"""The most that a pixel of a rolling window counts for against `max_window_mb`, with room for the solve."""
SLOWEST = 1e-9
"""Pixels a second under which an object is standing still."""


class Scene(Strict):
    resolution: tuple[Side, Side]
    object: tuple[Side, Side]
    speed: tuple[Speed, Speed]
    """Pixels a second, across and down."""
    passes: float = Field(ge=1e-9, le=1e9)
    """Objects a minute."""
    objects: int = Field(ge=1, le=1_000_000)
    """Most in view at once."""
    fps: float = Field(ge=0.001, le=1000)
    shift: float = Field(ge=1, le=MOST_SHIFT)
    max_width: int = Field(ge=16)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        check_frame_size(*self.resolution)
        if any(side > most for side, most in zip(self.object, self.resolution, strict=True)):
            raise ValueError("the object is larger than the picture")
        return self


def plan(scene: Scene) -> dict[str, Any]:
    """Plain JSON values. The window's length and memory are None where no window will do."""
    size = reduced_size(scene.resolution, scene.max_width)
    factor = scene.resolution[0] // size[0]
    # Reducing the picture spreads an object over the merged pixels that it touches.
    sides = [side + factor - 1 for side in scene.object]
    frame_share = min(scene.objects * math.prod(-(-side // factor) for side in sides) / math.prod(size), 1.0)
    crossing = _crossing_frames(sides, scene)
    period = max(math.floor(scene.objects * 60 * scene.fps / scene.passes), 1)
    pixel_share = min(scene.objects * crossing / period, 1.0) if crossing else 1.0
    limit = share_limit(1 + WHITE / scene.shift)
    reasons = _reasons(scene, (frame_share, pixel_share), crossing, limit)
    window = _window(scene.objects * crossing, period, limit) if crossing and not reasons else None
    return {
        "certifiable": not reasons,
        "reasons": reasons,
        "width": size[0],
        "height": size[1],
        "limit": limit,
        "frame_share": frame_share,
        "pixel_share": pixel_share,
        "theorem_2": max(frame_share, pixel_share) < THEOREM_2_LIMIT,
        "crossing_frames": crossing,
        "window": window and _cost(window[0], math.prod(size), scene.fps),
        "any_window_from": window and _cost(window[1], math.prod(size), scene.fps),
    }


def _crossing_frames(sides: list[int], scene: Scene) -> int | None:
    """Frames for which one pass covers a pixel (Remark 2), or None for an object that stands still."""
    spans = [
        side * scene.fps / abs(v) for side, v in zip(sides, scene.speed, strict=True) if abs(v) > SLOWEST
    ]
    return math.ceil(min(spans)) if spans else None


def _window(covered: int, period: int, limit: float) -> tuple[int, int]:
    """For a pixel that is `covered` once a `period`: the shortest window that always passes, and the length
    from which all do. Between the two, a window just over some whole periods can catch a pass too many."""
    periods = math.floor(covered * (1 - limit) / (limit * period - covered)) + 1
    return math.floor(covered / limit) + 1, math.floor(periods * covered / limit) + 1


def _cost(frames: int, pixels: int, fps: float) -> dict[str, float | None]:
    held = frames + 1  # a rolling window has a frame at each end of its span
    daemon_bytes = held * (pixels * WINDOW_BYTES + FRAME_OVERHEAD)
    return {
        "frames": frames,
        "seconds": frames / fps,
        "certify_mb": math.ceil(frames * pixels / 1e6),
        "max_window_mb": math.ceil(daemon_bytes / 1e6) if held <= MOST_FRAMES else None,
    }


def _reasons(scene: Scene, shares: tuple[float, float], crossing: int | None, limit: float) -> list[str]:
    frame_share, pixel_share = shares
    found = []
    if frame_share >= limit:
        found.append(
            f"The objects cover {frame_share:.2%} of a frame, and must stay under {limit:.2%}. "
            "It takes a wider view, or fewer objects at once."
        )
    if crossing is None:
        found.append("An object that stands still hides its pixels for good.")
    elif pixel_share >= limit:
        found.append(
            f"A pixel on the objects' path is covered {pixel_share:.2%} of the time, and must stay under "
            f"{limit:.2%}. It takes faster objects, or under {60 * scene.fps * limit / crossing:.3g} passes "
            "a minute."
        )
    if found and max(shares) < THEOREM_2_LIMIT:
        found.append(f"A larger shift would help, as the limit then rises towards {THEOREM_2_LIMIT:.2%}.")
    return found
