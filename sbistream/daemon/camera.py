"""One camera's thread: frames from its feed, through the pipeline, onto the wire."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

import cv2
import zmq

from sbistream.backoff import Backoff
from sbistream.daemon import messages, system
from sbistream.daemon.keeper import StateKeeper
from sbistream.daemon.report import EventNotice, Report, Start, Status, Verb
from sbistream.daemon.warmup import warm_up
from sbistream.errors import InputError
from sbistream.frame import Frame
from sbistream.pipeline import Background, Happened, Masked, Output, Pipeline
from sbistream.sources.feed import Feed, FeedCounts
from sbistream.sources.live import LiveFeed
from sbistream.sources.playback import Playback
from sbistream.wire.publisher import Publisher

log = logging.getLogger(__name__)

WAIT = 0.1
"""Longest wait for a frame, and so for an order or a late subscriber."""
STATUS_EVERY = 1.0
COMPILING = 900.0
"""Seconds for which a camera that is starting does not count as stuck."""
OVERLOAD_MEMORY = 10.0
"""Seconds after a dropped frame for which the camera counts as overloaded."""
DOWN = ("offline", "unauthorized")


@dataclass(frozen=True)
class Services:
    """What the cameras of a worker share."""

    context: zmq.Context[zmq.Socket[bytes]]
    endpoint: str
    estimates: Executor
    disk: Executor
    tell: Callable[[object], None]


class CameraThread(threading.Thread):
    def __init__(self, start: Start, services: Services) -> None:
        super().__init__(name=start.name, daemon=True)
        self.report = Report()
        self.beat: float | None = None
        """When the loop last went round. None while there is no loop to be stuck in."""
        self.frame: Frame | None = None
        self.masked: Masked | None = None
        self.background: Background | None = None
        self._start = start
        self._services = services
        self._orders: queue.SimpleQueue[Verb] = queue.SimpleQueue()
        self._stopping = threading.Event()
        self._paused = start.paused
        self._counts = FeedCounts()
        self._processed = 0
        self._keeper = StateKeeper(start, services.disk)
        self._status_due = self._background_at = 0.0
        self._dropped_at = -OVERLOAD_MEMORY

    def order(self, verb: Verb) -> None:
        if verb == "stop":
            self._stopping.set()
        else:
            self._orders.put(verb)

    def run(self) -> None:
        with self._services.context.socket(zmq.XPUB) as socket:
            socket.xpub_verbose = 1
            socket.linger = 1000
            socket.connect(self._services.endpoint)
            self._publisher = Publisher(socket, self.name)
            retries = Backoff(1, 60)
            while not (self._stopping.is_set() or self.report.finished):
                try:
                    self._follow()
                except InputError as error:
                    log.error("%s", error)
                    self._fail(str(error))
                    # A file that was good may be back; one that never was is the user's to mend.
                    self.report.finished = not self._processed or not self._start.camera.loop
                except Exception as error:
                    log.exception("the camera's thread failed, and starts again")
                    self._fail(f"internal error ({type(error).__name__})")
                else:
                    self.report.finished = not self._stopping.is_set()
                self.beat = None
                if not self.report.finished:
                    self._stopping.wait(retries.next())
            while self.report.finished and not self._stopping.wait(STATUS_EVERY):
                self._publisher.attend()
                self._announce(self.report.status)

    def _follow(self) -> None:
        """Run until the source ends or the camera is stopped."""
        camera = self._start.camera
        self.beat = time.monotonic() + COMPILING
        feed = (LiveFeed if camera.live else Playback)(camera, self._counts)
        try:
            warm_up(camera)
            pipeline = Pipeline(camera, self._services.estimates.submit)
            pipeline.learning = not self._paused
            self._keeper.resume(pipeline)
            while not self._stopping.is_set() and feed.trouble != "ended":
                self._step(feed, pipeline)
        finally:
            feed.close()
        self.beat = None
        self._emit(pipeline.finish() if feed.trouble == "ended" else pipeline.end_motion())
        self._update_status(feed, pipeline)
        self._keeper.save_and_wait(pipeline)

    def _step(self, feed: Feed, pipeline: Pipeline) -> None:
        frame = feed.next(WAIT)
        self.beat = start = time.monotonic()
        while not self._orders.empty():
            self._obey(self._orders.get(), pipeline)
        outputs = pipeline.push(frame) if frame else pipeline.poll()
        segmented = time.monotonic()
        self._emit(outputs)
        if frame:
            self.frame, published = frame, time.monotonic()
            self._processed += 1
            self.report.stages["decode"].observe(feed.decode_seconds)
            self.report.stages["pipeline"].observe(segmented - start)
            if self.masked and self.masked.frame is frame:
                self.report.stages["publish"].observe(published - segmented)
                self.report.latency.observe(published - feed.arrival)
            self._keeper.save_if_due(pipeline)
        if start >= self._status_due or self._state(feed, pipeline) != self.report.status.state:
            self._update_status(feed, pipeline)

    def _obey(self, verb: Verb, pipeline: Pipeline) -> None:
        if verb == "bootstrap":
            self._emit(pipeline.bootstrap_again("requested"))
        else:
            self._paused = verb == "pause"
            pipeline.learning = not self._paused
        self._status_due = 0.0

    def _emit(self, outputs: list[Output]) -> None:
        self._publisher.attend()
        for output in outputs:
            messages.publish(self._publisher, output)
            if isinstance(output, Masked):
                self.masked = output
            elif isinstance(output, Background):
                self.background, self._background_at = output, time.monotonic()
                self.report.certificate = output.estimate.diagnostics.get("certificate")
            else:
                self._note(output)

    def _note(self, happened: Happened) -> None:
        event = happened.event
        self._services.tell(EventNotice(self.name, messages.event_fields(happened)))
        self._status_due = 0.0
        if event.type == "state_rejected":
            self._keeper.set_aside(event.details["reason"])
        elif event.type in ("bootstrap", "frozen", "covered", "turned"):
            log.info("%s", ": ".join([event.type, *map(str, event.details.values())]))

    def _update_status(self, feed: Feed, pipeline: Pipeline) -> None:
        now, old, counts = time.monotonic(), self.report.status, self._counts
        self._status_due = now + STATUS_EVERY
        state = self._state(feed, pipeline)
        if state != old.state:
            self._change_state(old.state, state, feed, pipeline)
        counts.dropped += pipeline.dropped
        self._processed -= pipeline.dropped
        pipeline.dropped = 0
        if counts.dropped > old.dropped:
            self._dropped_at = now
            log.warning("overloaded: frames are being dropped; lower fps or max_width, or add cores")
        mask = self.masked.mask if self.masked and state == "running" else None
        active = pipeline.active_zones
        self._announce(
            Status(
                state=state,
                reason=feed.reason if state in DOWN else "",
                progress=round(pipeline.progress, 3),
                paused=self._paused,
                overloaded=now - self._dropped_at < OVERLOAD_MEMORY,
                health=sorted(pipeline.health),
                zones={zone: zone in active for zone in self._start.camera.zones},
                foreground=0.0 if mask is None else round(cv2.countNonZero(mask) / mask.size, 5),
                background_age=round(now - self._background_at, 3) if self.background else None,
                processed=self._processed,
                **vars(counts),
            )
        )

    def _change_state(self, old: str, new: str, feed: Feed, pipeline: Pipeline) -> None:
        log.log(logging.INFO if new == "running" else logging.DEBUG, "%s", new)
        if new == "running":
            self._services.disk.submit(system.release_freed_memory)
        if (old in DOWN) != (new in DOWN):
            self._emit(pipeline.end_motion())
            fields = {"type": "offline", "reason": feed.reason} if new in DOWN else {"type": "online"}
            event = {**fields, "timestamp": time.time()}
            self._publisher.publish("event", lambda: (event, b""))
            self._services.tell(EventNotice(self.name, event))

    def _fail(self, reason: str) -> None:
        self._announce(Status(state="failed", reason=reason, processed=self._processed, **vars(self._counts)))

    def _announce(self, status: Status) -> None:
        self.report.status, self.report.failed_saves = status, self._keeper.failures
        self._publisher.publish("status", lambda: ({"timestamp": time.time(), **vars(status)}, b""))

    def _state(self, feed: Feed, pipeline: Pipeline) -> str:
        if feed.trouble or self.frame is None:
            return feed.trouble or "connecting"
        return "running" if pipeline.ready else "bootstrapping"
