import os
import subprocess
import sys

import numpy as np
import openvino
import pytest

from gateway_server import PATIENCE
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inference.self_test import probe_inputs

BUNDLE = Bundle.open()


def outputs(network, cache, precision=Precision.FASTEST):
    backend = open_backend(BUNDLE, BackendName.OPENVINO, precision, engine_cache=cache)
    return backend.load(network).run(probe_inputs(BUNDLE.self_test(network)))


@pytest.mark.parametrize("network", BUNDLE.networks())
def test_openvino_compiles_a_network_once_and_gives_the_same_from_its_cache(network, tmp_path, monkeypatch):
    compiled = outputs(network, tmp_path)
    monkeypatch.setattr(openvino.Core, "compile_model", None)
    np.testing.assert_equal(outputs(network, tmp_path), compiled)


def test_each_precision_is_cached_apart(tmp_path):
    for precision in Precision:
        outputs("dynamic", tmp_path, precision)
    assert len(list(tmp_path.glob("openvino/*.engine"))) == len(Precision)


def test_a_cache_that_cannot_be_written_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    np.testing.assert_equal(outputs("refiner", tmp_path / "file"), outputs("refiner", tmp_path))


FIRST_RUNS_TOGETHER = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Precision
from pipesight_services.inference.openvino_backend import OpenVinoBackend
from pipesight_services.inference.self_test import probe_inputs

def run(network):
    together.wait()
    network.run(inputs)

bundle = Bundle.open()
inputs = probe_inputs(bundle.self_test("refiner"))
networks = [OpenVinoBackend(bundle, Precision.FASTEST).load("refiner") for _ in range(6)]
together = threading.Barrier(len(networks))
sys.setswitchinterval(1e-6)
list(ThreadPoolExecutor(len(networks)).map(run, networks))
"""


def test_the_first_runs_of_a_process_may_come_together():
    for _ in range(3):  # The threads meet about every other time.
        subprocess.run([sys.executable, "-c", FIRST_RUNS_TOGETHER], check=True, timeout=PATIENCE)


def test_threads_follow_the_cores_that_the_process_may_use():
    core = min(os.sched_getaffinity(0))
    script = (
        f"import os; os.sched_setaffinity(0, [{core}]);"
        "from pipesight_services.inference.cores import core_limit; print(core_limit() or os.cpu_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"
