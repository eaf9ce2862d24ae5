"""The repository that `pipesight bundle triton` writes, and its client, on a real Triton."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from google.protobuf import text_format
from tritonclient.grpc import model_config_pb2

from damaged_graphs import scaled_output
from free_ports import free_port
from gateway_server import eventually
from model_services.processes import retried
from model_services.samples import with_other_detector
from pipesight_models.export.triton import write_nano_repositories, write_repositories
from pipesight_models.export.triton_config import TritonModel
from pipesight_services.errors import BundleError, OverloadedError, PipesightError, UnavailableError
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Stage
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeBackend
from pipesight_services.inference.triton_backend import TritonBackend
from pipesight_services.inference.triton_names import triton_model_name
from triton_server import Triton


@pytest.fixture(scope="module")
def bundle():
    return Bundle.open()


@pytest.fixture(scope="module")
def triton(bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("triton")
    with Triton(write_repositories(bundle, folder)[0], folder / "log") as triton:
        triton.wait_until_ready()
        yield triton


def random_inputs(bundle, network, batch, length=1, seed=0):
    random = np.random.default_rng(seed)

    def array(port):
        shape = [batch, *(length if size == -1 else size for size in port.dims)]
        if port.dtype == "uint8":
            return random.integers(0, 256, shape, dtype=np.uint8)
        return random.standard_normal(shape, dtype=np.float32)

    return {port.name: array(port) for port in TritonModel.of(bundle, network).inputs}


def assert_same_outputs(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_allclose(found[name], array, rtol=1e-3, atol=1e-3, strict=True)


def detector_repository(bundle, folder):
    """Only the detector, which starts sooner."""
    return write_repositories(bundle, folder, stage=Stage.DETECTOR)[0]


@pytest.mark.parametrize(
    ("network", "batch", "length"),
    [
        ("detector", 2, 1),
        ("static", 2, 1),
        ("dynamic", 35, 1),  # More than Triton takes at once.
        ("localizer", 1, 1),
        ("localizer", 5, 77),
        ("refiner", 1, 1),
        ("refiner", 1, 300),
    ],
)
def test_each_network_gives_what_it_gives_locally(bundle, triton, network, batch, length):
    inputs = random_inputs(bundle, network, batch, length)
    found = open_backend(bundle, triton=triton.address).load(network).run(inputs)
    assert_same_outputs(found, OnnxRuntimeBackend(bundle).load(network).run(inputs))


def test_callers_share_batches_and_get_their_own_rows(bundle, triton):
    network, model = TritonBackend(bundle, triton.address).load("static"), triton_model_name(bundle, "static")
    local = OnnxRuntimeBackend(bundle).load("static")
    images = random_inputs(bundle, "static", 8)["images"]
    requests = [{"images": image[None] // (n + 1)} for n, image in enumerate(images)]

    def shared_a_batch():
        with ThreadPoolExecutor(len(requests)) as pool:
            for found, inputs in zip(list(pool.map(network.run, requests)), requests, strict=True):
                assert_same_outputs(found, local.run(inputs))
        answered = triton.metric("nv_inference_request_success", model)
        return triton.metric("nv_inference_exec_count", model) < answered

    eventually(shared_a_batch)


def test_other_weights_are_refused_at_the_start(bundle, triton, tmp_path):
    backend = TritonBackend(with_other_detector(bundle, tmp_path), triton.address)
    backend.load("static")
    with pytest.raises(BundleError, match=r"does not serve this bundle's detector-\w{12}"):
        backend.load("detector")


def test_a_wrong_shape_is_an_error_and_not_an_outage(bundle, triton):
    network = TritonBackend(bundle, triton.address).load("detector")
    with pytest.raises(PipesightError, match="unexpected shape") as caught:
        network.run({"images": np.zeros((1, 8, 8, 3), np.uint8)})
    assert type(caught.value) is PipesightError


def test_a_triton_that_never_starts_is_unavailable(bundle):
    address = f"127.0.0.1:{free_port()}"
    assert not TritonBackend(bundle, address).is_ready()
    with pytest.raises(UnavailableError, match=f"Triton at {address} is unavailable"):
        TritonBackend(bundle, address, start_seconds=0.1).load("detector")


def test_a_network_outlives_restarts_and_notices_other_weights(bundle, tmp_path):
    inputs = random_inputs(bundle, "detector", 1)
    with Triton(detector_repository(bundle, tmp_path / "first"), tmp_path / "log") as triton:
        network = TritonBackend(bundle, triton.address).load("detector")  # It waits for Triton to start.
        expected = network.run(inputs)

        triton.kill()
        with pytest.raises(UnavailableError):
            network.run(inputs)
        triton.restart()
        assert_same_outputs(retried(lambda: network.run(inputs)), expected)

        # At no moment of an orderly stop may the caller be told that it has the wrong bundle.
        def stopped():
            try:
                network.run(inputs)
            except UnavailableError:
                return not triton.is_running()

        triton.terminate()
        eventually(stopped)

        triton.repository = detector_repository(
            with_other_detector(bundle, tmp_path / "b"), tmp_path / "next"
        )
        triton.restart()
        with pytest.raises(BundleError, match="pipesight bundle triton"):
            retried(lambda: network.run(inputs))


def test_the_nano_detector_serves_until_triton_comes_back_with_one_that_finds_nothing(bundle, tmp_path):
    repository, _ = write_nano_repositories(bundle, tmp_path)
    inputs = random_inputs(bundle, "detector", 5)  # More than a Nano takes at once.
    with Triton(repository, tmp_path / "log") as triton:
        network = open_backend(bundle, triton=triton.address).load("detector")
        assert TritonBackend(bundle, triton.address).is_ready()
        assert_same_outputs(network.run(inputs), OnnxRuntimeBackend(bundle).load("detector").run(inputs))

        triton.kill()
        with pytest.raises(UnavailableError):
            network.run(inputs)
        (graph,) = repository.glob("*/1/model.onnx")
        graph.write_bytes(scaled_output(graph.read_bytes(), "scores", 0))
        triton.restart()
        for attempt in (
            lambda: network.run(inputs),
            lambda: open_backend(bundle, triton=triton.address).load("detector"),
        ):
            with pytest.raises(BundleError, match="failed its self-test"):
                retried(attempt)


def test_a_full_queue_is_an_overload(bundle, tmp_path):
    repository = detector_repository(bundle, tmp_path)
    (path,) = repository.glob("*/config.pbtxt")
    config = text_format.Parse(path.read_text(), model_config_pb2.ModelConfig())
    config.max_batch_size = config.dynamic_batching.default_queue_policy.max_queue_size = 1
    path.write_text(str(config))
    inputs, refused = random_inputs(bundle, "detector", 1), threading.Event()

    with Triton(repository, tmp_path / "log") as triton:
        network = TritonBackend(bundle, triton.address).load("detector")

        def call(_):
            try:
                network.run(inputs)
            except OverloadedError:
                refused.set()

        with ThreadPoolExecutor(12) as pool:
            eventually(lambda: list(pool.map(call, range(12))) and refused.is_set())
