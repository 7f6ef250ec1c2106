"""A worker process: runs camera threads for the supervisor, and ends when its channel closes."""

import contextlib
import faulthandler
import logging
import logging.handlers
import os
import pickle
import queue
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import zmq

from sbistream.daemon import system, views
from sbistream.daemon.camera import CameraThread, Services
from sbistream.daemon.report import LENGTH_BYTES, Answer, Order, Question, Reports, Start, framed

REPORT_EVERY = 0.5
STOP_WITHIN = 2.5
ESTIMATES_AT_ONCE = 3
"""More than one, so that a slow method does not hold up other cameras; few, as each needs memory."""


class Worker(logging.handlers.QueueHandler):
    """Also the process's log handler: records go to the supervisor, which formats and limits them."""

    def __init__(self, channel: socket.socket, endpoint: str) -> None:
        self._outbox: queue.Queue[object] = queue.Queue(10_000)
        super().__init__(self._outbox)
        self._channel = channel
        self._cameras: dict[str, CameraThread] = {}
        self._leaving: dict[str, CameraThread] = {}
        self._views = ThreadPoolExecutor(1, initializer=system.lower_thread_priority)
        estimates = ThreadPoolExecutor(ESTIMATES_AT_ONCE, initializer=system.lower_thread_priority)
        self._services = Services(zmq.Context(), endpoint, estimates, ThreadPoolExecutor(2), self._tell)

    def enqueue(self, record: logging.LogRecord) -> None:
        if record.threadName in self._cameras:
            vars(record).setdefault("camera", record.threadName)
        self._tell(record)

    def _tell(self, item: object) -> None:
        with contextlib.suppress(queue.Full):  # a supervisor that does not listen must not stall a camera
            self._outbox.put_nowait(item)

    def serve(self) -> None:
        threading.Thread(target=self._send, daemon=True).start()
        with self._channel.makefile("rb") as requests:
            while length := requests.read(LENGTH_BYTES):
                self._handle(pickle.loads(requests.read(int.from_bytes(length))))
        cameras = [*self._cameras.values(), *self._leaving.values()]
        for camera in cameras:
            camera.order("stop")
        deadline = time.monotonic() + STOP_WITHIN
        for camera in cameras:
            if camera.report.status.state != "starting":  # it may be compiling, and has nothing to save
                camera.join(max(deadline - time.monotonic(), 0))
        time.sleep(0.1)  # for the last messages and log lines to leave

    def _handle(self, request: Start | Order | Question) -> None:
        camera = self._cameras.get(request.name)
        self._leaving = {name: thread for name, thread in self._leaving.items() if thread.is_alive()}
        if isinstance(request, Start):
            if previous := self._leaving.get(request.name):
                previous.join(STOP_WITHIN)  # it is saving the state that the new thread will load
            camera = CameraThread(request, self._services)
            self._cameras = self._cameras | {request.name: camera}
            camera.start()
        elif isinstance(request, Question):
            self._views.submit(
                lambda: self._tell(
                    Answer(request.id, views.answer(camera, request.subject) if camera else None)
                )
            )
        elif camera:
            camera.order(request.verb)
            if request.verb == "stop":
                self._leaving[request.name] = camera
                self._cameras = {name: other for name, other in self._cameras.items() if other is not camera}

    def _send(self) -> None:
        due = 0.0
        while True:
            try:
                item = self._outbox.get(timeout=max(due - time.monotonic(), 0))
                self._channel.sendall(framed(item))
            except queue.Empty:
                pass
            if (now := time.monotonic()) >= due:
                due = now + REPORT_EVERY
                reports = {
                    name: replace(camera.report, stalled=now - (camera.beat or now), thread=camera.ident)
                    for name, camera in self._cameras.items()
                }
                self._channel.sendall(framed(Reports(reports)))


def main() -> None:
    descriptor, endpoint, level = sys.argv[1:]
    system.die_with_parent()
    for number in (
        signal.SIGINT,
        signal.SIGHUP,
        signal.SIGTERM,
    ):  # sent to a whole group, they are the supervisor's
        signal.signal(number, signal.SIG_IGN)
    faulthandler.enable()  # names the thread that crashed, and so the camera
    cv2.setNumThreads(1)
    worker = Worker(socket.socket(fileno=int(descriptor)), endpoint)
    logging.basicConfig(handlers=[worker], format="%(message)s")
    logging.getLogger("sbistream").setLevel(int(level))
    worker.serve()
    os._exit(0)  # threads that are blocked in FFmpeg or deep in an estimate cannot be interrupted


if __name__ == "__main__":
    main()
