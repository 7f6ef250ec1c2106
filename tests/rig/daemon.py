"""`sbistream run` in a process of its own, seen only as a user sees it."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from urllib.parse import quote

import psutil
import yaml
from prometheus_client.parser import text_string_to_metric_families

import sbistream
from tests.rig import free_port, listening, wait_for

COLD_START = 240
"""Seconds to allow for a first start, which compiles kernels."""


class Daemon:
    def __init__(self, folder, cameras, arguments=(), prefix=(), environment=None, **sections):
        self.port = free_port()
        self.endpoint = f"tcp://127.0.0.1:{free_port()}"
        self.config = {"cameras": cameras, "log": {"level": "debug"}, **sections}
        for section, defaults in (
            ("defaults", {"bootstrap": 1}),
            ("publish", {"endpoint": self.endpoint}),
            ("http", {"listen": f"127.0.0.1:{self.port}"}),
        ):
            self.config[section] = defaults | sections.get(section, {})
        self.path = folder / f"daemon-{self.port}.yaml"
        self.process = None
        self._log = self.path.with_suffix(".log")
        self._command = [*prefix, sys.executable, "-m", "sbistream", "run", self.path, *arguments]
        self._environment = os.environ | (environment or {})

    def start(self):
        self.path.write_text(yaml.safe_dump(self.config))
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=self._environment)
        wait_for(lambda: listening(self.port) or self.process.poll() is not None)
        return self

    def reload(self, text=None):
        self.path.write_text(text or yaml.safe_dump(self.config))
        self.process.send_signal(signal.SIGHUP)

    def stop(self):
        self.process.terminate()
        return self.process.wait(5)

    __enter__ = start

    def __exit__(self, failure, *_):
        self.process.kill()
        self.process.wait()
        if failure:
            print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def processes(self):
        return [psutil.Process(self.process.pid), *self.workers()]

    def memory(self):
        """Resident bytes that no file backs. Libraries' pages come and go with the rest of the machine."""
        usages = [process.memory_info() for process in self.processes()]
        return sum(usage.rss - usage.shared for usage in usages)

    def request(self, path, method="GET", headers=None):
        """Status and body."""
        token = self.config["http"].get("token")
        headers = {"Authorization": f"Bearer {token}"} if headers is None and token else headers or {}
        request = urllib.request.Request(
            f"http://127.0.0.1:{self.port}{path}", method=method, headers=headers
        )
        try:
            with urllib.request.urlopen(request, timeout=10) as response:
                return response.status, response.read()
        except urllib.error.HTTPError as error:
            return error.code, error.read()

    def cameras(self):
        return json.loads(self.request("/cameras")[1])

    def events(self, camera):
        details = json.loads(self.request(f"/cameras/{quote(camera, safe='')}")[1])
        return [event["type"] for event in details["events"]]

    def wait_until(self, state, *names, seconds=COLD_START):
        """Until the named cameras, or all, are in `state`."""

        def reached():
            cameras = self.cameras()
            return all(cameras.get(name, {}).get("state") == state for name in names or cameras)

        wait_for(reached, seconds, 0.1)
        return self

    def metric(self, name, **labels):
        """The sum of the series that have these labels, or None if there is none."""
        families = text_string_to_metric_families(self.request("/metrics")[1].decode())
        samples = [s for family in families for s in family.samples if s.name == f"sbistream_{name}"]
        values = [sample.value for sample in samples if labels.items() <= sample.labels.items()]
        return sum(values) if values else None

    def next(self, kind, camera=None, seconds=20, **options):
        """The first message that a new subscriber gets."""
        with sbistream.subscribe(self.endpoint, camera, [kind], seconds, **options) as messages:
            return next(messages)


class Recorder(threading.Thread):
    """A subscriber that keeps every message, and how long after its packet it came."""

    def __init__(self, endpoint, **options):
        super().__init__(daemon=True)
        self.messages, self.latencies = [], []
        self._subscription = sbistream.subscribe(endpoint, timeout=0.1, **options)
        self._stopped = False
        self.start()

    def run(self):
        with self._subscription:
            while not self._stopped:
                with contextlib.suppress(TimeoutError):
                    message = next(self._subscription)
                    self.latencies.append(time.time() - message.timestamp)
                    self.messages.append(message)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stopped = True
        self.join()

    def of(self, kind, camera=None):
        return [m for m in self.messages if m.kind == kind and camera in (None, m.camera)]

    def more(self, kind, camera=None, count=1, seconds=20):
        """Wait for `count` messages beyond those that have come, and return them."""
        seen = len(self.of(kind, camera))
        wait_for(lambda: len(self.of(kind, camera)) >= seen + count, seconds)
        return self.of(kind, camera)[seen:]

    def missed_nothing(self, camera):
        """Whether the camera's masks are one unbroken run, of consecutive frames."""
        masks = self.of("mask", camera)
        numbers = [mask.frame for mask in masks]
        return len({mask.run for mask in masks}) == 1 and numbers == list(range(numbers[0], numbers[-1] + 1))
