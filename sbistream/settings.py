"""What the pipeline can be told. Durations are seconds, and positions and areas are shares of the frame."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from sbistream import initializers
from sbistream.strict import AnyCase, Strict


def _check_name(name: str) -> str:
    if not name.isprintable() or not 0 < len(name.encode()) <= 128 or "/" in name or name.startswith("."):
        raise ValueError("a name has 1 to 128 bytes of printable text, no '/', and no '.' at its start")
    return name


Name = Annotated[str, AfterValidator(_check_name)]
Share = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=1000)]


class InitializerChoice(Strict):
    """An initializer's name, with its own options beside it."""

    model_config = ConfigDict(extra="allow")

    name: Annotated[str, AnyCase] = "patchwork"

    @property
    def options(self) -> dict[str, Any]:
        return self.model_extra or {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        initializers.check(self.name, self.options)
        return self


def _spell_out(choice: object) -> object:
    return {"name": choice} if isinstance(choice, str) else choice


NameOrChoice = Annotated[InitializerChoice, BeforeValidator(_spell_out, str | InitializerChoice)]


class Zone(Strict):
    polygon: Polygon = [(0, 0), (1, 0), (1, 1), (0, 1)]
    """Corners as `[x, y]` shares of the frame. The whole frame by default."""
    min_area: Share = 0.001
    """Share of the frame that must be foreground inside the zone."""
    min_duration: float = Field(0.4, ge=0)
    """Seconds that motion must last before it is reported, which leaves out insects."""
    off_delay: float = Field(3, ge=0)
    """Seconds without motion before its end is reported."""


class Settings(Strict):
    initializer: NameOrChoice = InitializerChoice()
    """How the background is estimated: a name, or `{name: ..., option: ...}`."""
    segmenter: Annotated[Literal["adaptive", "native"], AnyCase] = "adaptive"
    """How masks are made. `native` is the initializer's own mask."""
    bootstrap: float = Field(10, gt=0, le=86400)
    """Seconds of footage behind the first background. No mask is published before they have passed."""
    window: float | None = Field(None, gt=0, le=86400)
    """Seconds of footage behind each later estimate of a windowed initializer. `bootstrap` by default."""
    refresh: float = Field(30, gt=0)
    """Seconds between backgrounds."""
    max_window_mb: float = Field(512, gt=0)
    """Most memory for the frames that a window holds. Past it, frames are thinned evenly."""
    max_width: int | None = Field(960, ge=16)
    """A wider frame is reduced by the smallest whole factor that fits. `null` keeps the full size."""
    fps: float | None = Field(None, gt=0)
    """Most frames a second to process."""
    source_fps: float = Field(25, gt=0, le=1000)
    """Frame rate of input that has no clock, such as a folder of images."""
    sensitivity: Share = 0.5
    """Higher finds fainter objects, and more false ones."""
    min_area: Share = 0.0002
    """Share of the frame that the smallest object covers."""
    absorb_after: float = Field(300, gt=0)
    """Seconds that something must stay still before it joins the background."""
    ignore: list[Polygon] = []
    """Areas that are never foreground: polygons with corners as `[x, y]` shares of the frame."""
    zones: dict[Name, Zone] = Field({}, max_length=64)
    """Named areas, each with its own `motion_start` and `motion_end` events."""

    @property
    def max_window_bytes(self) -> int:
        return int(self.max_window_mb * 1e6)


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` applied. A dotted key, such as `initializer.shift`, reaches inside a value."""
    result = dict(base)
    for key, value in changes.items():
        head, dot, rest = key.partition(".")
        if dot:
            inner = _spell_out(result.get(head)) if head == "initializer" else result.get(head)
            value = merged(inner if isinstance(inner, Mapping) else {}, {rest: value})
        result[head] = value
    return result
