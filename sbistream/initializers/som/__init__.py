"""SC-SOBS: a small self-organizing map per pixel, which learns one frame at a time and holds none."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sbistream.arrays import Image, Mask, Plane
from sbistream.frame import Frame
from sbistream.initializers.base import Estimate, Initializer
from sbistream.initializers.som.hexcone import HIGHEST, Points, to_bgr, to_hexcone
from sbistream.initializers.som.neurons import MATCH, OBJECT, SHADOW, adapt, compete, gather
from sbistream.initializers.som.vote import LONGEST_LEAD, vote
from sbistream.strict import Strict

HALF_RATE_FRAME = 25
"""The training frame at which the learning rate has halved. It falls as 1/t, which needs no known end."""

COHERENCE_SIDE = 5
"""Pixels across the neighbourhood whose majority decides."""


class SomOptions(Strict):
    size: int = Field(3, ge=2, le=5)
    """Neurons along each side of a pixel's map."""
    training_threshold: float = Field(1, gt=0, le=5)
    """Squared distance in the unit hexcone up to which a pixel matches its map during training."""
    threshold: float = Field(0.008, gt=0, le=5)
    """The same after training, and for every mask."""
    training_rate: float = Field(1, gt=0, le=1)
    """Share of the way that a winner moves to its pixel at the start of training."""
    rate: float = Field(0.05, gt=0, le=1)
    """The same after training, and the least during it."""


class Model(NamedTuple):
    neurons: Points
    ballot: Points


class Contest(NamedTuple):
    """How a frame compares with the neurons."""

    points: Points
    winners: Plane
    verdicts: Plane


class Som(Initializer[SomOptions]):
    """Trains for its first `seconds`, taking in nearly everything, and then learns only what matches."""

    Options = SomOptions

    def __init__(self, options: SomOptions, seconds: float, max_bytes: int) -> None:
        super().__init__(options, seconds, max_bytes)
        self._model: Model | None = None
        self._training_ends = np.inf
        self._trained = 0
        self._masked: tuple[Frame, Contest] | None = None

    def add(self, frame: Frame) -> None:
        options = self.options
        if self._model is None:
            self._model = _seeded(frame.bgr(), options.size)
            self._training_ends = frame.time + self.seconds
        masked, self._masked = self._masked, None
        if frame.time < self._training_ends:
            contest = self._compete(to_hexcone(frame.bgr()), options.training_threshold)
            rate = max(options.training_rate / (1 + self._trained / HALF_RATE_FRAME), options.rate)
            self._trained += 1
        elif masked and masked[0] is frame:
            contest, rate = masked[1], options.rate
        else:
            contest, rate = self._compete(to_hexcone(frame.bgr()), options.threshold), options.rate
        learners = _majority(contest.verdicts == MATCH) & (contest.verdicts != SHADOW)
        adapt(self._model.neurons, contest.points, contest.winners, learners, rate)
        vote(self._model.ballot, contest.points, learners, options.threshold)

    def mask(self, frame: Frame, estimate: Estimate) -> Mask:
        contest = self._compete(to_hexcone(frame.bgr()), self.options.threshold)
        self._masked = frame, contest
        return _majority(contest.verdicts == OBJECT) * np.uint8(255)

    def snapshot(self) -> Callable[[], Estimate]:
        neurons, ballot = self._learnt
        nearest = self._compete(ballot[:, :3].copy(), np.inf).winners
        points, diagnostics = gather(neurons, nearest), {"training_frames": self._trained}
        return lambda: Estimate(to_bgr(points), diagnostics)

    def weights(self) -> NDArray[np.uint8]:
        """Every neuron as a picture: (size * size) x H x W x 3, BGR."""
        places = np.ndindex(self.options.size, self.options.size)
        return np.stack([to_bgr(self._learnt.neurons[:, i, j]) for i, j in places])

    def state(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self._model._asdict().items()} if self._model else {}

    def restore(self, state: dict[str, np.ndarray], background: Image) -> None:
        model = _seeded(background, self.options.size)
        for name, array in model._asdict().items():
            saved = state.get(name)
            if saved is None or (saved.shape, saved.dtype) != (array.shape, array.dtype):
                raise ValueError("it holds no self-organizing map of this size")
            array[:] = saved
        for part, most in (
            (model.neurons, HIGHEST),
            (model.ballot[:, :3], HIGHEST),
            (model.ballot, LONGEST_LEAD),
        ):
            if not -1 < part.min() <= part.max() <= most:
                raise ValueError("its self-organizing map is damaged")
        self._model, self._training_ends, self._masked = model, -np.inf, None

    @property
    def _learnt(self) -> Model:
        assert self._model is not None, "no frame has been added"
        return self._model

    def _compete(self, points: Points, threshold: float) -> Contest:
        winners, verdicts = np.empty((2, points.shape[0], points.shape[2]), np.uint8)
        compete(self._learnt.neurons, points, threshold, winners, verdicts)
        return Contest(points, winners, verdicts)


def _seeded(image: Image, size: int) -> Model:
    """A model in which each pixel's neurons all have its colour, and no vote has been cast."""
    points = to_hexcone(image)
    return Model(
        np.tile(points[:, None, None], (1, size, size, 1, 1)), np.pad(points, [(0, 0), (0, 1), (0, 0)])
    )


def _majority(chosen: NDArray[np.bool_]) -> Plane:
    """1 where the neighbourhood coherence factor, the share of chosen pixels nearby, is above a half."""
    return np.asarray(cv2.blur(chosen.view(np.uint8), (COHERENCE_SIDE, COHERENCE_SIDE)), np.uint8)
