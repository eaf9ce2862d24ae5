"""TensorRT's and CUDA's calls, answered by ONNX Runtime and host memory.

It exercises our side: buffers, batches, threads, the cache and failures. It proves nothing of TensorRT.
"""

import ctypes
import pickle
import sys
import threading
from types import SimpleNamespace

import numpy as np
from cuda.bindings import driver

from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeNetwork


class Gpu:
    def __init__(self, monkeypatch):
        self.memory, self.built, self.damage, self.runs = {}, [], lambda graph: graph, True
        self._threads = threading.local()
        calls = {
            "cuInit": lambda flags: None,
            "cuDeviceGet": driver.CUdevice,
            "cuDevicePrimaryCtxRetain": lambda device: driver.CUcontext(1),
            "cuCtxSetCurrent": lambda context: setattr(self._threads, "context", context),
            "cuDeviceGetName": lambda length, device: b"Orin\0".ljust(length),
            "cuDeviceGetAttribute": lambda attribute, device: 8,
            "cuStreamCreate": lambda flags: driver.CUstream(1),
            "cuStreamSynchronize": lambda stream: None,
            "cuStreamDestroy": lambda stream: None,
            "cuMemAlloc": self._allocate,
            "cuMemFree": self.memory.pop,
            "cuMemcpyHtoDAsync": lambda to, source, size, stream: self._copy(to, to, source, size),
            "cuMemcpyDtoHAsync": lambda to, source, size, stream: self._copy(source, to, source, size),
        }
        for name, call in calls.items():
            monkeypatch.setattr(
                driver, name, lambda *given, call=call: (driver.CUresult.CUDA_SUCCESS, call(*given))
            )
        self.tensorrt = SimpleNamespace(
            __version__="10.3.0",
            Logger=type("Logger", (int,), {"WARNING": 2}),
            NetworkDefinitionCreationFlag=SimpleNamespace(STRONGLY_TYPED=1),
            MemoryPoolType=SimpleNamespace(WORKSPACE=0),
            BuilderFlag=SimpleNamespace(TF32=0),
            TensorIOMode=SimpleNamespace(INPUT=True),
            nptype=np.dtype,
            Builder=lambda logger: Builder(self),
            OnnxParser=lambda network, logger: network,
            Runtime=lambda logger: SimpleNamespace(deserialize_cuda_engine=lambda plan: Engine(self, plan)),
        )
        monkeypatch.setitem(sys.modules, "tensorrt", self.tensorrt)

    def _allocate(self, size):
        block = np.empty(size, np.uint8)
        self.memory[block.ctypes.data] = block
        return driver.CUdeviceptr(block.ctypes.data)

    def _copy(self, on_device, to, source, size):
        assert self._threads.context
        assert size <= len(self.memory[on_device])
        ctypes.memmove(to, source, size)


class Builder:
    """And its network, parser, profile and config."""

    def __init__(self, gpu):
        self._gpu, self._largest = gpu, {}
        self.create_network = self.create_optimization_profile = self.create_builder_config = lambda *_: self
        self.add_optimization_profile = self.set_memory_pool_limit = self.clear_flag = lambda *_: None

    def parse(self, graph):
        self._graph, self._inputs = graph, OnnxRuntimeNetwork(graph).inputs
        self.num_inputs = len(self._inputs)
        return True

    def get_input(self, index):
        return SimpleNamespace(name=self._inputs[index].name, shape=(-1, *self._inputs[index].dims))

    def set_shape(self, name, least, usual, largest):
        self._largest[name] = largest

    def build_serialized_network(self, network, config):
        self._gpu.built.append(self._graph)
        return memoryview(pickle.dumps((self._gpu.damage(self._graph), self._largest)))


class Engine:
    """And its execution context."""

    def __init__(self, gpu, plan):
        graph, self._largest = pickle.loads(plan)
        self._gpu, self._network, self._addresses = gpu, OnnxRuntimeNetwork(graph), {}
        self._ports = {port.name: port for port in (*self._network.inputs, *self._network.outputs)}
        self.num_io_tensors = len(self._ports)
        self.create_execution_context = lambda: self
        self.get_tensor_name = list(self._ports).__getitem__
        self.get_tensor_dtype = lambda name: self._ports[name].dtype
        self.get_tensor_mode = self._largest.__contains__

    def set_input_shape(self, name, shape):
        self._batch, self._length = shape[:2]
        return shape[2:] == self._largest[name][2:] and all(np.less_equal(shape, self._largest[name]))

    def get_tensor_shape(self, name):
        return self._batch, *(self._length if size == -1 else size for size in self._ports[name].dims)

    def set_tensor_address(self, name, address):
        self._addresses[name] = address
        return True

    def execute_async_v3(self, stream):
        def tensor(name):
            block = self._gpu.memory[self._addresses[name]]
            return np.ndarray(self.get_tensor_shape(name), self._ports[name].dtype, block)

        for name, array in self._network.run({name: tensor(name) for name in self._largest}).items():
            tensor(name)[:] = array
        return self._gpu.runs
