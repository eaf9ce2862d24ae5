"""Our side of the TensorRT backend, against a stand-in. tests/gpu runs the real thing."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from damaged_graphs import scaled_output
from pipesight_cli.app import app
from pipesight_services.errors import BundleError, PipesightError
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName
from pipesight_services.inference.half_precision import to_half_precision
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeBackend
from tensorrt_stand_in import Gpu

BUNDLE = Bundle.open()


@pytest.fixture
def gpu(monkeypatch):
    yield Gpu(monkeypatch)
    gc.collect()  # Networks free their memory through the stand-in.


@pytest.fixture
def engines(tmp_path):
    return lambda *more: CliRunner().invoke(
        app, ["bundle", "engines", "--engine-cache", str(tmp_path), *more]
    )


def regions(batch, length):
    width = BUNDLE.self_test("refiner").inputs["regions"].shape[1:]
    return {"regions": np.random.default_rng(length).standard_normal((length, batch, *width)).swapaxes(0, 1)}


def test_engines_are_built_once_in_fp16_and_then_serve(gpu, engines, tmp_path):
    paths = [Path(line) for line in engines().stdout.splitlines()]
    assert sorted(paths) == sorted(tmp_path.glob("*.engine"))
    assert [path.name.split("-")[-2] for path in paths] == ["fp16"] * 3 + ["fp32"] * 2
    assert gpu.built[0] == to_half_precision(BUNDLE.read("detector.onnx"))
    open_backend(BUNDLE, BackendName.TENSORRT, engine_cache=tmp_path).load("detector")
    assert len(gpu.built) == 5

    assert engines("--stage", "detector", "--precision", "float32").exit_code == 0
    assert gpu.built[5:] == [BUNDLE.read("detector.onnx")]


def test_any_thread_gets_its_own_rows_for_any_batch(gpu, tmp_path):
    network = open_backend(BUNDLE, BackendName.TENSORRT, engine_cache=tmp_path).load("refiner")
    local = OnnxRuntimeBackend(BUNDLE).load("refiner")
    requests = [regions(*sizes) for sizes in ((1, 1), (9, 40), (2, 3), (4, 300), (1, 7))]
    with ThreadPoolExecutor(4) as pool:
        for inputs, found in zip(requests, list(pool.map(network.run, requests)), strict=True):
            np.testing.assert_allclose(found["shifts"], local.run(inputs)["shifts"], atol=1e-4, strict=True)
    assert len(gpu.memory) == 3
    del network
    assert not gpu.memory


def test_a_call_that_tensorrt_refuses_is_an_error_and_not_the_last_result(gpu, tmp_path):
    network = open_backend(BUNDLE, BackendName.TENSORRT, engine_cache=tmp_path).load("refiner")
    with pytest.raises(PipesightError, match="could not take regions of shape"):
        network.run(regions(1, 5000))
    gpu.runs = False
    with pytest.raises(PipesightError, match="could not run"):
        network.run(regions(1, 5))


def test_an_engine_that_finds_nothing_is_refused_and_can_be_built_again(gpu, engines, tmp_path):
    gpu.damage = lambda graph: scaled_output(graph, "scores", 0)
    with pytest.raises(BundleError, match="failed its self-test"):
        open_backend(BUNDLE, BackendName.TENSORRT, engine_cache=tmp_path).load("detector")
    gpu.damage = lambda graph: graph
    from_cache = engines("--stage", "detector")
    assert (from_cache.exit_code, from_cache.stdout) == (1, "")
    assert "the detector network failed its self-test" in from_cache.stderr
    assert engines("--stage", "detector").exit_code == 0


def test_tensorrt_8_is_sent_to_triton(gpu, engines):
    gpu.tensorrt.__version__ = "8.2.1.8"
    assert "bundle triton --nano" in engines().stderr


def test_no_tensorrt_is_one_line(engines, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    result = engines()
    assert result.exit_code == 1
    (line,) = result.stderr.splitlines()
    assert "TensorRT is not installed" in line


def test_no_gpu_is_one_line(tmp_path):
    """With NVIDIA's real CUDA bindings."""
    (tmp_path / "tensorrt.py").write_text("__version__ = '11.4.0'")
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-m", "pipesight_cli", "bundle", "engines"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "TensorRT needs an NVIDIA GPU" in line
