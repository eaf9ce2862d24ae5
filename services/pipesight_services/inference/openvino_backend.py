"""OpenVINO on the CPU."""

import os
import platform
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from pipesight_services.arrays import Array
from pipesight_services.inference.bundle import Bundle, sha256
from pipesight_services.inference.choices import Precision
from pipesight_services.inference.cores import core_limit
from pipesight_services.inference.engine_cache import EngineCache, EngineKey, default_folder
from pipesight_services.inference.manifest import INT8_SUFFIX
from pipesight_services.inference.shapes import Workload

_CACHED_NETWORKS = 20

# One for the process. Each core swaps in a signal stack of its own, and two that are freed oldest first
# leave an unmapped one in place, so that the next handled signal is a segmentation fault.
CORE = openvino.Core()

# OpenVINO sets up its NumPy types at the first such read, and deadlocks if two threads get there together.
_ = openvino.Tensor(openvino.Type.f32, [1]).data


class OpenVinoBackend:
    def __init__(self, bundle: Bundle, precision: Precision, engine_cache: Path | None = None) -> None:
        self._bundle, self._precision, self._engine_cache = bundle, precision, engine_cache

    def load(self, name: str) -> "OpenVinoNetwork":
        exact = not Workload.of(self._bundle, name).is_halved(self._precision)
        in_int8 = not exact and f"{name}{INT8_SUFFIX}" in self._bundle.hashes and prefers_int8()
        graph = self._bundle.read(name + (INT8_SUFFIX if in_int8 else ".onnx"))
        config = _config(exact or in_int8)
        compiled = cache(partial(_compile, graph, config))

        # The cache only saves time, so a home folder that is missing, full or read-only stops nothing.
        with suppress(OSError, RuntimeError):
            engines = EngineCache((self._engine_cache or default_folder()) / "openvino")
            plan = engines.plan(self._key(name, graph, config), lambda: compiled().export_model().getvalue())
            if not compiled.cache_info().currsize:
                return OpenVinoNetwork(CORE.import_model(plan, "CPU", config))
            engines.keep_newest(_CACHED_NETWORKS)
        return OpenVinoNetwork(compiled())

    def _key(self, name: str, graph: bytes, config: dict[str, Any]) -> EngineKey:
        cpu, features = (
            CORE.get_property("CPU", of) for of in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        )
        settings = repr((config, features, os.cpu_count()))
        runtime = f"OpenVINO {openvino.__version__}"
        return EngineKey(name, sha256(graph), runtime, cpu, self._precision.value, settings)


def prefers_int8() -> bool:
    """On x86 without half precision. With it, INT8 gains little."""
    fastest = CORE.get_property("CPU", "INFERENCE_PRECISION_HINT")
    return platform.machine() in ("x86_64", "AMD64") and fastest == openvino.Type.f32


def exact_network(graph: bytes) -> "OpenVinoNetwork":
    """In the graph's own types, as a copy in INT8 is served."""
    return OpenVinoNetwork(_compile(graph, _config(exact=True)))


def _config(exact: bool) -> dict[str, Any]:
    threads = {
        "PERFORMANCE_HINT": "THROUGHPUT",
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_NUM_THREADS": core_limit(),
    }
    return threads | ({"INFERENCE_PRECISION_HINT": "f32"} if exact else {})


def _compile(graph: bytes, config: dict[str, Any]) -> Any:
    model = CORE.read_model(graph)
    # One item per core is faster than a batch across cores, and batching then cannot change a result.
    model.reshape({port.any_name: [1, *port.partial_shape[1:]] for port in model.inputs})
    return CORE.compile_model(model, "CPU", config)


class OpenVinoNetwork:
    def __init__(self, compiled: Any) -> None:
        self._names = [port.any_name for port in compiled.outputs]
        self._queue = openvino.AsyncInferQueue(compiled)
        self._queue.set_callback(_collect)
        self._lock = threading.Lock()

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        results: list[list[Array]] = [[] for _ in next(iter(inputs.values()))]
        with self._lock:
            for index, result in enumerate(results):
                self._queue.start_async(
                    {name: array[index : index + 1] for name, array in inputs.items()}, result
                )
            self._queue.wait_all()
        return dict(zip(self._names, map(np.concatenate, zip(*results, strict=True)), strict=True))


def _collect(request: Any, result: list[Array]) -> None:
    result.extend(tensor.data.copy() for tensor in request.output_tensors)
