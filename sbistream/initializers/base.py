"""What an initializer is: it sees frames and returns the empty scene."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import cv2
import numpy as np

from sbistream.arrays import Image, Mask
from sbistream.frame import Frame
from sbistream.strict import Strict

OptionsT = TypeVar("OptionsT", bound=Strict)

DIFFERENCE_THRESHOLD = 20
"""Levels by which a channel must differ to count as foreground: the SBI paper's error threshold."""


@dataclass(frozen=True)
class Estimate:
    image: Image
    diagnostics: dict[str, Any] = field(default_factory=dict)
    """Plain JSON values, sent with the background."""
    maps: dict[str, Image] = field(default_factory=dict)
    """Pictures that explain the estimate, by name."""


class Initializer(ABC, Generic[OptionsT]):
    Options: ClassVar[type[Strict]] = Strict
    keeps_learning: ClassVar[bool] = True
    """False for a method that runs at a bootstrap only, and leaves its background to the segmenter."""

    def __init__(self, options: OptionsT, seconds: float, max_bytes: int) -> None:
        """`seconds` and `max_bytes` bound the frames that a method may hold."""
        self.options = options
        self.seconds = seconds
        self.max_bytes = max_bytes

    @abstractmethod
    def add(self, frame: Frame) -> None:
        """Take in a frame. All have one size. The caller may reuse the frame's memory afterwards."""

    @abstractmethod
    def snapshot(self) -> Callable[[], Estimate]:
        """Quickly capture what has been added, and return the slow rest of the work.

        That runs in another thread, one at a time, while `add` and `mask` go on if the method keeps learning.
        """

    def mask(self, frame: Frame, estimate: Estimate) -> Mask:
        """The method's own mask for a frame that has not been added yet, given its latest estimate."""
        blue, green, red = cv2.split(cv2.absdiff(frame.bgr(), estimate.image))
        largest = cv2.max(cv2.max(blue, green), red)
        return np.asarray(cv2.threshold(largest, DIFFERENCE_THRESHOLD, 255, cv2.THRESH_BINARY)[1], np.uint8)

    def state(self) -> dict[str, np.ndarray]:
        """Copies of what has been learnt, beyond the background, that should survive a restart."""
        return {}

    def restore(self, state: dict[str, np.ndarray], background: Image) -> None:
        """Continue from `state()`. Raise `ValueError` if it does not fit: it comes from a file."""
