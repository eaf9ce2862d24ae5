import uuid
from contextlib import closing

import numpy as np
import pytest

from clips import write_clip
from gateway_server import Server
from pipesight_services.gateway.store.store import Store
from reviewing import Reviewer
from sample_surveys import gap
from seeded_store import analysed, found, seed


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """With no worker: the tests put results in by hand."""
    with Server(tmp_path_factory.mktemp("gateway"), role="gateway") as running:
        yield running


@pytest.fixture(scope="package")
def store(server):
    with closing(Store(server.data)) as opened:
        yield opened


@pytest.fixture
def project():
    return uuid.uuid4().hex


@pytest.fixture
def token(server, project):
    return server.token(project)


@pytest.fixture
def client(server, token):
    return server.client(token)


@pytest.fixture(scope="package")
def clip(tmp_path_factory):
    """100 seconds, in which the picture at t seconds has the shade 2t."""

    pictures = [np.full((48, 64, 3), shade, np.uint8) for shade in range(200)]
    return write_clip(tmp_path_factory.mktemp("clip") / "clip.mp4", pictures, 2)


@pytest.fixture
def result():
    return analysed(found("rupture", 10, 20, at=3.5), found("obstacle", 40, 44, at=12), gaps=[gap(60, 65)])


@pytest.fixture
def reviewer(store, project, client, result, clip):
    return Reviewer(client, seed(store, project, result, clip, pipe={"id": "P-1"}))
