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
from typing import TypeVar

from prometheus_client import REGISTRY

from pipesight_services.errors import TokenError
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.over_grpc import serving_api_over_grpc
from pipesight_services.gateway.api.over_http import serving_api_over_http
from pipesight_services.gateway.api.stills import Stills
from pipesight_services.gateway.frames.servicer import FrameServicer
from pipesight_services.gateway.jobs.analysis import Analyses
from pipesight_services.gateway.jobs.counts import QueueGauges
from pipesight_services.gateway.jobs.outcomes import Outcomes
from pipesight_services.gateway.jobs.time_limit import TimeLimit
from pipesight_services.gateway.jobs.webhooks import read_receivers
from pipesight_services.gateway.jobs.worker import working
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.store.store import Store
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.inspection.topology import RemoteServices
from pipesight_services.model_services.readiness import readiness_checks
from pipesight_services.review.surveys import relist_all
from pipesight_services.runtime.grpc_server import serving_grpc
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.metrics import note_bundle
from pipesight_services.runtime.repeating import repeating
from pipesight_services.survey.tables import CodeTables

_T = TypeVar("_T")
_RELIST_SECONDS = 600.0  # Again and again, since in a rollout old servers go on writing.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GatewayRole:
    grpc: Listener
    http: Listener


@dataclass(frozen=True)
class WorkerRole:
    id: str | None
    jobs_at_once: int
    lease_seconds: float
    drain_seconds: float
    webhooks: Path | None
    health: Listener | None


class Server:
    def __init__(
        self,
        store: Store,
        limits: Limits,
        bundle: Bundle,
        tables: CodeTables,
        remote: RemoteServices,
        open_pipeline: Callable[[], Pipeline],
        stopping: threading.Event,
    ) -> None:
        self._store = store
        self._limits = limits
        self._bundle = bundle
        self._tables = tables
        self._remote = remote
        self._pipeline = cache(open_pipeline)  # A gateway alone loads no network until its first picture.
        self._stopping = stopping
        self._time_limit = TimeLimit(limits.analysis_hours, stopping)
        self._parts: list[ExitStack] = []

    def run(self, gateway: GatewayRole | None, worker: WorkerRole | None, ready: threading.Event) -> int:
        """Returns the exit status."""
        note_bundle(self._bundle)
        REGISTRY.register(QueueGauges(self._store))
        try:
            work = worker and self._work(worker)  # Its settings are checked before any port opens.
            news = [self._serve(gateway)] if gateway else []
            if work:
                news.append(f"worker {self._start(work)} is ready")
                self._start(repeating(self._relist, _RELIST_SECONDS))
            if worker and worker.health:
                news.append(f"health is on {self._start(serving_grpc(worker.health, {}, _refuse))}")
            ready.set()
            _log.info("%s, with bundle %s (%s)", "; ".join(news), self._bundle.manifest.name, self._bundle.id)
            self._stopping.wait()
            _log.info("stopping: finishing the work in hand")
        finally:
            self._stopping.set()
            with ThreadPoolExecutor() as pool:  # Side by side, so that it takes only as long as the slowest.
                list(pool.map(ExitStack.close, self._parts))
        return int(self._time_limit.is_stuck)

    def _serve(self, role: GatewayRole) -> str:
        stills = Stills(self._bundle, lambda: self._pipeline().detector)
        api = Api(self._store, stills, self._limits, self._stopping, self._tables)
        frames = FrameServicer(api, self._bundle, lambda: self._pipeline().detector)
        address = self._start(serving_api_over_grpc(api, role.grpc, frames))
        url = self._start(serving_api_over_http(api, role.http))
        if all(token.revoke_time for token in self._store.tokens.all()):
            in_folder = isinstance(self._store.database.location, Path)
            _log.info(
                "every call needs a token, and there is none yet. Make one with:"
                " export PIPESIGHT_TOKEN=$(pipesight token create %s)",
                f"--data-dir {shlex.quote(str(self._store.folder.resolve()))}"
                if in_folder
                else "--database-url URL",
            )
        return f"serving gRPC on {address} and HTTP on {url}"

    def _work(self, role: WorkerRole) -> AbstractContextManager[str]:
        receivers = read_receivers(role.webhooks) if role.webhooks else []
        analyses = Analyses(
            self._store,
            self._pipeline(),
            readiness_checks(self._pipeline(), self._bundle, self._remote.triton),
            Outcomes(self._store, self._bundle, self._tables),
            self._time_limit,
            role.jobs_at_once,
            self._stopping,
        )
        return working(
            self._store,
            analyses,
            receivers,
            self._limits,
            worker_id=role.id,
            lease_seconds=role.lease_seconds,
            drain_seconds=role.drain_seconds,
        )

    def _relist(self) -> None:
        relist_all(self._store, self._tables, self._stopping)

    def _start(self, part: AbstractContextManager[_T]) -> _T:
        self._parts.append(stack := ExitStack())
        return stack.enter_context(part)


def _refuse(method: str, token: str | None) -> None:
    raise TokenError("a worker answers only health checks")
