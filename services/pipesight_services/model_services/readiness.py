"""Whether what a process depends on is up, asked before any video is put at risk."""

from collections.abc import Callable
from functools import partial

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.errors import UnavailableError
from pipesight_services.features.remote import RemoteFeatureExtractor
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.localizer.remote import RemoteLocalizer
from pipesight_services.model_services.connection import Connection

NOT_READY = "its Triton is not ready"
"""How a service refuses work that it has not begun."""

Check = Callable[[], None]
"""Raises UnavailableError, and says what is down."""


def readiness_checks(pipeline: Pipeline, bundle: Bundle, triton: str | None) -> list[Check]:
    """On the pipeline's own channels, since another may find a restarted service before they do."""
    stages = (pipeline.extractor, pipeline.localizer, pipeline.detector)
    checks: list[Check] = [
        partial(check_service, stage.connection)
        for stage in stages
        if isinstance(stage, RemoteFeatureExtractor | RemoteLocalizer | RemoteDetector)
    ]
    if triton and len(checks) < len(stages):
        checks.append(partial(_check_triton, triton_probe(bundle, triton), triton))
    return checks


def triton_probe(bundle: Bundle, address: str) -> Callable[[], bool]:
    from pipesight_services.inference.triton_backend import TritonBackend

    return TritonBackend(bundle, address).is_ready


def check_service(connection: Connection) -> None:
    check = HealthStub(connection.channel).Check  # type: ignore[attr-defined]
    answer = connection.call(check, HealthCheckRequest())
    if answer.status != HealthCheckResponse.SERVING:
        raise UnavailableError(f"{connection.service}: it is stopping, or {NOT_READY}")


def _check_triton(is_ready: Callable[[], bool], address: str) -> None:
    if not is_ready():
        raise UnavailableError(f"Triton at {address} is unavailable")
