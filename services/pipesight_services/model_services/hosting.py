"""One stage of the pipeline as a server of its own."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

import grpc

from pipesight_services.detector.servicer import DetectorServicer
from pipesight_services.features.servicer import FeaturesServicer
from pipesight_services.inference.backend import Backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.localizer.servicer import LocalizerServicer
from pipesight_services.model_services.agreement import checked_secret
from pipesight_services.runtime.grpc_server import serving_grpc
from pipesight_services.runtime.interceptor import secret_guard
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.process import start_logging, stop_signal

_log = logging.getLogger(__name__)
_SPARE_CALLS = 16  # For health checks, and for telling callers that the service is full.


class Servicer(Protocol):
    name: str

    def add_to(self, server: grpc.Server) -> None: ...


_SERVICERS: dict[str, Callable[[Bundle, Backend, int], Servicer]] = {
    "features": FeaturesServicer,
    "localizer": LocalizerServicer,
    "detector": DetectorServicer,
}


def serving_stage(
    stage: str, bundle: Bundle, backend: Backend, listener: Listener, secret: str | None, max_calls: int
) -> AbstractContextManager[str]:
    """Yields the address. The port opens only once the networks are loaded."""
    guard = secret_guard(checked_secret(secret))
    servicer = _SERVICERS[stage](bundle, backend, max_calls)
    return serving_grpc(listener, {servicer.name: servicer.add_to}, guard, max_calls + _SPARE_CALLS)


def run_until_stopped(stage: str, serving: AbstractContextManager[str]) -> None:
    start_logging()
    stopping = stop_signal()
    with serving as address:
        _log.info("the %s service is listening on %s", stage, address)
        stopping.wait()
