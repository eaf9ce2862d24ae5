"""ONNX Runtime on the CPU, in float32."""

from collections.abc import Mapping

import onnxruntime

from pipesight_services.arrays import Array
from pipesight_services.inference.bundle import Bundle


class OnnxRuntimeBackend:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle

    def load(self, name: str) -> "OnnxRuntimeNetwork":
        return OnnxRuntimeNetwork(self._bundle.read(f"{name}.onnx"))


class OnnxRuntimeNetwork:
    def __init__(self, graph: bytes) -> None:
        options = onnxruntime.SessionOptions()
        # Idle sessions would otherwise spin on the cores that the decoder needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._names = [port.name for port in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        return dict(zip(self._names, self._session.run(None, dict(inputs)), strict=True))
