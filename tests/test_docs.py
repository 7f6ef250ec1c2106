"""The manual's examples run, its links lead somewhere, and its reference pages follow the code."""

import hashlib
import json
import re
import subprocess
import sys

import pytest

from tests.rig import wait_for
from tests.rig.cameras import street, write_clip
from tests.rig.daemon import Daemon, Recorder
from tests.support import ROOT, cli, missing, program
from tools.reference import PAGES

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, *pages):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in pages
        for number, text in enumerate(re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL))
    ]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """Its masks have a width that is not a whole number of bytes."""
    camera = {"source": "synthetic://", "max_width": 220}
    with Daemon(tmp_path_factory.mktemp("docs"), {"door": camera}) as daemon:
        yield daemon.wait_until("running")


@pytest.mark.parametrize("code", blocks("python", ROOT / "README.md", ROOT / "docs/subscribing.md"))
def test_python_examples(code, daemon, tmp_path):
    write_clip(tmp_path / "clip.mp4", street(40))
    code = code.replace("tcp://127.0.0.1:5555", daemon.endpoint)
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"\((120, 213|180, 320)", done.stdout)


@pytest.mark.parametrize(
    "config", [block for block in blocks("yaml", *MANUAL) if "cameras:" in block.values[0]]
)
def test_config_examples(config, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", config):
        monkeypatch.setenv(name, "secret")
    for stem in re.findall(r"(keys/\w+)\.key", config):
        cli("keygen", tmp_path / stem)
    (tmp_path / "cameras.yaml").write_text(config)
    assert "valid" in cli("check", tmp_path / "cameras.yaml").stdout


def test_the_node_client_decodes_the_same_masks(daemon):
    if not (ROOT / "examples/node/node_modules").exists():
        missing("needs `npm install` in examples/node")
    command = [program("node"), ROOT / "examples/node/masks.js", daemon.endpoint, "door"]
    with Recorder(daemon.endpoint, kinds=["mask"]) as python:
        python.more("mask")
        with subprocess.Popen(command, stdout=subprocess.PIPE) as node:
            lines = [json.loads(node.stdout.readline()) for _ in range(10)]
            node.kill()
        wait_for(lambda: python.messages[-1].sequence >= lines[-1]["sequence"])
    masks = {message.sequence: message.array for message in python.messages}
    for line in lines:
        assert (
            line["foreground"] > 0 and line["sha256"] == hashlib.sha256(masks[line["sequence"]]).hexdigest()
        )


def test_the_crops_example_and_watch_save_pictures(daemon, tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/crops.py", tmp_path, daemon.endpoint, "5"], timeout=30)
    assert len(list(tmp_path.glob("*.png"))) == 5
    done = cli("watch", daemon.endpoint, "--kind", "mask", "--count", 3, "--save", tmp_path, "--timeout", 20)
    assert done.stdout.count("door mask #") == len(list(tmp_path.glob("door/mask-*.png"))) == 3
    assert (
        "no message" in cli("watch", daemon.endpoint, "--camera", "gate", "--timeout", 0.3, status=1).stderr
    )


@pytest.mark.parametrize("name", PAGES)
def test_reference_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text() == PAGES[name](), "run `python -m tools.reference`"


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
