"""Real TensorRT on a real GPU."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from damaged_graphs import with_dead_layer, with_graph
from model_services.samples import assert_same_findings, inspection, simulate_survey
from pipesight_models.export.triton import BUILD_SCRIPT, write_repositories
from pipesight_services.errors import BundleError
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inference.probes import probe_input
from pipesight_services.inference.shapes import Workload
from pipesight_services.inspection.pipeline import Pipeline

pytest.importorskip("tensorrt")
BUNDLE = Bundle.open()
REFERENCE = open_backend(BUNDLE, BackendName.ONNXRUNTIME)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("engines")


def tensorrt(cache, precision=Precision.FASTEST, bundle=BUNDLE):
    return open_backend(bundle, BackendName.TENSORRT, precision, engine_cache=cache)


def inputs_of(network, batch, length):
    probes = BUNDLE.self_test(network).inputs
    if length:
        probes = {
            name: one.model_copy(update={"shape": (length, *one.shape[1:])}) for name, one in probes.items()
        }
    return {
        name: np.concatenate([probe_input(one, seed) for seed in range(batch)])
        for name, one in probes.items()
    }


@pytest.mark.parametrize(("precision", "share"), [(Precision.FASTEST, 0.05), (Precision.FLOAT32, 0.002)])
@pytest.mark.parametrize("name", BUNDLE.networks())
def test_an_engine_agrees_with_onnx_runtime_at_every_size_from_any_thread(cache, name, precision, share):
    network, reference, load = (
        tensorrt(cache, precision).load(name),
        REFERENCE.load(name),
        Workload.of(BUNDLE, name),
    )
    sizes = (1, min(1, load.longest)), (load.largest_batch + 1, load.longest), (3, load.usual_length)
    requests = [inputs_of(name, *size) for size in sizes]
    with ThreadPoolExecutor(len(requests)) as pool:
        for inputs, found in zip(requests, list(pool.map(network.run, requests)), strict=True):
            for port, array in reference.run(inputs).items():
                np.testing.assert_allclose(found[port], array, atol=share * abs(array).max(), strict=True)


def test_a_survey_has_the_same_findings_in_fp16(cache, tmp_path):
    video = simulate_survey(tmp_path)
    found, expected = (inspection(Pipeline.local(BUNDLE, one), video) for one in (tensorrt(cache), REFERENCE))
    assert_same_findings(found, expected)


def test_a_cached_engine_is_not_built_again(cache):
    def written():
        tensorrt(cache).load("detector")
        return {path: path.stat().st_mtime_ns for path in cache.glob("detector-*.engine")}

    assert written() == written() != {}


def test_an_engine_that_finds_nothing_is_refused(cache, tmp_path):
    damaged = with_graph(BUNDLE, tmp_path, "detector", with_dead_layer(BUNDLE.read("detector.onnx")))
    with pytest.raises(BundleError, match="failed its self-test"):
        tensorrt(cache, bundle=damaged).load("detector")


@pytest.mark.skipif(
    not (shutil.which("trtexec") or shutil.which("/usr/src/tensorrt/bin/trtexec")), reason="no trtexec"
)
def test_trtexec_builds_tritons_plans(tmp_path):
    _, repository = write_repositories(BUNDLE, tmp_path)
    subprocess.run([repository / BUILD_SCRIPT], check=True)
    assert len(list(repository.glob("*/1/model.plan"))) == len(BUNDLE.networks())
