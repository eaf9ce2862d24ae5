"""ONNX Runtime on the CPU, in float32."""

from collections.abc import Mapping
from typing import Any

import onnxruntime

from pipesight_services.arrays import Array
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.cores import core_limit
from pipesight_services.inference.shapes import FREE, Port


class OnnxRuntimeBackend:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    def load(self, name: str) -> "OnnxRuntimeNetwork":
        return OnnxRuntimeNetwork(self._bundle.read(f"{name}.onnx"))


class OnnxRuntimeNetwork:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = core_limit()
        # Idle sessions would otherwise spin on the cores that the decoder needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.inputs = [*map(_port, self._session.get_inputs())]
        self.outputs = [*map(_port, self._session.get_outputs())]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        arrays = self._session.run(
            None, {port.name: inputs[port.name].astype(port.dtype, copy=False) for port in self.inputs}
        )
        return {port.name: array for port, array in zip(self.outputs, arrays, strict=True)}


def _port(port: Any) -> Port:
    element = port.type.removeprefix("tensor(").removesuffix(")")
    dims = tuple(size if isinstance(size, int) else FREE for size in port.shape[1:])
    return Port(port.name, "float32" if element == "float" else element, dims)
