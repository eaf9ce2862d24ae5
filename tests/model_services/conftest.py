import threading
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace

import pytest

from gateway_server import PATIENCE
from model_services.processes import SECRET
from model_services.samples import simulate_survey
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName
from pipesight_services.model_services.hosting import serving_stage
from pipesight_services.runtime.listener import Listener


class WatchedBackend:
    """Real networks, whose runs a test can count, hold up or fail."""

    def __init__(self, backend):
        self._backend = backend
        self.runs, self.failure = [], None
        self.going = threading.Event()
        self.going.set()

    def load(self, name):
        network = self._backend.load(name)

        def run(inputs):
            self.runs.append(name)
            assert self.going.wait(PATIENCE)
            if self.failure:
                raise self.failure
            return network.run(inputs)

        return SimpleNamespace(run=run)


@pytest.fixture(scope="session")
def bundle():
    return Bundle.open()


@pytest.fixture(scope="session")
def backend(bundle):
    return SimpleNamespace(load=cache(open_backend(bundle, BackendName.ONNXRUNTIME).load))


@pytest.fixture(scope="session")
def short_survey(tmp_path_factory):
    return simulate_survey(tmp_path_factory.mktemp("survey"))


@pytest.fixture
def watched(backend):
    return WatchedBackend(backend)


@pytest.fixture
def serve(bundle, watched):
    """Starts a stage in this process, on a real socket, and gives its address."""
    with ExitStack() as servers:

        def serve(stage, bundle=bundle, max_calls=4):
            return servers.enter_context(
                serving_stage(stage, bundle, watched, Listener(0), SECRET, max_calls)
            )

        yield serve
        watched.going.set()


@pytest.fixture(scope="session")
def addresses(bundle, backend):
    """Services for the tests that leave them as they are."""
    with ExitStack() as servers:
        yield {
            stage: servers.enter_context(serving_stage(stage, bundle, backend, Listener(0), SECRET, 8))
            for stage in ("features", "localizer", "detector")
        }
