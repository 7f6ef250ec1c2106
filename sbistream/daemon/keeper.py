"""When a camera's state is saved. The disk is never waited for while frames are flowing."""

import logging
import time
from concurrent.futures import Executor, Future

from sbistream.daemon.report import Start
from sbistream.daemon.state import Arrays, StateFile
from sbistream.pipeline import Pipeline

log = logging.getLogger(__name__)


class StateKeeper:
    """Does nothing for a daemon that has no `state_dir`."""

    def __init__(self, start: Start, disk: Executor) -> None:
        self.failures = 0
        self._start = start
        self._disk = disk
        self._file = StateFile(start.state_dir, start.name, start.camera) if start.state_dir else None
        self._saving: Future[None] | None = None
        self._due = 0.0

    def resume(self, pipeline: Pipeline) -> None:
        if self._file and (saved := self._file.load()):
            pipeline.resume(saved)

    def set_aside(self, reason: str) -> None:
        if self._file:
            self._file.set_aside(reason)

    def save_if_due(self, pipeline: Pipeline) -> None:
        """As soon as a bootstrap has ended, and then at intervals."""
        if not pipeline.ready:
            self._due = 0.0
        elif time.monotonic() >= self._due and (self._saving is None or self._saving.done()):
            self._due = time.monotonic() + self._start.save_every
            self._save(pipeline)

    def save_and_wait(self, pipeline: Pipeline) -> None:
        self._wait()
        self._save(pipeline)
        self._wait()

    def _wait(self) -> None:
        if self._saving:
            self._saving.result()

    def _save(self, pipeline: Pipeline) -> None:
        if self._file and (arrays := pipeline.state()):
            self._saving = self._disk.submit(self._write, self._file, arrays)

    def _write(self, file: StateFile, arrays: Arrays) -> None:
        try:
            file.save(arrays)
        except OSError as error:
            self.failures += 1
            camera = {"camera": self._start.name}
            log.warning("cannot save state to %s: %s", file.path, error.strerror, extra=camera)
