"""Other people's servers."""

import base64
import hashlib
import json
import subprocess

from tests.rig import free_port, listening, wait_for
from tests.support import program


class Server:
    """A program that listens on `port`, and can be killed and started again."""

    def __init__(self, port, *command, folder):
        self.port, self._command, self._folder = port, command, folder
        self.process = None

    def start(self):
        with (self._folder / f"server-{self.port}.log").open("a") as log:
            self.process = subprocess.Popen(self._command, cwd=self._folder, stdout=log, stderr=log)
        wait_for(lambda: listening(self.port))
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


def mediamtx(folder, password=None, certificate=None):
    """An RTSP server. With `password`, only `viewer` reads. With `certificate`, `tls_port` serves RTSPS."""
    port, tls_port = free_port(), free_port()
    users = [{"user": "any", "permissions": [{"action": "publish"}] + [{"action": "read"}] * (not password)}]
    if password:
        digest = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
        users.append({"user": "viewer", "pass": f"sha256:{digest}", "permissions": [{"action": "read"}]})
    config = {
        **dict.fromkeys(["rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"], False),
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": users,
        "paths": {"all_others": {}},
    }
    if certificate:
        config |= {"rtspEncryption": "optional", "rtspsAddress": f"127.0.0.1:{tls_port}"}
        config |= {"rtspServerCert": str(certificate), "rtspServerKey": str(certificate.with_suffix(".key"))}
    path = folder / f"mediamtx-{port}.yml"
    path.write_text(json.dumps(config))
    server = Server(port, program("mediamtx"), path, folder=folder)
    server.tls_port = tls_port
    return server


def mosquitto(folder):
    port = free_port()
    path = folder / "mosquitto.conf"
    path.write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    return Server(port, program("mosquitto"), "-c", path, folder=folder)


def prometheus(folder, target):
    port = free_port()
    job = {"job_name": "sbistream", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    options = (
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=tsdb",
        f"--web.listen-address=127.0.0.1:{port}",
    )
    return Server(port, program("prometheus"), *options, folder=folder)


def self_signed(folder, name="localhost"):
    """A certificate for `name`, with its key beside it."""
    certificate = folder / f"{name}.crt"
    request = f"req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={name} -addext subjectAltName=DNS:{name}"
    files = "-out", certificate, "-keyout", certificate.with_suffix(".key")
    subprocess.run([program("openssl"), *request.split(), *files], check=True, capture_output=True)
    return certificate
