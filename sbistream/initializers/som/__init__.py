"""SC-SOBS: a small self-organizing map per pixel, which learns one frame at a time and holds none."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sbistream.arrays import Image, Mask
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer
from sbistream.initializers.som.hexcone import UNIT, to_bgr
from sbistream.initializers.som.model import Model
from sbistream.strict import Strict

HALF_RATE_FRAME = 25
"""The training frame at which the learning rate has halved. It falls as 1/t, which needs no known end."""


class SomOptions(Strict):
    size: int = Field(3, ge=2, le=5)
    """Neurons along each side of a pixel's map."""
    training_threshold: float = Field(1, gt=0, le=5)
    """Squared distance in the unit hexcone up to which a pixel matches its map during training."""
    threshold: float = Field(0.008, gt=0, le=5)
    """The same after training, and for every mask."""
    training_rate: float = Field(1, gt=0, le=1)
    """Share of the way that a winner moves to its pixel at the start of training."""
    rate: float = Field(0.05, ge=0.01, le=1)
    """The same after training, and the least during it."""


class Som(Initializer[SomOptions]):
    """Trains for its first `seconds`, taking in nearly everything, and then learns only what matches."""

    Options = SomOptions

    def __init__(self, options: SomOptions, seconds: float, max_bytes: int) -> None:
        super().__init__(options, seconds, max_bytes)
        self._model: Model | None = None
        self._training_ends = np.inf
        self._trained = 0
        self._masked: Frame | None = None

    def add(self, frame: Frame) -> None:
        options, rate = self.options, self.options.rate
        if self._model is None:
            self._model = Model(frame.bgr(), options.size)
            self._training_ends = frame.time + self.seconds
        if frame.time < self._training_ends:
            self._model.compare(frame.bgr(), options.training_threshold)
            rate = max(options.training_rate / (1 + self._trained / HALF_RATE_FRAME), rate)
            self._trained += 1
        elif frame is not self._masked:
            self._model.compare(frame.bgr(), options.threshold)
        self._masked = None
        self._model.learn(rate, options.threshold)

    def mask(self, frame: Frame, estimate: Estimate) -> Mask:
        self._learnt.compare(frame.bgr(), self.options.threshold)
        self._masked = frame
        return self._learnt.foreground()

    def snapshot(self) -> Callable[[], Estimate]:
        points, width, trained = self._learnt.background(), self._learnt.width, self._trained
        return lambda: Estimate(to_bgr(points, width), {"training_frames": trained})

    def weights(self) -> NDArray[np.uint8]:
        """Every neuron as a picture: (size * size) x H x W x 3, BGR."""
        return np.stack([to_bgr(points, self._learnt.width) for points in self._learnt.layers()])

    def state(self) -> dict[str, np.ndarray]:
        if self._model is None:
            return {}
        return {"neurons": self._model.neurons.copy(), "ballot": self._model.ballot.copy()}

    def restore(self, state: dict[str, np.ndarray], background: Image) -> None:
        model = Model(background, self.options.size)
        for name, array in ("neurons", model.neurons), ("ballot", model.ballot):
            saved = state.get(name)
            if saved is None or (saved.shape, saved.dtype) != (array.shape, array.dtype):
                raise ValueError("it holds no self-organizing map of this size")
            if saved.min() < -UNIT or saved.max() > UNIT:
                raise ValueError("its self-organizing map is damaged")
            array[:] = saved
        self._model, self._training_ends, self._masked = model, -np.inf, None

    @property
    def _learnt(self) -> Model:
        assert self._model is not None, "no frame has been added"
        return self._model
