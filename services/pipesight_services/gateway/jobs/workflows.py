"""The durable workflows. DBOS queues them, and starts again those that a crash cut short."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from pipesight_services.gateway.jobs.analysis import Analyses
from pipesight_services.gateway.jobs.webhooks import RETRY_SECONDS, Receiver
from pipesight_services.gateway.store.records import Job, JobKind, name_of
from pipesight_services.gateway.store.store import Store

VERSION = "1"
"""DBOS resumes only workflows of its own version. Raising this strands those that are queued."""

_ANALYSES, _WEBHOOKS, _REMOVALS = "analyses", "webhooks", "removals"
_CHORES_AT_ONCE = 8
_POLL_SECONDS = 0.1
_HISTORY = timedelta(days=7)
_log = logging.getLogger(__name__)


class Workflows:
    """Make one before DBOS is launched, and call `open_queues` after."""

    def __init__(self, store: Store, analyses: Analyses, receivers: Sequence[Receiver]) -> None:
        self._analyses = analyses
        self._receivers = {receiver.key: receiver for receiver in receivers}

        # These steps raise only if the database or the bucket is down or full, which they must outlast.
        lasting = partial(
            DBOS.step, retries_allowed=True, max_attempts=100_000, interval_seconds=5, backoff_rate=1
        )

        @lasting(name="run")
        def run(inspection_id: str, number: int) -> None:
            analyses.run(inspection_id, number, _is_ours)

        @lasting(name="remove")
        def remove(inspection_id: str) -> None:
            store.remove_orphaned_files(inspection_id)

        @DBOS.step(name="send")
        def send(key: str, job: dict[str, Any]) -> bool:
            # A receiver that the operator has since removed gets nothing more.
            return key not in self._receivers or self._receivers[key].notify(Job(**job))

        # The inspection counts its own crashes, because DBOS would give up without failing it.
        @DBOS.workflow(name="analyze", max_recovery_attempts=None)
        def analyze(inspection_id: str, number: int) -> None:
            run(inspection_id, number)

        @DBOS.workflow(name="notify")
        def notify(key: str, job: dict[str, Any], attempt: int) -> None:
            if send(key, job):
                return
            if attempt < len(RETRY_SECONDS):
                self._enqueue_notice(key, job, attempt + 1)
            else:
                _log.error("gave up on the webhook for %s", name_of(job["inspection_id"]))

        @DBOS.workflow(name="remove_files", max_recovery_attempts=None)
        def remove_files(inspection_id: str) -> None:
            remove(inspection_id)

        self._analyze, self._notify, self._remove_files = analyze, notify, remove_files

    def open_queues(self) -> None:
        for name, at_once in ((_ANALYSES, self._analyses.at_once), (_WEBHOOKS, _CHORES_AT_ONCE)):
            DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=_POLL_SECONDS)
        DBOS.register_queue(_REMOVALS, worker_concurrency=_CHORES_AT_ONCE, polling_interval_sec=1)

    def start(self, job: Job) -> None:
        """A workflow's id comes from its job's, so DBOS ignores a job that it is given twice."""
        if job.kind == JobKind.REMOVE_FILES:
            with SetWorkflowID(job.id):
                DBOS.enqueue_workflow(_REMOVALS, self._remove_files, job.inspection_id)
        elif job.kind == JobKind.NOTIFY:
            for key, receiver in self._receivers.items():
                if receiver.project == job.project:
                    self._enqueue_notice(key, asdict(job), 0)
        else:
            with SetWorkflowID(job.id), SetEnqueueOptions(priority=1 if job.kind == JobKind.RESUME else 2):
                DBOS.enqueue_workflow(_ANALYSES, self._analyze, job.inspection_id, job.run)

    def forget_history(self) -> None:
        before = (datetime.now(timezone.utc) - _HISTORY).isoformat()
        done = DBOS.list_workflows(status="SUCCESS", completed_before=before, limit=500, load_input=False)
        if done:
            DBOS.delete_workflows([workflow.workflow_id for workflow in done])

    def _enqueue_notice(self, key: str, job: dict[str, Any], attempt: int) -> None:
        # Each attempt waits in the queue, where it holds no thread and outlives this worker.
        delay = RETRY_SECONDS[attempt - 1] if attempt else None
        with SetWorkflowID(f"{job['id']}-{key}-{attempt}"), SetEnqueueOptions(delay_seconds=delay):
            DBOS.enqueue_workflow(_WEBHOOKS, self._notify, key, job, attempt)


def _is_ours() -> bool:
    job = DBOS.get_workflow_status(str(DBOS.workflow_id))
    return job is not None and job.status == "PENDING" and job.executor_id == DBOS.executor_id
