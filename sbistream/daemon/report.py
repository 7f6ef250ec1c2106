"""What a worker and the supervisor tell each other, over a socket pair that only they hold."""

import pickle
from bisect import bisect_left
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sbistream.config import Camera

STATES = ("starting", "connecting", "bootstrapping", "running", "offline", "unauthorized", "ended", "failed")
FAULTS = ("frozen", "covered")
STAGES = ("decode", "pipeline", "publish")
BUCKETS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5)
LENGTH_BYTES = 4


@dataclass
class Histogram:
    counts: list[int] = field(default_factory=lambda: [0] * (len(BUCKETS) + 1))
    total: float = 0.0

    def observe(self, seconds: float) -> None:
        self.counts[bisect_left(BUCKETS, seconds)] += 1
        self.total += seconds


@dataclass
class Status:
    """A camera as it is now. Its fields are those of a `status` message."""

    state: str = "starting"
    reason: str = ""
    progress: float = 0.0
    paused: bool = False
    overloaded: bool = False
    health: list[str] = field(default_factory=list)
    zones: dict[str, bool] = field(default_factory=dict)
    foreground: float = 0.0
    background_age: float | None = None
    read: int = 0
    processed: int = 0
    dropped: int = 0
    skipped: int = 0
    damaged: int = 0
    reconnects: int = 0


@dataclass
class Report:
    status: Status = field(default_factory=Status)
    stages: dict[str, Histogram] = field(default_factory=lambda: {stage: Histogram() for stage in STAGES})
    latency: Histogram = field(default_factory=Histogram)
    certificate: dict[str, Any] | None = None
    failed_saves: int = 0
    stalled: float = 0.0
    """Seconds since the camera's thread last went round its loop."""
    thread: int | None = None
    finished: bool = False
    """Its file has ended, or cannot be read: it will not run again."""


class Reports(NamedTuple):
    """Also the worker's heartbeat."""

    cameras: dict[str, Report]


class EventNotice(NamedTuple):
    camera: str
    fields: dict[str, Any]


class Answer(NamedTuple):
    id: int
    body: bytes | None


class Start(NamedTuple):
    name: str
    camera: Camera
    paused: bool
    state_dir: Path | None
    save_every: float


Verb = Literal["stop", "pause", "resume", "bootstrap"]
Subject = Literal["background.png", "certificate.png", "thumbnail.jpg", "view"]


class Order(NamedTuple):
    name: str
    verb: Verb


class Question(NamedTuple):
    id: int
    name: str
    subject: Subject


def framed(item: object) -> bytes:
    data = pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data
