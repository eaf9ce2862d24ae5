"""OpenVINO on the CPU."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
import openvino

from pipesight_services.arrays import Array
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Precision


class OpenVinoBackend:
    def __init__(self, bundle: Bundle, precision: Precision) -> None:
        self._bundle, self._precision = bundle, precision
        self._core = openvino.Core()

    def load(self, name: str) -> "OpenVinoNetwork":
        model = self._core.read_model(self._bundle.read(f"{name}.onnx"))
        # One item per core is faster than one batch across cores, and batching then cannot change a result.
        model.reshape({port.any_name: [1, *port.partial_shape[1:]] for port in model.inputs})
        config: dict[str, Any] = {"PERFORMANCE_HINT": "THROUGHPUT", "ENABLE_CPU_PINNING": False}
        # Sequence networks are too cheap to gain from less precision.
        if self._precision is Precision.FLOAT32 or model.is_dynamic():
            config["INFERENCE_PRECISION_HINT"] = "f32"
        return OpenVinoNetwork(self._core.compile_model(model, "CPU", config))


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
