"""How Triton is to serve one network. Names and shapes come from the graph itself."""

from __future__ import annotations

import shlex
from dataclasses import dataclass
from typing import Any

from tritonclient.grpc import model_config_pb2

from pipesight_services.batching import DEFAULT_BATCH_SIZE
from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.triton_names import triton_model_name

_FREE = -1
_TYPES = {"tensor(uint8)": "TYPE_UINT8", "tensor(float)": "TYPE_FP32", "tensor(float16)": "TYPE_FP16"}
_MAX_PICTURES = 2 * DEFAULT_BATCH_SIZE
_MAX_SEQUENCES = 4
_MAX_QUEUED_REQUESTS = 256
_GPU_GATHER_MICROSECONDS = 2000


@dataclass(frozen=True)
class Port:
    name: str
    data_type: str
    dims: tuple[int, ...]
    """Without the batch axis."""

    @classmethod
    def of(cls, port: Any) -> Port:
        if port.type not in _TYPES:
            raise BundleError(f"cannot describe {port.name}, a {port.type}, to Triton")
        dims = tuple(size if isinstance(size, int) else _FREE for size in port.shape[1:])
        return cls(port.name, _TYPES[port.type], dims)

    def shape(self, batch: int, length: int) -> str:
        return "x".join(str(length if size == _FREE else size) for size in (batch, *self.dims))


@dataclass(frozen=True)
class TritonModel:
    name: str
    graph: bytes
    inputs: list[Port]
    outputs: list[Port]
    usual: int
    longest: int
    """The lengths of the sequences that it is given; both 0 for a network of pictures."""

    @classmethod
    def of(cls, bundle: Bundle, network: str) -> TritonModel:
        import onnxruntime  # Only after pipesight_services.inference has switched its usage reports off.

        graph = bundle.read(f"{network}.onnx")
        session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
        inputs, outputs = ([*map(Port.of, ports)] for ports in (session.get_inputs(), session.get_outputs()))
        lengths = _lengths(bundle, network) if any(_FREE in port.dims for port in inputs) else (0, 0)
        return cls(triton_model_name(bundle, network), graph, inputs, outputs, *lengths)

    @property
    def max_batch_size(self) -> int:
        return _MAX_SEQUENCES if self.longest else _MAX_PICTURES

    def onnx_config(self) -> str:
        # On a CPU a larger batch is no cheaper per picture, so nothing waits for one.
        return self._config("onnxruntime", "KIND_CPU", gather_microseconds=0)

    def tensorrt_config(self) -> str:
        return self._config("tensorrt", "KIND_GPU", _GPU_GATHER_MICROSECONDS)

    def trtexec_command(self) -> str:
        """Run from the repository's folder. `$@` may ask for half precision in a picture network."""
        ranges = {
            "min": (1, 1),
            "opt": (1 if self.longest else DEFAULT_BATCH_SIZE, self.usual),
            "max": (self.max_batch_size, self.longest),
        }
        words = ["trtexec", f"--onnx={self.name}/1/model.onnx", f"--saveEngine={self.name}/1/model.plan"]
        words += [
            f"--{bound}Shapes=" + ",".join(f"{port.name}:{port.shape(*sizes)}" for port in self.inputs)
            for bound, sizes in ranges.items()
        ]
        return shlex.join(words) + ("" if self.longest else ' "$@"')

    def _config(self, backend: str, kind: str, gather_microseconds: int) -> str:
        config = model_config_pb2.ModelConfig(
            name=self.name,
            backend=backend,
            platform={"onnxruntime": "onnxruntime_onnx", "tensorrt": "tensorrt_plan"}[backend],
            max_batch_size=self.max_batch_size,
            input=map(vars, self.inputs),
            output=map(vars, self.outputs),
            instance_group=[{"kind": kind, "count": 1}],
            dynamic_batching={
                "max_queue_delay_microseconds": gather_microseconds,
                "default_queue_policy": {"max_queue_size": _MAX_QUEUED_REQUESTS},
            },
        )
        return str(config)


def _lengths(bundle: Bundle, network: str) -> tuple[int, int]:
    part = bundle.localizer
    if network != "refiner":
        return part.window, part.window
    # A stretch is under three windows, and each threshold proposes at most one interval in four steps.
    thresholds = len(part.score_thresholds) + len(part.foreground_thresholds)
    return thresholds, thresholds * (3 * part.window // 4 + 1)
