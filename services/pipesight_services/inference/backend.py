"""The one way in which networks are run."""

from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from pipesight_services.arrays import Array
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import BackendName, Precision
from pipesight_services.inference.tested_backend import SelfTestedBackend


class Network(Protocol):
    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        """Every array has a leading batch axis, and no item's result depends on the others."""


class Backend(Protocol):
    def load(self, name: str) -> Network:
        """The bundle's `<name>.onnx`, ready to run from any thread."""


def open_backend(
    bundle: Bundle,
    name: BackendName = BackendName.AUTO,
    precision: Precision = Precision.FASTEST,
    triton: str | None = None,
    engine_cache: Path | None = None,
) -> Backend:
    """With the address of a Triton server, its repository decides what runs the networks, and how exactly."""
    return SelfTestedBackend(bundle, _choose(bundle, name, precision, triton, engine_cache))


def _choose(
    bundle: Bundle, name: BackendName, precision: Precision, triton: str | None, engine_cache: Path | None
) -> Backend:
    if triton:
        from pipesight_services.inference.triton_backend import TritonBackend

        return TritonBackend(bundle, triton)
    if name is BackendName.TENSORRT:
        from pipesight_services.inference.tensorrt_backend import TensorRtBackend

        return TensorRtBackend(bundle, precision, engine_cache)
    if name is BackendName.OPENVINO or (name is BackendName.AUTO and find_spec("openvino")):
        from pipesight_services.inference.openvino_backend import OpenVinoBackend

        return OpenVinoBackend(bundle, precision, engine_cache)
    from pipesight_services.inference.onnxruntime_backend import OnnxRuntimeBackend

    return OnnxRuntimeBackend(bundle)
