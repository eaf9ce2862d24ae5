"""How Triton is to serve one network. Names and shapes come from the graph itself."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from tritonclient.grpc import model_config_pb2

from pipesight_services.errors import BundleError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork
from pipesight_services.inference.shapes import Port, Workload
from pipesight_services.inference.triton_names import TRITON_TYPES, triton_model_name

_MAX_QUEUED_REQUESTS = 256
_GPU_GATHER_MICROSECONDS = 2000


@dataclass(frozen=True)
class TritonModel:
    name: str
    graph: bytes
    inputs: list[Port]
    outputs: list[Port]
    workload: Workload

    @classmethod
    def of(cls, bundle: Bundle, network: str) -> TritonModel:
        graph = bundle.read(f"{network}.onnx")
        ports = OnnxRuntimeNetwork(graph)
        for port in (*ports.inputs, *ports.outputs):
            if port.dtype not in TRITON_TYPES:
                raise BundleError(f"cannot describe {port.name}, of type {port.dtype}, to Triton")
        name = triton_model_name(bundle, network)
        return cls(name, graph, ports.inputs, ports.outputs, Workload.of(bundle, network))

    def onnx_config(self) -> str:
        # On a CPU a larger batch is no cheaper per picture, so nothing waits for one.
        return self._config("onnxruntime", "KIND_CPU", gather_microseconds=0)

    def tensorrt_config(self) -> str:
        return self._config("tensorrt", "KIND_GPU", _GPU_GATHER_MICROSECONDS)

    def build_command(self, trtexec_options: Sequence[str]) -> str:
        """This model's line of build-plans.sh."""
        shapes = [
            [f"{port.name}:" + "x".join(map(str, shape)) for shape in self.workload.shapes(port.dims)]
            for port in self.inputs
        ]
        ranges = [
            f"--{bound}Shapes={','.join(ports)}"
            for bound, *ports in zip(("min", "opt", "max"), *shapes, strict=True)
        ]
        return shlex.join(["build", self.name, *ranges, *trtexec_options])

    def _config(self, backend: str, kind: str, gather_microseconds: int) -> str:
        config = model_config_pb2.ModelConfig(
            name=self.name,
            backend=backend,
            platform={"onnxruntime": "onnxruntime_onnx", "tensorrt": "tensorrt_plan"}[backend],
            max_batch_size=self.workload.largest_batch,
            input=map(_described, self.inputs),
            output=map(_described, self.outputs),
            instance_group=[{"kind": kind, "count": 1}],
            dynamic_batching={
                "max_queue_delay_microseconds": gather_microseconds,
                "default_queue_policy": {"max_queue_size": _MAX_QUEUED_REQUESTS},
            },
        )
        return str(config)


def _described(port: Port) -> dict[str, object]:
    return {"name": port.name, "data_type": TRITON_TYPES[port.dtype], "dims": port.dims}
