import json
import socket
import time
from urllib.parse import quote

import pytest

import sbistream
from tests.rig import wait_for
from tests.rig.cameras import MjpegCamera, RtspCamera, street
from tests.rig.daemon import Daemon, Recorder
from tests.rig.servers import mediamtx, self_signed
from tests.support import cli

PASSWORD = "zebra@#/?%41 +quagga"


def test_passwords_work_every_way_and_show_nowhere(tmp_path, clip):
    (tmp_path / "secret.txt").write_bytes(PASSWORD.encode() + b"\r\n")
    with mediamtx(tmp_path, PASSWORD).start() as server, RtspCamera(clip, server.port) as camera:
        account = {"source": camera.url, "username": "viewer"}
        good = {
            "key": account | {"password": PASSWORD},
            "variable": account | {"password": "${CAMERA_PASSWORD}"},
            "file": account | {"password_file": "secret.txt"},
            "url": {"source": camera.url.replace("//", f"//viewer:{quote(PASSWORD, safe='')}@")},
        }
        bad = {
            "wrong": account | {"password": PASSWORD + "x"},
            "query": good["key"] | {"source": camera.url + "x?password=zebra"},
        }
        daemon = Daemon(tmp_path, good | bad, environment={"CAMERA_PASSWORD": PASSWORD}, state_dir="state")
        with daemon, Recorder(daemon.endpoint) as recorder:
            daemon.wait_until("running", *good).wait_until("unauthorized", "wrong").wait_until(
                "offline", "query"
            )
            daemon.path.write_text(daemon.path.read_text().replace("${CAMERA_PASSWORD}", "x"))
            checked = cli("check", daemon.path, "--connect", "--json", status=1)
            assert daemon.cameras()["wrong"]["reconnects"] == 0 < daemon.cameras()["query"]["reconnects"]
            server.kill()
            daemon.wait_until("offline", *good)
            pages = [
                daemon.request(path)[1]
                for path in ("/", "/metrics", "/cameras", "/cameras/url", "/cameras/wrong")
            ]
            commands = [" ".join(worker.cmdline()) for worker in daemon.workers()]
            daemon.stop()
    states = [path.read_bytes() for path in (tmp_path / "state").iterdir()]
    headers = [json.dumps(message.header) for message in recorder.messages]
    assert len(states) == 4 and "login was refused" in daemon.log
    for text in daemon.log, checked.stdout, checked.stderr, *pages, *commands, *states, *headers:
        assert "zebra" not in str(text) and "quagga" not in str(text)


@pytest.mark.parametrize("protocol", ["rtsps", "https"])
def test_tls_sources_are_verified(tmp_path, clip, protocol):
    certificate, other = self_signed(tmp_path), self_signed(tmp_path, "elsewhere")
    with (
        mediamtx(tmp_path, certificate=certificate).start() as server,
        RtspCamera(clip, server.port) as camera,
        MjpegCamera(street(5), certificate=certificate) as web,
    ):
        url = web.url if protocol == "https" else f"rtsps://localhost:{server.tls_port}/cam"
        cameras = {
            "default": {"source": url},
            "other_authority": {"source": url, "ca_file": str(other)},
            "other_name": {"source": url.replace("localhost", "127.0.0.1"), "ca_file": str(certificate)},
            "vouched": {"source": url, "ca_file": str(certificate)},
            "unverified": {"source": url, "tls_verify": False},
        }
        (tmp_path / "c.yaml").write_text(json.dumps({"cameras": cameras}))
        wait_for(lambda: camera.sent)
        found = json.loads(cli("check", tmp_path / "c.yaml", "--connect", "--json", status=1).stdout)[
            "cameras"
        ]
    assert [name for name in cameras if found[name]["ok"]] == ["vouched", "unverified"]
    assert "ca_file" in found["default"]["found"]


def test_curve_lets_in_only_listed_clients(tmp_path, steady):
    for name in "server", "clients/app", "stranger":
        cli("keygen", tmp_path / name)
    assert (tmp_path / "server.key_secret").stat().st_mode & 0o077 == 0
    assert "never overwritten" in cli("keygen", tmp_path / "server", status=2).stderr
    publish = {"key_file": "server.key_secret", "clients": ["clients"]}
    with Daemon(tmp_path, {"cam": steady}, publish=publish) as daemon:
        server = tmp_path / "server.key"
        daemon.wait_until("running")
        assert daemon.next("mask", server_key=server, key=tmp_path / "clients/app.key_secret").camera == "cam"
        for keys in {}, {"server_key": server, "key": tmp_path / "stranger.key_secret"}:
            with pytest.raises(TimeoutError):
                next(sbistream.subscribe(daemon.endpoint, timeout=1.5, **keys))
        assert daemon.stop() == 0


def test_the_token_guards_all_but_the_health_checks(tmp_path, steady):
    with Daemon(tmp_path, {"cam": steady}, http={"token": "ssm-open"}) as daemon:
        daemon.wait_until("running")
        for path in "/metrics", "/cameras", "/cameras/cam/background.png", "/cameras/cam/view":
            assert daemon.request(path)[0] == 200
            assert daemon.request(path, headers={})[0] == 401
            assert daemon.request(path, headers={"Authorization": "Bearer wrong"})[0] == 401
        assert daemon.request("/cameras/cam/pause", "POST", {})[0] == 401
        assert (
            daemon.request("/healthz", headers={}) == daemon.request("/readyz", headers={}) == (200, b"ok\n")
        )
        with socket.create_connection(("127.0.0.1", daemon.port)) as raw:
            raw.sendall(b"GET / HTTP/1.1\r\nAuthorization : Bearer ssm-open\r\n\r\n")
            assert b"400" in raw.recv(100)
        time.sleep(0.2)
        assert "ssm-open" not in daemon.log


def test_other_sites_are_refused(tmp_path, steady):
    with Daemon(tmp_path, {"cam": steady}, http={"hosts": ["NVR.example"]}) as daemon:
        for headers in (
            {"Origin": "http://site.example"},
            {"Sec-Fetch-Site": "same-site"},
            {"Host": "site.example"},
        ):
            assert daemon.request("/cameras", headers=headers)[0] == 403
            assert daemon.request("/cameras/cam/pause", "POST", headers)[0] == 403
        assert daemon.request("/cameras", headers={"Host": "nvr.example:9108"})[0] == 200


@pytest.mark.parametrize(
    "command", ["URL", "run a URL", "score URL b", "watch URL", "replay a --config=URL", "check URL"]
)
def test_a_url_in_the_wrong_place_is_not_echoed(command):
    done = cli(*command.replace("URL", "rtsp://viewer:zebra#@127.0.0.1/cam").split(), status=2)
    assert len(done.stderr.splitlines()) == 1 and "zebra" not in done.stderr
