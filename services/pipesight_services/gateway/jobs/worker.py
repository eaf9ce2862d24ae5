"""A worker's life: take over promised jobs, keep house, and drain."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from filelock import FileLock

from pipesight_services.gateway.jobs.analysis import Analyses
from pipesight_services.gateway.jobs.expiry import expire_uploads, expire_videos
from pipesight_services.gateway.jobs.heartbeat import Heartbeat, live_workers
from pipesight_services.gateway.jobs.identity import worker_name
from pipesight_services.gateway.jobs.webhooks import Receiver
from pipesight_services.gateway.jobs.workflows import VERSION, Workflows
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.store.engines import postgresql_engine, sqlite_engine
from pipesight_services.gateway.store.store import Store
from pipesight_services.runtime.repeating import repeating

_OUTBOX_SECONDS = 0.1
_OUTBOX_BATCH = 100
_HOUSEKEEPING_SECONDS = 60.0
_HAND_BACK_SECONDS = 5


@contextmanager
def working(
    store: Store,
    analyses: Analyses,
    receivers: Sequence[Receiver],
    limits: Limits,
    *,
    worker_id: str | None,
    lease_seconds: float,
    drain_seconds: float,
) -> Iterator[str]:
    """Yields its name. On exit, analyses get `drain_seconds` to finish, and then go back to the queue."""
    with ExitStack() as stack:
        name = stack.enter_context(worker_name(store, worker_id))
        heartbeat = Heartbeat(store, name, lease_seconds)
        stack.enter_context(heartbeat.beating())
        # Two first starts must not both set the file up. On PostgreSQL, DBOS takes a lock of its own.
        with FileLock(store.folder / "jobs.lock"):
            DBOS(config=_config(store, name))
            workflows = Workflows(store, analyses, receivers)
            DBOS.launch()
        stack.callback(_drain, analyses, drain_seconds)
        workflows.open_queues(alone=live_workers(store) <= {name})

        def empty_outbox() -> None:
            while jobs := store.transitions.promised_jobs(_OUTBOX_BATCH):
                for job in jobs:
                    workflows.start(job)
                store.transitions.forget_jobs(jobs)

        def keep_house() -> None:
            expire_uploads(store, limits.upload_idle_hours)
            if limits.retention_days:
                expire_videos(store, limits.retention_days)
            store.leases.forget_lapsed()
            workflows.forget_history()

        shortest_hours = min(limits.upload_idle_hours, 24 * (limits.retention_days or 1))
        stack.enter_context(
            repeating(empty_outbox, _OUTBOX_SECONDS, sooner=store.transitions.news.job_promised)
        )
        stack.enter_context(repeating(heartbeat.hand_over, heartbeat.period))
        stack.enter_context(repeating(keep_house, min(_HOUSEKEEPING_SECONDS, shortest_hours * 3600)))
        yield name


def _config(store: Store, name: str) -> DBOSConfig:
    place = store.database.location
    engine = (
        sqlite_engine(store.folder / "jobs.sqlite") if isinstance(place, Path) else postgresql_engine(place)
    )
    return {
        "name": "pipesight",
        "application_version": VERSION,
        "executor_id": name,
        # It only picks the dialect, and may be logged.
        "system_database_url": str(engine.url) if isinstance(place, Path) else "postgresql://see@the/engine",
        "system_database_engine": engine,
        "use_listen_notify": False,  # Nothing here sends messages between workflows.
        "serializer": DBOSPortableJSONSerializer(),  # Its default is pickle.
        "log_level": "WARNING",
    }


def _drain(analyses: Analyses, seconds: float) -> None:
    deadline = threading.Timer(seconds, analyses.interrupting.set)
    deadline.start()
    DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=int(seconds) + _HAND_BACK_SECONDS)
    deadline.cancel()
