"""A gRPC server with health, reflection, limits and a drain."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from pipesight.channel import MAX_MESSAGE_BYTES
from pipesight_services.errors import SettingsError
from pipesight_services.runtime.interceptor import Guard, GuardInterceptor
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.process import DRAIN_SECONDS

_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # Or a second server on the port would silently take half of the calls.
    # Frees the streams of callers whose link has died.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
    # However often a caller pings through a silence, it is not sent away for it.
    ("grpc.http2.max_ping_strikes", 0),
)


@contextmanager
def serving_grpc(
    listener: Listener,
    services: Mapping[str, Callable[[grpc.Server], object]],
    guard: Guard,
    most_calls: int = 64,
    options: Mapping[str, int] | None = None,
    status: health.HealthServicer | None = None,
) -> Iterator[str]:
    """Yields the address that it listens on, and drains on exit.

    `services` maps each full name to the function that adds it. A call over `most_calls` gets
    RESOURCE_EXHAUSTED. Servicers raise domain errors, and never abort a call themselves.
    """
    interceptor = GuardInterceptor(guard)
    server = grpc.server(
        ThreadPoolExecutor(most_calls, thread_name_prefix="grpc"),
        interceptors=[interceptor],
        options=list({**dict(_OPTIONS), **(options or {})}.items()),
        maximum_concurrent_rpcs=most_calls,
    )
    status = status or health.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    for name, add in services.items():
        add(server)
        status.set(name, health_pb2.HealthCheckResponse.SERVING)
    reflection.enable_server_reflection([*services, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    port = _bind(server, listener)
    server.start()
    try:
        yield listener.address(port)
    finally:
        interceptor.draining = True
        status.enter_graceful_shutdown()
        server.stop(DRAIN_SECONDS).wait()


def _bind(server: grpc.Server, listener: Listener) -> int:
    address = listener.address(listener.port)
    try:
        if listener.tls_cert and listener.tls_key:
            pair = (listener.tls_key.read_bytes(), listener.tls_cert.read_bytes())
            return server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        return server.add_insecure_port(address)
    except RuntimeError as error:
        raise SettingsError(f"cannot listen on {address}: it is in use, or not this machine's") from error
