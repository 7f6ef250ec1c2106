"""The pipeline in the shape of OpenCV's background subtractors."""

from typing import Any

import numpy as np

from sbistream.arrays import Image, Mask
from sbistream.errors import InputError
from sbistream.events import Event
from sbistream.frame import Frame, enlarge_mask
from sbistream.pipeline import Happened, Masked, Pipeline
from sbistream.settings import Settings


class Subtractor:
    """Stands where `cv2.createBackgroundSubtractorMOG2()` stood.

    `fps` is the rate at which the frames were filmed, which turns the settings' seconds into frames. Other
    keywords are those of `Settings`; frames are processed at full size unless `max_width` is given.
    """

    def __init__(self, fps: float = 25, **settings: Any) -> None:
        self.settings = Settings.parse({"max_width": None, "source_fps": fps, **settings})
        self.events: list[Event] = []
        """What happened at the latest frame."""
        self._pipeline = Pipeline(self.settings)
        self._count = 0

    @property
    def ready(self) -> bool:
        """Whether the bootstrap window has passed. Until then masks are all zero."""
        return self._pipeline.ready

    def apply(self, image: np.ndarray, fgmask: Mask | None = None, learningRate: float = -1) -> Mask:
        """The 0/255 mask of a BGR, BGRA or grey uint8 frame, at its size, written to `fgmask` if that fits.

        A `learningRate` of 0 leaves the model as it is. One of 1 starts a new bootstrap, as in OpenCV. Any
        other value learns at the model's own pace.
        """
        if fgmask is not None and not isinstance(fgmask, np.ndarray):
            raise InputError("the second argument is `fgmask`; give the rate as `learningRate=`")
        frame = Frame.of(image, self._count, self._count / self.settings.source_fps)
        self._count += 1
        outputs = self._pipeline.bootstrap_again("asked for") if learningRate >= 1 and self.ready else []
        self._pipeline.learning = learningRate != 0
        outputs += self._pipeline.push(frame)
        self.events = [output.event for output in outputs if isinstance(output, Happened)]
        masks = [output.mask for output in outputs if isinstance(output, Masked)]
        mask = enlarge_mask(masks[0], frame.size) if masks else np.zeros(image.shape[:2], np.uint8)
        if fgmask is None or (fgmask.shape, fgmask.dtype) != (mask.shape, mask.dtype):
            return mask
        fgmask[:] = mask
        return fgmask

    def getBackgroundImage(self) -> Image | None:
        """The empty scene as BGR, at the processed size. None until `ready`."""
        image = self._pipeline.background()
        return None if image is None else image.copy()
