"""Networks that a Triton server runs."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import grpc
from tritonclient.grpc import InferenceServerClient, InferenceServerException, InferInput, model_config_pb2
from tritonclient.utils import np_to_triton_dtype

from pipesight.channel import is_loopback
from pipesight_services.arrays import Array
from pipesight_services.errors import BundleError, OverloadedError, PipesightError, UnavailableError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.shapes import run_in_batches
from pipesight_services.inference.triton_names import TRITON_TYPES, triton_model_name
from pipesight_services.model_services.addresses import checked_host

START_SECONDS = 60.0
"""How long a Triton that starts together with its callers may take to load its models."""
_ANSWER_SECONDS = 60.0
_READY_SECONDS = 5.0
_POLL_SECONDS = 0.25
_CHANNEL = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
]
_GONE = {str(grpc.StatusCode[name]) for name in ("UNAVAILABLE", "DEADLINE_EXCEEDED", "CANCELLED")}
_DTYPES = {model_config_pb2.DataType.Value(name): dtype for dtype, name in TRITON_TYPES.items()}


class TritonBackend:
    def __init__(self, bundle: Bundle, address: str, start_seconds: float = START_SECONDS) -> None:
        self._bundle, self._address, self._start_seconds = bundle, address, start_seconds
        tls = not is_loopback(checked_host(address))
        self._client = InferenceServerClient(f"dns:///{address}", ssl=tls, channel_args=_CHANNEL)

    def is_ready(self) -> bool:
        try:
            return bool(self._client.is_server_ready(client_timeout=_READY_SECONDS))
        except InferenceServerException:
            return False

    def load(self, name: str) -> "TritonNetwork":
        deadline = time.monotonic() + self._start_seconds
        while True:
            try:
                return TritonNetwork(self._client, self._address, triton_model_name(self._bundle, name))
            except UnavailableError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_POLL_SECONDS)


class TritonNetwork:
    """Each request names the graph by its hash, so a Triton that restarts on other models refuses it."""

    def __init__(self, client: InferenceServerClient, address: str, model: str) -> None:
        self._client, self._address, self._model = client, address, model
        with self._explained():
            config = client.get_model_config(model, client_timeout=_ANSWER_SECONDS).config
        self._batch_size = max(config.max_batch_size, 1)
        # A Jetson Nano's detector takes its pictures as floats.
        self._types = {port.name: _DTYPES[port.data_type] for port in config.input}
        self._outputs = [port.name for port in config.output]

    def run(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        return run_in_batches(self._infer, inputs, self._batch_size)

    def _infer(self, inputs: Mapping[str, Array]) -> dict[str, Array]:
        typed = {name: array.astype(self._types[name], copy=False) for name, array in inputs.items()}
        tensors = [
            InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
            for name, array in typed.items()
        ]
        with self._explained():
            result = self._client.infer(self._model, tensors, client_timeout=_ANSWER_SECONDS)
        return {name: result.as_numpy(name) for name in self._outputs}

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            raise self._cause(error) from error

    def _cause(self, error: InferenceServerException) -> PipesightError:
        triton = f"Triton at {self._address}"
        if "maximum queue size" in error.message():
            return OverloadedError(f"{triton} has a full queue for {self._model}")
        # A Triton that is stopping unloads its models first, and then says that it never had them.
        if error.status() in _GONE or not self._is_live():
            return UnavailableError(f"{triton} is unavailable: {error.message()}")
        if error.status() == str(grpc.StatusCode.NOT_FOUND):
            return BundleError(
                f"{triton} does not serve this bundle's {self._model};"
                " give it the repository that `pipesight bundle triton` writes for this bundle"
            )
        return PipesightError(f"{triton} could not run {self._model}: {error.message()}")

    def _is_live(self) -> bool:
        try:
            return bool(self._client.is_server_live(client_timeout=_ANSWER_SECONDS))
        except InferenceServerException:
            return False
