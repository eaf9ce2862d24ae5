"""Whether what a process depends on is up, asked before any video is put at risk."""

from collections.abc import Callable
from functools import partial

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from pipesight_services.errors import UnavailableError
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.topology import RemoteServices
from pipesight_services.model_services.connection import Connection

NOT_READY = "its Triton is not ready"
"""How a service refuses work that it has not begun."""

Check = Callable[[], None]
"""Raises UnavailableError, and says what is down."""


def readiness_checks(bundle: Bundle, remote: RemoteServices) -> list[Check]:
    addresses = {"features": remote.features, "localizer": remote.localizer, "detector": remote.detector}
    checks: list[Check] = [
        partial(_check_service, Connection(stage, address, remote.secret, remote.ca_file))
        for stage, address in addresses.items()
        if address
    ]
    if remote.triton and not all(addresses.values()):
        checks.append(partial(_check_triton, triton_probe(bundle, remote.triton), remote.triton))
    return checks


def triton_probe(bundle: Bundle, address: str) -> Callable[[], bool]:
    from pipesight_services.inference.triton_backend import TritonBackend

    return TritonBackend(bundle, address).is_ready


def _check_service(connection: Connection) -> None:
    check = HealthStub(connection.channel).Check  # type: ignore[attr-defined]
    answer = connection.call(check, HealthCheckRequest())
    if answer.status != HealthCheckResponse.SERVING:
        raise UnavailableError(f"{connection.service}: it is stopping, or {NOT_READY}")


def _check_triton(is_ready: Callable[[], bool], address: str) -> None:
    if not is_ready():
        raise UnavailableError(f"Triton at {address} is unavailable")
