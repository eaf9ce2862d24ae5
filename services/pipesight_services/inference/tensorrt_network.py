"""Running one TensorRT engine."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from pipesight_services.arrays import Array
from pipesight_services.errors import PipesightError
from pipesight_services.inference.cuda_device import CudaDevice, CudaStream
from pipesight_services.inference.shapes import run_in_batches


class TensorRtNetwork:
    def __init__(self, trt: Any, runtime: Any, engine: Any, device: CudaDevice, largest_batch: int) -> None:
        self._context = engine.create_execution_context()
        if self._context is None:
            raise PipesightError(f"TensorRT could not start an engine on {device.name}; its log says why")
        self._owners = runtime, engine  # They must outlive the context.
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self._types = {name: trt.nptype(engine.get_tensor_dtype(name)) for name in names}
        self._inputs = [name for name in names if engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT]
        self._outputs = [name for name in names if name not in self._inputs]
        self._device, self._stream, self._largest_batch = device, CudaStream(device), largest_batch
        self._lock = threading.Lock()

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        with self._lock:
            self._device.activate()
            return run_in_batches(self._execute, inputs, self._largest_batch)

    def _execute(self, batch: Mapping[str, Array]) -> dict[str, Array]:
        context, stream = self._context, self._stream
        inputs = {name: np.ascontiguousarray(batch[name], self._types[name]) for name in self._inputs}
        for name, array in inputs.items():
            _require(context.set_input_shape(name, array.shape), f"take {name} of shape {array.shape}")
        outputs = {
            name: np.empty(tuple(context.get_tensor_shape(name)), self._types[name]) for name in self._outputs
        }
        addresses = {name: stream.buffer(name, array.nbytes) for name, array in (inputs | outputs).items()}
        for name, address in addresses.items():
            _require(context.set_tensor_address(name, address), f"bind {name}")
        try:
            for name, array in inputs.items():
                stream.upload(addresses[name], array)
            _require(context.execute_async_v3(stream.handle), "run its engine")
            for name, array in outputs.items():
                stream.download(addresses[name], array)
        finally:
            stream.wait()  # The arrays must outlive the copies.
        return outputs


def _require(succeeded: bool, action: str) -> None:
    """TensorRT reports a failure by its result alone, and the buffers then hold the last picture's boxes."""
    if not succeeded:
        raise PipesightError(f"TensorRT could not {action}")
