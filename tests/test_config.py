from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sbistream import address, configfile
from sbistream.config import Camera
from sbistream.errors import InputError

SAMPLE = """\
defaults:
  initializer: {name: median}
  bootstrap: 5
cameras:
  door:
    source: rtsp://127.0.0.1:8554/door
    username: viewer
    password: hunter2
    zones:
      step: {polygon: [[0, 0], [1, 0], [1, 1]]}
  yard:
    source: clips/yard.mp4
    loop: yes
publish:
  endpoint: tcp://127.0.0.1:5555
state_dir: ./state
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **changes):
        (tmp_path / "site.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return configfile.load(tmp_path / "site.yaml", changes)

    return load


def test_defaults_changes_and_relative_paths(load, tmp_path):
    config = load(SAMPLE, **{"zones.step.off_delay": "7"})
    door, yard = config.cameras.values()
    assert (door.bootstrap, door.initializer.name, door.zones["step"].off_delay) == (5, "median", 7)
    assert len(door.zones["step"].polygon) == 3 and yard.loop
    assert yard.path == tmp_path / "clips/yard.mp4" and config.state_dir == tmp_path / "state"
    assert "hunter2" not in repr(config) + config.model_dump_json(warnings=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_as_saved_on_windows(load, encoding):
    assert load(SAMPLE.replace("\n", "\r\n").encode(encoding)) == load(SAMPLE)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("0123", "0123"),
        ("1e3", "1e3"),
        ("no", "no"),
        ("a%40#b", "a%40#b"),
        ("${PW}", "${X}: #"),
        ("$${PW}", "${PW}"),
    ],
)
def test_a_password_is_literal(load, monkeypatch, typed, meant):
    monkeypatch.setenv("PW", "${X}: #")
    assert load(SAMPLE.replace("hunter2", typed)).cameras["door"].password.get_secret_value() == meant


def test_names_stay_text_and_anchors_work(load):
    config = load("cameras:\n  007: &a {source: a.mp4, fps: 2}\n  on: {<<: *a, source: b.mp4}")
    assert list(config.cameras) == ["007", "on"] and config.cameras["on"].fps == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bootstrap: 5", "bootstrp: 5", "defaults: unknown key 'bootstrp'; valid keys: .*bootstrap"),
        ("bootstrap: 5", "bootstrap: 5s", "defaults: bootstrap: .*valid number"),
        ("name: median", "name: mean", "unknown initializer 'mean'; valid names: patchwork, median"),
        ("name: median", "name: median, size: 3", "initializer: unknown key 'size'"),
        ("loop: yes", "segmenter: mog2", "cameras.yard: segmenter: .*'adaptive' or 'native'"),
        ("  yard:", "  door:", "line 11: the key 'door' is given twice"),
        ("  yard:", "  ../yard:", "a name has"),
        ("hunter2", "${UNSET_VARIABLE}", "cameras.door.password: .*UNSET_VARIABLE is not set"),
        ("hunter2", "#hunter2", "password: is empty"),
        ("hunter2", "*hunter2", "line 8"),
        ("hunter2", "!hunter2 x", "line 8"),
        ("hunter2", "hunter2: x", "line 8"),
        ("hunter2", "[hunter2]", "password: "),
        ("    username: viewer\n", "", "needs a username"),
        ("rtsp://", "rtsp://u:hunter2#@", "source: .*%23"),
        ("rtsp://", "rtsp:/u:hunter2@", "source: a URL starts with"),
        ("8554", "hunter2", "no valid host and port"),
        ("tcp://127.0.0.1", "tcp://0.0.0.0", "publish: an endpoint beyond loopback needs"),
        ("tcp://127.0.0.1", "127.0.0.1", "endpoint: should be tcp://"),
        ("state_dir: ./state", "http: {listen: '[::]:80'}", "http: listening beyond loopback needs a token"),
        ("state_dir", "statedir", "unknown key 'statedir'; valid keys: .*state_dir"),
        ("./state", "[" * 100_000, "nest"),
        ("./state", "[" * 30 + "]" * 30, "nested more than 20 deep"),
        ("./state", "&loop [*loop]", "alias to itself"),
        ("./state", "x" * 5_000_000, "limit of 4 MiB"),
        ("cameras:\n", "cameras:\n" + "".join(f"  c{n}:\n" for n in range(10_000)), "1 to 10,000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named_and_the_password_is_not(load, old, new, message):
    with pytest.raises(InputError, match=f"site.yaml: .*{message}") as raised:
        load(SAMPLE.replace(old, new))
    assert "hunter2" not in str(raised.value)


def test_beyond_loopback_when_told_outright(load):
    sections = "publish: {endpoint: 'tcp://*:5555', open: true}\nhttp: {listen: '0.0.0.0:9108', token: t}"
    assert load("cameras: {a: {source: a.mp4}}\n" + sections).publish.endpoint == "tcp://*:5555"


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    at=st.integers(0, len(SAMPLE)),
    length=st.integers(0, 12),
    filler=st.binary(max_size=3) | st.text("{}[]:,-&*!|>?#'\"\\\n\t ~.0<", max_size=5).map(str.encode),
)
def test_a_damaged_file_loads_or_gives_one_line_that_names_it(load, at, length, filler):
    try:
        assert load(SAMPLE.encode()[:at] + filler + SAMPLE.encode()[at + length :]).cameras
    except InputError as error:
        assert "site.yaml" in str(error) and "\n" not in str(error)


@given(st.text(min_size=1))
def test_any_password_survives_a_url(password):
    camera = Camera(source=f"RTSP://me:{quote(password, safe='')}@[::1]:554/a?key=b")
    assert (camera.username, camera.password.get_secret_value()) == ("me", password)
    assert camera.source == "rtsp://[::1]:554/a?key=b" and address.shown(camera.source) == "rtsp://[::1]:554"


def test_a_recording_takes_a_cameras_settings_but_not_its_login(tmp_path):
    path = tmp_path / "site.yaml"
    path.write_text(SAMPLE.replace("hunter2", "${UNSET_VARIABLE}"))
    camera = configfile.camera_for("rtsp://127.0.0.1:1/other", path, "door", {"bootstrap": "2"}, {})
    assert (list(camera.zones), camera.bootstrap, camera.username, camera.password) == (
        ["step"],
        2,
        None,
        None,
    )
    assert configfile.camera_for(str(tmp_path / "clips/yard.mp4"), path, None, {}, {}).loop
    with pytest.raises(InputError, match="valid names: door, yard"):
        configfile.camera_for("a.mp4", path, "gate", {}, {})
