"""The daemon's main process: binds, supervises, reloads on SIGHUP and stops on SIGTERM."""

import asyncio
import logging
import os
import secrets
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import zmq
from prometheus_client import CollectorRegistry, ProcessCollector

from sbistream.config import Camera, Config, Publish
from sbistream.daemon import system
from sbistream.daemon.http import Routes, serving
from sbistream.daemon.logs import start_logging
from sbistream.daemon.metrics import DaemonCollector
from sbistream.daemon.mqtt import Broker
from sbistream.daemon.report import EventNotice
from sbistream.daemon.shards import Shard
from sbistream.daemon.supervisor import Supervisor
from sbistream.errors import Failure, InputError
from sbistream.wire.relay import relay
from sbistream.wire.sockets import bound

log = logging.getLogger(__name__)

TICK = 0.25


def run_daemon(load: Callable[[], Config], shard: Shard, on_start: Callable[[Config], None]) -> int:
    """Run until stopped, or until every camera's file has ended. Returns the exit status."""
    config = load()
    cameras = shard.cameras(config)
    start_logging(config.log)
    system.allow_many_files()
    with _relaying(config.publish) as (endpoint, relay_thread):
        return asyncio.run(_Service(load, config, shard, endpoint, relay_thread).run(cameras, on_start))


@contextmanager
def _relaying(publish: Publish) -> Iterator[tuple[str, threading.Thread]]:
    """Bind the public socket, and yield the private endpoint that cameras publish to."""
    with ExitStack() as stack:
        subscribers = stack.enter_context(bound(publish))
        cameras = stack.enter_context(subscribers.context.socket(zmq.XSUB))
        cameras.linger = 0
        cameras.sndhwm = 0  # a subscription must never be dropped
        if system.LINUX:  # no file, so neither a full disk nor a cleaner of old files can break it
            endpoint = f"ipc://@sbistream-{secrets.token_hex(8)}"
            cameras.setsockopt(zmq.IPC_FILTER_UID, os.geteuid())
        else:
            endpoint = f"ipc://{stack.enter_context(tempfile.TemporaryDirectory())}/cameras"
        cameras.bind(endpoint)
        stop = threading.Event()
        thread = threading.Thread(target=relay, args=(cameras, subscribers, stop), daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        yield endpoint, thread


class _Service:
    def __init__(
        self, load: Callable[[], Config], config: Config, shard: Shard, endpoint: str, relay: threading.Thread
    ) -> None:
        self._load = load
        self._config = config
        self._shard = shard
        self._relay = relay
        self._supervisor = Supervisor(config, endpoint, self._on_event)
        self._collector = DaemonCollector(self._supervisor)
        self._broker = Broker(config.mqtt, shard) if config.mqtt else None
        self._ready = self._stopping = self._reload_wanted = False

    async def run(self, cameras: dict[str, Camera], on_start: Callable[[Config], None]) -> int:
        loop = asyncio.get_running_loop()
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            loop.add_signal_handler(number, self._on_signal, number)
        registry = CollectorRegistry()
        registry.register(self._collector)
        ProcessCollector(registry=registry)
        async with serving(self._config.http, Routes(self._supervisor, registry, lambda: self._ready)):
            on_start(self._config)
            self._supervisor.assign(cameras)
            system.notify_systemd("READY=1")
            try:
                while not (self._stopping or self._all_finished()):
                    await self._tick()
            finally:
                self._ready = False
                system.notify_systemd("STOPPING=1")
                await self._supervisor.stop()
        states = [camera.report.status.state for camera in self._supervisor.cameras.values()]
        return 2 if not self._stopping and "failed" in states else 0

    async def _tick(self) -> None:
        await asyncio.sleep(TICK)
        if not self._relay.is_alive():
            raise Failure("publishing has stopped")
        if self._reload_wanted:
            self._reload_wanted = False
            await self._reload()
        self._supervisor.check()
        cameras = self._supervisor.cameras
        self._ready = self._ready or all(
            camera.report.status.state != "starting" for camera in cameras.values()
        )
        if self._broker:
            self._broker.sync(cameras)
        system.notify_systemd("WATCHDOG=1")

    def _all_finished(self) -> bool:
        cameras = self._supervisor.cameras.values()
        return bool(cameras) and all(camera.report.finished for camera in cameras)

    def _on_signal(self, number: int) -> None:
        self._reload_wanted |= number == signal.SIGHUP
        self._stopping |= number != signal.SIGHUP

    def _on_event(self, notice: EventNotice) -> None:
        if self._broker:
            self._broker.event(notice)

    async def _reload(self) -> None:
        try:
            config = await asyncio.to_thread(self._load)
            cameras = self._shard.cameras(config)
        except InputError as error:
            self._collector.failed_reloads += 1
            log.error("the running config stays in place: %s", error)
            return
        self._supervisor.assign(cameras)
        log.info("reloaded the cameras")
        fixed = Config.model_fields.keys() - {"cameras", "defaults"}
        if changed := sorted(key for key in fixed if getattr(config, key) != getattr(self._config, key)):
            log.warning("changes to %s take effect at the next start", ", ".join(changed))
