"""One stage of the pipeline as a server of its own."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from typing import Protocol

import grpc
from grpc_health.v1.health import HealthServicer
from grpc_health.v1.health_pb2 import HealthCheckResponse

from pipesight_services.detector.servicer import DetectorServicer
from pipesight_services.errors import UnavailableError
from pipesight_services.features.servicer import FeaturesServicer
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.localizer.servicer import LocalizerServicer
from pipesight_services.model_services.agreement import checked_secret
from pipesight_services.model_services.readiness import NOT_READY
from pipesight_services.runtime.grpc_server import serving_grpc
from pipesight_services.runtime.interceptor import secret_guard
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.logs import subject
from pipesight_services.runtime.repeating import repeating

_log = logging.getLogger(__name__)
_SPARE_CALLS = 16  # For health checks, and for telling callers that the service is full.
_PROBE_SECONDS = 0.5
# Callers look a name up only when a connection ends, and would never find a new replica. Calls in hand go on.
_OPTIONS = {"grpc.max_connection_age_ms": 60_000}


class Servicer(Protocol):
    name: str

    def add_to(self, server: grpc.Server) -> None: ...


_SERVICERS: dict[str, Callable[[Bundle, Backend, int], Servicer]] = {
    "features": FeaturesServicer,
    "localizer": LocalizerServicer,
    "detector": DetectorServicer,
}


def serving_stage(
    stage: str,
    bundle: Bundle,
    backend: Backend,
    listener: Listener,
    secret: str | None,
    max_calls: int,
    networks_are_up: Callable[[], bool] | None = None,
    ready: threading.Event | None = None,
) -> AbstractContextManager[str]:
    """Yields the address. The port opens only once the networks are loaded.

    Its health, and `ready`, then follow `networks_are_up`.
    """
    admit = secret_guard(checked_secret(secret))
    servicer = _SERVICERS[stage](bundle, backend, max_calls)
    status, up = HealthServicer(), ready or threading.Event()

    def guard(method: str, token: str | None) -> None:
        admit(method, token)
        if not up.is_set():
            raise UnavailableError(NOT_READY)
        _announce(stage, subject().inspection_id, subject().request_id)

    def follow_networks() -> None:
        if networks_are_up and (now_up := networks_are_up()) != up.is_set():
            _log.warning("Triton is %s", "ready again" if now_up else "not ready: calls are refused")
            (up.set if now_up else up.clear)()
            for name in ("", servicer.name):
                status.set(name, HealthCheckResponse.SERVING if now_up else HealthCheckResponse.NOT_SERVING)

    @contextmanager
    def serving() -> Iterator[str]:
        services = {servicer.name: servicer.add_to}
        up.set()
        with serving_grpc(listener, services, guard, max_calls + _SPARE_CALLS, _OPTIONS, status) as address:
            with repeating(follow_networks, _PROBE_SECONDS):
                yield address
            up.clear()

    return serving()


@lru_cache(1024)
def _announce(stage: str, inspection_id: str, request_id: str) -> None:
    """Once for each run, which makes thousands of calls."""
    if inspection_id:
        _log.info("the %s service is working on inspections/%s", stage, inspection_id)


def run_until_stopped(stage: str, serving: AbstractContextManager[str], stopping: threading.Event) -> None:
    with serving as address:
        _log.info("the %s service is listening on %s", stage, address)
        stopping.wait()
