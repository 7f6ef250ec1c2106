"""Motion that starts and ends in a zone."""

import cv2

from sbistream.arrays import Mask
from sbistream.events import Event
from sbistream.events.polygons import rasterize
from sbistream.frame import Size
from sbistream.settings import Zone

FLICKER = 0.15
"""Seconds for which a mask may lose an object without restarting the count towards `min_duration`."""


class ZoneWatch:
    def __init__(self, name: str, zone: Zone, size: Size) -> None:
        self._name = name
        self._zone = zone
        inside = rasterize([zone.polygon], size)
        x, y, width, height = cv2.boundingRect(inside)
        self._box = slice(y, y + height), slice(x, x + width)
        self._inside = inside[self._box].copy()
        # A zone smaller than `min_area` could otherwise never report.
        self._least = max(min(zone.min_area * inside.size, cv2.countNonZero(inside) / 2), 1)
        self._since: float | None = None
        self._last = 0.0
        self.active = False

    def update(self, mask: Mask, time: float) -> list[Event]:
        if cv2.countNonZero(cv2.bitwise_and(mask[self._box], self._inside)) >= self._least:
            self._since = time if self._since is None else self._since
            self._last = time
            if not self.active and time - self._since >= self._zone.min_duration - 1e-6:
                self.active = True
                return [Event("motion_start", {"zone": self._name})]
        elif time - self._last >= (self._zone.off_delay if self.active else FLICKER) - 1e-6:
            return self.end()
        return []

    def end(self) -> list[Event]:
        """Close any motion in progress."""
        since, active = self._since, self.active
        self._since, self.active = None, False
        if not active or since is None:
            return []
        return [Event("motion_end", {"zone": self._name, "duration": round(self._last - since, 3)})]
