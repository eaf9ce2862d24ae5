"""A worker's life: take over promised jobs, keep house, and drain."""

import logging
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer
from filelock import FileLock, Timeout

from pipesight_services.errors import SettingsError
from pipesight_services.gateway.jobs.analysis import Analyses
from pipesight_services.gateway.jobs.expiry import expire_uploads
from pipesight_services.gateway.jobs.webhooks import Receiver
from pipesight_services.gateway.jobs.workflows import VERSION, Workflows
from pipesight_services.gateway.store.database import sqlite_engine
from pipesight_services.gateway.store.store import Store

_OUTBOX_SECONDS = 0.1
_OUTBOX_BATCH = 100
_HOUSEKEEPING_SECONDS = 60.0
_ERROR_PAUSE_SECONDS = 5.0
_HAND_BACK_SECONDS = 5
_log = logging.getLogger(__name__)


@contextmanager
def working(
    store: Store,
    analyses: Analyses,
    receivers: Sequence[Receiver],
    *,
    worker_id: str,
    upload_idle_hours: float,
    drain_seconds: float,
) -> Iterator[None]:
    """On exit, analyses in hand get `drain_seconds` to finish, and are then handed back to the queue."""
    with ExitStack() as stack:
        stack.enter_context(_sole_use(store, worker_id))
        with FileLock(store.folder / "jobs.lock"):  # Two first starts must not both set the file up.
            DBOS(config=_config(store, worker_id))
            workflows = Workflows(store, analyses, receivers)
            DBOS.launch()
        stack.callback(_drain, analyses, drain_seconds)
        workflows.open_queues()

        def empty_outbox() -> None:
            while jobs := store.transitions.promised_jobs(_OUTBOX_BATCH):
                for job in jobs:
                    workflows.start(job)
                store.transitions.forget_jobs(jobs)

        def keep_house() -> None:
            expire_uploads(store, upload_idle_hours)
            workflows.forget_history()

        stack.enter_context(_repeating(empty_outbox, _OUTBOX_SECONDS))
        stack.enter_context(_repeating(keep_house, min(_HOUSEKEEPING_SECONDS, upload_idle_hours * 3600)))
        yield


def _config(store: Store, worker_id: str) -> DBOSConfig:
    engine = sqlite_engine(store.folder / "jobs.sqlite")
    return {
        "name": "pipesight",
        "application_version": VERSION,
        "executor_id": worker_id,
        "system_database_url": str(engine.url),
        "system_database_engine": engine,
        "serializer": DBOSPortableJSONSerializer(),  # Its default is pickle.
        "log_level": "WARNING",
    }


@contextmanager
def _sole_use(store: Store, worker_id: str) -> Iterator[None]:
    """A worker resumes whatever its id had in hand, so two with one id would both run those jobs."""
    if not re.fullmatch(r"[\w.-]{1,100}", worker_id):
        raise SettingsError("--worker-id must be up to 100 letters, digits, '.', '-' and '_'")
    try:
        held = FileLock(store.folder / f"worker-{worker_id}.lock", thread_local=False).acquire(blocking=False)
    except Timeout as error:
        raise SettingsError(
            f"worker {worker_id!r} already runs on {store.folder}: give this one another --worker-id"
        ) from error
    with held:
        yield


def _drain(analyses: Analyses, seconds: float) -> None:
    deadline = threading.Timer(seconds, analyses.interrupting.set)
    deadline.start()
    DBOS.destroy(destroy_registry=True, workflow_completion_timeout_sec=int(seconds) + _HAND_BACK_SECONDS)
    deadline.cancel()


@contextmanager
def _repeating(task: Callable[[], None], seconds: float) -> Iterator[None]:
    stopped = threading.Event()

    def repeat() -> None:
        pause = 0.0
        while not stopped.wait(pause):
            try:
                task()
                pause = seconds
            except Exception:
                _log.exception("%s failed, and will be tried again", task.__name__)
                pause = _ERROR_PAUSE_SECONDS

    thread = threading.Thread(target=repeat, name=task.__name__)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
