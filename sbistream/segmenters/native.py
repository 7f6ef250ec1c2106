"""The initializer's own mask."""

from typing import Any

from sbistream.arrays import Image
from sbistream.events.polygons import rasterize
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer
from sbistream.segmenters.base import Segmentation, Segmenter
from sbistream.settings import Settings


class Native(Segmenter):
    def __init__(self, settings: Settings, estimate: Estimate, initializer: Initializer[Any]) -> None:
        self._estimate = estimate
        self._initializer = initializer
        height, width = estimate.image.shape[:2]
        self._watched = ~rasterize(settings.ignore, (width, height))

    def apply(self, frame: Frame, learn: bool) -> Segmentation:
        return Segmentation(self._initializer.mask(frame, self._estimate) & self._watched, [])

    def rebase(self, estimate: Estimate) -> None:
        self._estimate = estimate

    def background(self) -> Image:
        return self._estimate.image
