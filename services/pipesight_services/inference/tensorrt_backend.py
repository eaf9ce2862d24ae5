"""TensorRT 10 and 11 on the first GPU. Engines are built on first use, and kept."""

import logging
from pathlib import Path
from typing import Any

from pipesight_services.errors import BundleError, SettingsError
from pipesight_services.inference.bundle import Bundle, sha256
from pipesight_services.inference.choices import Precision
from pipesight_services.inference.cuda_device import CudaDevice
from pipesight_services.inference.engine_cache import EngineCache, EngineKey
from pipesight_services.inference.shapes import Workload
from pipesight_services.inference.tensorrt_network import TensorRtNetwork

_MAJOR_VERSIONS = ("10", "11")
_WORKSPACE_BYTES = 1 << 30  # The default is all of the GPU's memory, which on a Jetson is the system's too.

_log = logging.getLogger(__name__)


class TensorRtBackend:
    def __init__(self, bundle: Bundle, precision: Precision, engine_cache: Path | None = None) -> None:
        self._bundle, self._precision, self._cache = bundle, precision, EngineCache(engine_cache)
        self._trt = _import_tensorrt()
        self._device = CudaDevice()
        self._logger = self._trt.Logger(self._trt.Logger.WARNING)

    def engine_path(self, name: str) -> Path:
        return self._cache.path(self._key(name))

    def load(self, name: str) -> TensorRtNetwork:
        key = self._key(name)
        self._device.activate()
        plan = self._cache.plan(key, lambda: self._build(key))
        runtime = self._trt.Runtime(self._logger)
        if (engine := runtime.deserialize_cuda_engine(plan)) is None:
            raise BundleError(f"TensorRT cannot load {self._cache.path(key)}; delete it to build it again")
        return TensorRtNetwork(
            self._trt, runtime, engine, self._device, Workload.of(self._bundle, name).largest_batch
        )

    def _key(self, name: str) -> EngineKey:
        graph_hash, workload = sha256(self._bundle.read(f"{name}.onnx")), Workload.of(self._bundle, name)
        precision = "fp16" if workload.is_halved(self._precision) else "fp32"
        runtime = f"TensorRT {self._trt.__version__}"
        return EngineKey(name, graph_hash, runtime, self._device.name, precision, repr(workload))

    def _build(self, key: EngineKey) -> bytes:
        _log.warning("Building the %s engine for %s, which can take minutes", key.network, key.device)
        trt, graph = self._trt, self._bundle.read(f"{key.network}.onnx")
        if key.precision == "fp16":
            from pipesight_services.inference.half_precision import to_half_precision

            graph = to_half_precision(graph)
        builder = trt.Builder(self._logger)
        # TensorRT 11 always takes the types from the graph. The flag makes 10 do the same.
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, self._logger)
        if not parser.parse(graph):
            causes = "; ".join(parser.get_error(index).desc() for index in range(parser.num_errors))
            raise BundleError(f"{key.runtime} cannot read {key.network}.onnx: {causes}")
        profile, workload = builder.create_optimization_profile(), Workload.of(self._bundle, key.network)
        for tensor in map(network.get_input, range(network.num_inputs)):
            profile.set_shape(tensor.name, *workload.shapes(tuple(tensor.shape)[1:]))
        config = builder.create_builder_config()
        config.add_optimization_profile(profile)
        config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, _WORKSPACE_BYTES)
        config.clear_flag(trt.BuilderFlag.TF32)  # Or float32 would be rounded to FP16's ten bits.
        if (plan := builder.build_serialized_network(network, config)) is None:
            raise BundleError(f"{key.runtime} could not build {key.network}; its log says why")
        return bytes(plan)


def _import_tensorrt() -> Any:
    try:
        import tensorrt
    except ImportError as error:
        raise SettingsError(
            f"TensorRT is not installed ({error}); on a Jetson it comes with JetPack, in a virtual"
            " environment made with --system-site-packages, and elsewhere with `pip install tensorrt`"
        ) from error
    if tensorrt.__version__.partition(".")[0] not in _MAJOR_VERSIONS:
        raise SettingsError(
            f"this is TensorRT {tensorrt.__version__}, and the backend needs {' or '.join(_MAJOR_VERSIONS)};"
            " reach TensorRT 8 through Triton, with `pipesight bundle triton --nano`"
        )
    return tensorrt
