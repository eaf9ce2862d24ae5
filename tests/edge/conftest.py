import threading
import uuid

import pytest

from gateway_server import Server
from numbered_pictures import write_numbered
from pipesight_services.edge.notices import Notices
from pipesight_services.edge.pictures import Pictures
from pipesight_services.edge.playback import Playback
from pipesight_services.edge.spool import open_spool


class NeverWaits(threading.Event):
    def wait(self, timeout=None):
        return self.is_set()


@pytest.fixture
def at_once():
    """A stop event with which a file plays as fast as it can be read."""
    return NeverWaits()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Eight seconds at ten frames a second, with B-frames, and a key frame each second."""
    options = {"x264-params": "scenecut=0"}
    return write_numbered(tmp_path_factory.mktemp("clip") / "clip.mp4", 80, options=options)


@pytest.fixture(scope="session")
def frames(clip):
    return list(Playback(clip).frames(Pictures(), NeverWaits()))[:80]


@pytest.fixture
def notices():
    return Notices()


@pytest.fixture
def spool(tmp_path, notices):
    with open_spool(tmp_path, notices) as opened:
        yield opened


@pytest.fixture(scope="session")
def gateway(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("gateway"), "--metrics-port", 0) as running:
        yield running


@pytest.fixture
def project():
    return uuid.uuid4().hex
