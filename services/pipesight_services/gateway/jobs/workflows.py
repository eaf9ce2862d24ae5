"""The durable workflows. DBOS queues them, and starts again those that a crash cut short."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, error

from pipesight_services.gateway.jobs.analysis import Analyses
from pipesight_services.gateway.jobs.webhooks import RETRY_SECONDS, Receiver
from pipesight_services.gateway.store.records import Job, JobKind, name_of
from pipesight_services.gateway.store.store import Store

VERSION = "1"
"""DBOS resumes only workflows of its own version. Raising this strands those that are queued."""

_ANALYSES, _WEBHOOKS, _REMOVALS = "analyses", "webhooks", "removals"
_CHORES_AT_ONCE = 8
# Polls find only what other workers have queued. This one's own jobs wake their queue.
_ANALYSIS_POLL_SECONDS, _CHORE_POLL_SECONDS = 0.1, 1.0
_RECORDING_SECONDS = 0.01  # For DBOS to record a workflow's end. If it takes longer, a poll makes up for it.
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
            threading.Timer(_RECORDING_SECONDS, _wake, [_ANALYSES]).start()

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

    def open_queues(self, *, alone: bool) -> None:
        # DBOS keeps a queue's settings in the database, where the latest worker to start replaces them.
        queue = None if alone else DBOS.retrieve_queue(_ANALYSES)
        if queue and (others := queue.worker_concurrency) != self._analyses.at_once:
            _log.warning("other workers were started with --jobs %s: give every worker the same", others)
        for name, at_once, seconds in (
            (_ANALYSES, self._analyses.at_once, _ANALYSIS_POLL_SECONDS),
            (_WEBHOOKS, _CHORES_AT_ONCE, _CHORE_POLL_SECONDS),
            (_REMOVALS, _CHORES_AT_ONCE, _CHORE_POLL_SECONDS),
        ):
            DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=seconds)

    def start(self, job: Job) -> None:
        """A workflow's id comes from its job's, so DBOS ignores a job that it is given twice."""
        if job.kind == JobKind.REMOVE_FILES:
            with SetWorkflowID(job.id):
                DBOS.enqueue_workflow(_REMOVALS, self._remove_files, job.inspection_id)
        elif job.kind == JobKind.NOTIFY:
            for key, receiver in self._receivers.items():
                if receiver.project == job.project:
                    self._enqueue_notice(key, asdict(job), 0)
                    _wake(_WEBHOOKS)
        else:
            with SetWorkflowID(job.id), SetEnqueueOptions(priority=1 if job.kind == JobKind.RESUME else 2):
                DBOS.enqueue_workflow(_ANALYSES, self._analyze, job.inspection_id, job.run)
            _wake(_ANALYSES)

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


def _wake(queue: str) -> None:
    with suppress(error.DBOSException):  # The worker has stopped.
        DBOS.wake_queue(queue)


def _is_ours() -> bool:
    job = DBOS.get_workflow_status(str(DBOS.workflow_id))
    return job is not None and job.status == "PENDING" and job.executor_id == DBOS.executor_id
