import os
import shutil

import pytest

from tests.rig.cameras import RtspCamera, street, write_clip
from tests.rig.servers import mediamtx
from tests.support import ROOT


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Four seconds of the synthetic street, in H.264."""
    return write_clip(tmp_path_factory.mktemp("clips") / "street.mp4", street(50))


@pytest.fixture(scope="session")
def steady(tmp_path_factory, clip):
    """The config of an RTSP camera to which nothing bad happens."""
    with (
        mediamtx(tmp_path_factory.mktemp("steady")).start() as server,
        RtspCamera(clip, server.port) as camera,
    ):
        yield {"source": camera.url}


@pytest.fixture
def plug_ins(tmp_path):
    """The environment in which the initializers of `rig/troublemakers.py` are installed."""
    shutil.copy(ROOT / "tests/rig/troublemakers.py", tmp_path)
    (about := tmp_path / "troublemakers-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: troublemakers\nVersion: 1\n")
    entries = "cursed = troublemakers:Cursed", "slow = troublemakers:Slow"
    (about / "entry_points.txt").write_text("\n".join(["[sbistream.initializers]", *entries]))
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
