"""OpenVINO on the CPU."""

import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import openvino

from pipesight_services.arrays import Array
from pipesight_services.inference.bundle import Bundle, sha256
from pipesight_services.inference.choices import Precision
from pipesight_services.inference.cores import core_limit
from pipesight_services.inference.engine_cache import EngineCache, EngineKey, default_folder
from pipesight_services.inference.shapes import Workload

_CACHED_NETWORKS = 20


class OpenVinoBackend:
    def __init__(self, bundle: Bundle, precision: Precision, engine_cache: Path | None = None) -> None:
        self._bundle, self._precision, self._engine_cache = bundle, precision, engine_cache
        self._core = openvino.Core()

    def load(self, name: str) -> "OpenVinoNetwork":
        graph = self._bundle.read(f"{name}.onnx")
        config: dict[str, Any] = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            "ENABLE_CPU_PINNING": False,
            "INFERENCE_NUM_THREADS": core_limit(),
        }
        if not Workload.of(self._bundle, name).is_halved(self._precision):
            config["INFERENCE_PRECISION_HINT"] = "f32"

        @cache
        def compiled() -> Any:
            model = self._core.read_model(graph)
            # One item per core is faster than a batch across cores, and batching then cannot change a result.
            model.reshape({port.any_name: [1, *port.partial_shape[1:]] for port in model.inputs})
            return self._core.compile_model(model, "CPU", config)

        # The cache only saves time, so a home folder that is missing, full or read-only stops nothing.
        with suppress(OSError, RuntimeError):
            engines = EngineCache((self._engine_cache or default_folder()) / "openvino")
            plan = engines.plan(self._key(name, graph, config), lambda: compiled().export_model().getvalue())
            if not compiled.cache_info().currsize:
                return OpenVinoNetwork(self._core.import_model(plan, "CPU", config))
            engines.keep_newest(_CACHED_NETWORKS)
        return OpenVinoNetwork(compiled())

    def _key(self, name: str, graph: bytes, config: dict[str, Any]) -> EngineKey:
        cpu, features = (
            self._core.get_property("CPU", of) for of in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        )
        settings = repr((config, features, os.cpu_count()))
        runtime = f"OpenVINO {openvino.__version__}"
        return EngineKey(name, sha256(graph), runtime, cpu, self._precision.value, settings)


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
