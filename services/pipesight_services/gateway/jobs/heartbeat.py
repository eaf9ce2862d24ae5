"""Each worker shows that it is alive, and hands the jobs of those that are not back to the queue."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from dbos import DBOS
from prometheus_client import Counter

from pipesight_services.gateway.store.leases import RENEWALS
from pipesight_services.gateway.store.store import Store
from pipesight_services.runtime.repeating import repeating

_WORKER, _HANDING_OVER = "worker/", "handing-over"
_HANDED_OVER = Counter("pipesight_jobs_handed_over", "Jobs taken from workers that had gone silent.")
_log = logging.getLogger(__name__)


def live_workers(store: Store) -> set[str]:
    return store.leases.holders(_WORKER)


class Heartbeat:
    def __init__(self, store: Store, worker: str, lease_seconds: float) -> None:
        self.period = lease_seconds / RENEWALS
        self._store = store
        self._worker = worker
        self._seconds = lease_seconds
        self._last_beat = self._steady_since = time.monotonic()

    @contextmanager
    def beating(self) -> Iterator[None]:
        self._beat()  # Before this worker can take any job.
        try:
            with repeating(self._beat, self.period, at_once=False):
                yield
        finally:
            for name in (_WORKER + self._worker, _HANDING_OVER):
                self._store.leases.release(name, self._worker)

    def hand_over(self) -> None:
        # One worker does it for all, or a job could be taken from its successor too.
        if not self._is_steady() or not self._store.leases.take(_HANDING_OVER, self._worker, self._seconds):
            return
        in_hand = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        live = live_workers(self._store)  # Read second, so that it has every worker that holds one of those.
        orphans = [job for job in in_hand if job.executor_id not in live]
        if orphans and self._is_steady():
            DBOS.resume_workflows([job.workflow_id for job in orphans])
            _HANDED_OVER.inc(len(orphans))
            silent = ", ".join(sorted({str(job.executor_id) for job in orphans}))
            _log.warning("handed over the jobs of a silent worker: %d, from %s", len(orphans), silent)

    def _beat(self) -> None:
        self._store.leases.take(_WORKER + self._worker, self._worker, self._seconds)
        if time.monotonic() - self._last_beat > self._seconds / 2:
            self._steady_since = time.monotonic()
        self._last_beat = time.monotonic()

    def _is_steady(self) -> bool:
        """After an outage of the database every lease has lapsed, and the others need time to renew."""
        now = time.monotonic()
        return now - self._last_beat < self._seconds / 2 < now - self._steady_since
