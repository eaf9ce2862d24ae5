import uuid

import pytest

from gateway_faults import with_fault
from gateway_server import Server, short_survey
from pipesight_services.inspection.analyzer import Analyzer


@pytest.fixture(autouse=True)
def _own_upload_journal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("PIPESIGHT_TOKEN", raising=False)


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return short_survey(tmp_path_factory)


@pytest.fixture(scope="session")
def embedded(video, tmp_path_factory):
    return Analyzer().analyze(video, tmp_path_factory.mktemp("embedded"))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def project():
    """Each test has its own, and so sees nothing of the others."""
    return uuid.uuid4().hex


@pytest.fixture
def token(server, project):
    return server.token(project)


@pytest.fixture
def client(server, token):
    return server.client(token)


@pytest.fixture(scope="session")
def finished(server, video):
    """A token, and an inspection that has succeeded in its project. Tests leave both as they are."""
    owner = server.token("finished")
    return owner, server.client(owner).analyze(video, request_id="finished")


@pytest.fixture
def stalled(client, video, tmp_path):
    """An inspection that runs until it is stopped."""
    name = client.submit(with_fault(video, "stall", tmp_path / "stall.mp4")).name
    yield name
    for inspection in client.list():
        client.delete(inspection.name)
