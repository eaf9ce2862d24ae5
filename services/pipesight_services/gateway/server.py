"""Puts a gateway, a worker or both together, and runs them until they are told to stop."""

import logging
import shlex
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.over_grpc import serving_api_over_grpc
from pipesight_services.gateway.api.over_http import serving_api_over_http
from pipesight_services.gateway.api.stills import Stills
from pipesight_services.gateway.jobs.analysis import Analyses
from pipesight_services.gateway.jobs.webhooks import read_receivers
from pipesight_services.gateway.jobs.worker import working
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.store.store import Store
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.runtime.listener import Listener

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GatewayRole:
    grpc: Listener
    http: Listener


@dataclass(frozen=True)
class WorkerRole:
    id: str
    jobs_at_once: int
    drain_seconds: float
    webhooks: Path | None


def run_server(
    data_dir: Path,
    limits: Limits,
    bundle: Bundle,
    open_pipeline: Callable[[], Pipeline],
    gateway: GatewayRole | None,
    worker: WorkerRole | None,
    stopping: threading.Event,
) -> None:
    pipeline = cache(open_pipeline)  # A gateway alone loads no network until its first still.
    receivers = read_receivers(worker.webhooks) if worker and worker.webhooks else []
    store = Store(data_dir, limits.reserve_bytes)
    parts = _Parts()
    try:
        analyses = worker and Analyses(store, bundle, pipeline(), worker.jobs_at_once, stopping)
        ready = f"worker {worker.id} is ready" if worker else ""
        if gateway:
            api = Api(store, Stills(bundle, lambda: pipeline().detector), limits, stopping)
            address = parts.start(serving_api_over_grpc(api, gateway.grpc))
            url = parts.start(serving_api_over_http(api, gateway.http))
            ready = f"serving gRPC on {address} and HTTP on {url}"
        if worker and analyses:
            parts.start(
                working(
                    store,
                    analyses,
                    receivers,
                    worker_id=worker.id,
                    upload_idle_hours=limits.upload_idle_hours,
                    drain_seconds=worker.drain_seconds,
                )
            )
        if gateway and all(token.revoke_time for token in store.tokens.all()):
            _log.info(
                "every call needs a token, and there is none yet. Make one with:"
                " export PIPESIGHT_TOKEN=$(pipesight token create --data-dir %s)",
                shlex.quote(str(data_dir.resolve())),
            )
        _log.info("%s, with bundle %s (%s)", ready, bundle.manifest.name, bundle.id)
        stopping.wait()
        _log.info("stopping: finishing the work in hand")
    finally:
        stopping.set()
        parts.drain()
        store.close()


class _Parts:
    """They drain side by side, so that stopping takes only as long as the slowest."""

    def __init__(self) -> None:
        self._running: list[ExitStack] = []

    def start(self, part: AbstractContextManager[object]) -> object:
        self._running.append(stack := ExitStack())
        return stack.enter_context(part)

    def drain(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(ExitStack.close, self._running))
