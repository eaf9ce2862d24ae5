from contextlib import ExitStack

import pytest

from gateway_server import DISTANCES, short_survey
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.inspection.analyzer import Analyzer
from shared_servers import S3, Postgres, Site


@pytest.fixture(autouse=True)
def _own_upload_journal(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with Postgres(tmp_path_factory.mktemp("postgres")) as running:
        yield running


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture(scope="module")
def new_site(postgres, s3, tmp_path_factory):
    with ExitStack() as stack:
        yield lambda: stack.enter_context(Site(tmp_path_factory.mktemp("site"), postgres, s3))


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return short_survey(tmp_path_factory)


@pytest.fixture(scope="session")
def embedded(video, tmp_path_factory):
    stated = Inspection(distance_table=DISTANCES)
    return Analyzer().analyze(video, tmp_path_factory.mktemp("embedded"), stated=stated)
