import pytest

from tests.rig.cameras import RtspCamera, street, write_clip
from tests.rig.servers import mediamtx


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
