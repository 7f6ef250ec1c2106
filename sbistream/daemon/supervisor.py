"""Spreads cameras over worker processes, and keeps those alive."""

import asyncio
import logging
import math
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sbistream.backoff import Backoff
from sbistream.config import Camera, Config
from sbistream.daemon import system
from sbistream.daemon.process import WorkerProcess
from sbistream.daemon.report import EventNotice, Order, Report, Reports, Start, Status, Subject, Verb

log = logging.getLogger(__name__)

CAMERAS_PER_WORKER = 8
"""A worker's libraries cost about as much memory as this many cameras."""
STRIKES = 2
START_WITHIN = 120.0
STOP_WITHIN = 3.2
STABLE = 60.0
RECENT_EVENTS = 30


@dataclass(eq=False)
class Group:
    """Cameras that share a process, through all its replacements."""

    process: WorkerProcess | None = None
    quarantine: bool = False
    """Takes no further cameras."""
    suspects: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Supervised:
    camera: Camera
    group: Group
    report: Report = field(default_factory=Report)
    paused: bool = False
    strikes: int = 0
    events: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=RECENT_EVENTS))
    event_counts: Counter[str] = field(default_factory=Counter)


class Supervisor:
    def __init__(self, config: Config, endpoint: str, on_event: Callable[[EventNotice], None]) -> None:
        self.cameras: dict[str, Supervised] = {}
        self.restarts = 0
        self._config = config
        self._endpoint = endpoint
        self._on_event = on_event
        self._groups: dict[Group, asyncio.Task[None]] = {}
        self._stopping = False

    def assign(self, cameras: dict[str, Camera]) -> None:
        """Run exactly `cameras`. Those whose settings are unchanged are not touched."""
        for name, old in list(self.cameras.items()):
            if cameras.get(name) != old.camera:
                self._send(name, Order(name, "stop"))
                if name in cameras:
                    old.camera, old.report = cameras[name], Report()
                    self._send_start(name)
                else:
                    del self.cameras[name]
        by_default = min(system.cores(), max(2, math.ceil(len(cameras) / CAMERAS_PER_WORKER)))
        for name, camera in cameras.items():
            if name not in self.cameras:
                self.cameras[name] = Supervised(camera, self._roomiest(self._config.workers or by_default))
                self._send_start(name)
        for group in self._groups:
            if group.process and not self._members(group):
                group.process.stop()
                group.quarantine = True

    def order(self, name: str, verb: Verb) -> None:
        if verb in ("pause", "resume"):
            self.cameras[name].paused = verb == "pause"
        self._send(name, Order(name, verb))

    async def ask(self, name: str, subject: Subject) -> bytes | None:
        process = self.cameras[name].group.process
        return await process.ask(name, subject) if process else None

    def check(self) -> None:
        """Kill any worker that is stuck. `_keep` replaces it."""
        now, limit = time.monotonic(), self._config.stuck_after
        for group, task in list(self._groups.items()):
            if task.done():
                del self._groups[group]
                task.result()
            elif process := group.process:
                silent = (
                    now - process.heard > limit if process.heard else now - process.started > START_WITHIN
                )
                stuck = [name for name in self._members(group) if self.cameras[name].report.stalled > limit]
                if silent or stuck:
                    log.error("a worker is stuck%s", f" in camera {', '.join(stuck)}" if stuck else "")
                    group.suspects = stuck
                    process.kill()

    async def stop(self) -> None:
        self._stopping = True
        for group, task in self._groups.items():
            if group.process and group.process.heard:
                group.process.stop()
            elif group.process:
                group.process.kill()
            else:
                task.cancel()
        for patience in STOP_WITHIN, 0.3:
            if self._groups:
                await asyncio.wait(self._groups.values(), timeout=patience)
            for group in self._groups:
                if group.process:
                    group.process.kill()

    def _members(self, group: Group) -> list[str]:
        return [name for name, supervised in self.cameras.items() if supervised.group is group]

    def _roomiest(self, workers: int) -> Group:
        shared = [group for group, task in self._groups.items() if not (group.quarantine or task.done())]
        if len(shared) < workers:
            return self._new_group(quarantine=False)
        sizes = Counter(supervised.group for supervised in self.cameras.values())
        return min(shared, key=sizes.__getitem__)

    def _new_group(self, quarantine: bool) -> Group:
        group = Group(quarantine=quarantine)
        self._groups[group] = asyncio.create_task(self._keep(group))
        return group

    def _send(self, name: str, request: Start | Order) -> None:
        if process := self.cameras[name].group.process:
            process.send(request)

    def _send_start(self, name: str) -> None:
        supervised, config = self.cameras[name], self._config
        if not supervised.report.finished:
            self._send(
                name, Start(name, supervised.camera, supervised.paused, config.state_dir, config.save_every)
            )

    async def _keep(self, group: Group) -> None:
        retries = Backoff(0.2, 10)
        while self._members(group):
            process = WorkerProcess(self._endpoint, self._listen)
            try:
                await process.start()
            except OSError as error:
                log.error("cannot start a worker: %s", error.strerror)
            else:
                group.process = process
                for name in self._members(group):
                    self._send_start(name)
                ending = await process.wait()
                group.process = None
                if self._stopping or not self._members(group):
                    return
                log.error("the worker for %s is replaced after %s", ", ".join(self._members(group)), ending)
                self.restarts += 1
                self._blame(group, process.crashed_thread)
            if time.monotonic() - process.started > STABLE:
                retries.reset()
            await asyncio.sleep(retries.next())

    def _blame(self, group: Group, thread: int | None) -> None:
        """Move a camera out at its second crash. Where no one camera is to blame, halve the group."""
        members = self._members(group)
        crashed = [name for name in members if thread and self.cameras[name].report.thread == thread]
        suspects = [name for name in crashed or group.suspects or members if name in members]
        group.suspects = []
        for name in members:
            supervised = self.cameras[name]
            supervised.strikes += name in suspects
            if not supervised.report.finished:
                supervised.report = Report(Status(reason="its worker is being replaced"))
        guilty = [name for name in suspects if self.cameras[name].strikes >= STRIKES]
        if guilty and len(members) > 1:
            moving = guilty[: max(len(guilty) // 2, 1)]
            log.warning("%s: moved to a worker of their own", ", ".join(moving))
            own = self._new_group(quarantine=True)
            for name in moving:
                self.cameras[name].group = own
            for name in guilty:
                self.cameras[name].strikes = 0

    def _listen(self, item: Reports | EventNotice) -> None:
        if isinstance(item, Reports):
            for name in item.cameras.keys() & self.cameras.keys():
                self.cameras[name].report = item.cameras[name]
        elif supervised := self.cameras.get(item.camera):
            supervised.events.append(item.fields)
            supervised.event_counts[item.fields["type"]] += 1
            self._on_event(item)
