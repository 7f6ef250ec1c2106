"""The supervisor's handle on one worker process."""

import asyncio
import contextlib
import itertools
import logging
import os
import pickle
import re
import signal
import socket
import sys
import time
from collections import deque
from collections.abc import Callable

from sbistream.daemon.report import LENGTH_BYTES, Answer, EventNotice, Question, Reports, Subject, framed

log = logging.getLogger(__name__)

ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",  # by default each of many threads keeps freed memory of its own
}
ANSWER_WITHIN = 5.0
MAX_QUESTIONS = 64


class WorkerProcess:
    def __init__(self, endpoint: str, listen: Callable[[Reports | EventNotice], None]) -> None:
        self.heard: float | None = None
        """When it last reported."""
        self.started = time.monotonic()
        self.crashed_thread: int | None = None
        self._endpoint = endpoint
        self._listen = listen
        self._process: asyncio.subprocess.Process | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._open = False
        self._last_words: deque[str] = deque(maxlen=12)
        self._ids = itertools.count()
        self._answers: dict[int, asyncio.Future[bytes | None]] = {}

    async def start(self) -> None:
        ours, theirs = socket.socketpair()
        level = logging.getLogger("sbistream").getEffectiveLevel()
        with theirs:
            self._reader, writer = await asyncio.open_connection(sock=ours)
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "sbistream.daemon.worker"),
                *(str(theirs.fileno()), self._endpoint, str(level)),
                stdin=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=ENVIRONMENT | dict(os.environ),
            )
        self._writer, self._open = writer, True

    async def wait(self) -> str:
        """Take in what it says until it has gone, and return how it ended."""
        assert self._process and self._writer
        try:
            await asyncio.gather(self._read_channel(), self._read_errors())
        finally:
            self._open = False
            self._writer.close()
        status = await self._process.wait()
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        return "\n".join([how, *self._last_words])

    def send(self, request: object) -> None:
        """Dropped if the process is not up: its replacement is told everything again."""
        if self._writer and self._open:
            self._writer.write(framed(request))

    async def ask(self, name: str, subject: Subject) -> bytes | None:
        if len(self._answers) >= MAX_QUESTIONS:
            raise TimeoutError
        question = Question(next(self._ids), name, subject)
        self._answers[question.id] = asyncio.get_running_loop().create_future()
        self.send(question)
        try:
            return await asyncio.wait_for(self._answers[question.id], ANSWER_WITHIN)
        finally:
            del self._answers[question.id]

    def stop(self) -> None:
        """Have it save its cameras' state and exit."""
        if self._writer and self._open:
            self._writer.write_eof()
        self._open = False

    def kill(self) -> None:
        if self._process and self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._process.pid, signal.SIGKILL)  # `Process.kill` may reap it behind asyncio's back

    async def _read_channel(self) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                length = int.from_bytes(await self._reader.readexactly(LENGTH_BYTES))
                item = pickle.loads(await self._reader.readexactly(length))
                self.heard = time.monotonic()
                if isinstance(item, logging.LogRecord):
                    logging.getLogger(item.name).handle(item)
                elif not isinstance(item, Answer):
                    self._listen(item)
                elif (answer := self._answers.get(item.id)) and not answer.done():
                    answer.set_result(item.body)

    async def _read_errors(self) -> None:
        """Standard error, which libraries write to directly, and where a crash leaves its stack."""
        assert self._process and self._process.stderr
        async for data in self._process.stderr:
            line = data.decode(errors="replace").rstrip()
            if crashed := re.match(r"Current thread (0x[0-9a-f]+)", line):
                self.crashed_thread = int(crashed[1], 16)
                self._last_words.clear()
            if self.crashed_thread is None or len(self._last_words) < 6:
                self._last_words.append(line)
            log.debug("a worker wrote: %s", line)
