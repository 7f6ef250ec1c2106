"""What happens in front of a camera, beyond the mask."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Event:
    type: str
    details: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values. A `box` is `[x, y, width, height]` in source pixels."""
