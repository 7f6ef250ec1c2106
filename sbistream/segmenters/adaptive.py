"""The default segmenter: a background that keeps adapting, with a threshold for each pixel."""

import cv2
import numpy as np

from sbistream.arrays import Image
from sbistream.colour import Colorimetry, Planes, to_bgr, to_planes
from sbistream.events.polygons import rasterize
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate
from sbistream.segmenters.base import Segmentation, Segmenter
from sbistream.settings import Settings


class Adaptive(Segmenter):
    def __init__(
        self, settings: Settings, image: Image, colorimetry: Colorimetry, window: list[Planes]
    ) -> None:
        self._planes = to_planes(image, colorimetry)
        height, width = image.shape[:2]
        self._watched = ~rasterize(settings.ignore, (width, height))
        self._limit = np.full((height, width), 18, np.uint8)

    def apply(self, frame: Frame, learn: bool) -> Segmentation:
        luma, known = frame.planes().y, self._planes.y
        raw = np.asarray(
            cv2.medianBlur(cv2.compare(cv2.absdiff(luma, known), self._limit, cv2.CMP_GT), 5), np.uint8
        )
        return Segmentation(raw & self._watched, [])

    def rebase(self, estimate: Estimate) -> None:
        self._planes = to_planes(estimate.image, self._planes.colorimetry)

    def background(self) -> Image:
        return to_bgr(self._planes)

    def state(self) -> dict[str, np.ndarray]:
        return {"limit": self._limit.copy()}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        if (state["limit"].shape, state["limit"].dtype) != (self._limit.shape, np.uint8):
            raise ValueError("it is for another picture size")
        self._limit[:] = state["limit"]
