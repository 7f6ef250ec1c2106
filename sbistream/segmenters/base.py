"""What a segmenter is."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from sbistream.arrays import Image, Mask
from sbistream.events import Event
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate


class Segmentation(NamedTuple):
    mask: Mask
    """A new array, which the caller keeps."""
    events: list[Event]


class Segmenter(ABC):
    @abstractmethod
    def apply(self, frame: Frame, learn: bool) -> Segmentation:
        """Segment a frame and, if `learn`, adapt to it."""

    @abstractmethod
    def rebase(self, estimate: Estimate) -> None:
        """Take up a newer estimate from an initializer that keeps learning."""

    @abstractmethod
    def background(self) -> Image:
        """The empty scene as it is now."""

    def state(self) -> dict[str, np.ndarray]:
        """Copies of what has been learnt, beyond the background, that should survive a restart."""
        return {}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        """Continue from `state()`. Raise `ValueError` if it does not fit: it comes from a file."""
