"""One run of one inspection, from the queue to its end. Running it twice does no harm."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

from pipesight_services.converters import distance_request, sensitivity_of
from pipesight_services.errors import BundleError, OverloadedError, TokenError, UnavailableError
from pipesight_services.gateway.jobs.attempt import Attempt, StoppedError, local_video
from pipesight_services.gateway.jobs.outcomes import Outcomes
from pipesight_services.gateway.jobs.setbacks import MOST_LOSSES, Setbacks
from pipesight_services.gateway.jobs.time_limit import TimeLimit
from pipesight_services.gateway.messages import stated
from pipesight_services.gateway.store.records import ANALYSING, Record
from pipesight_services.gateway.store.store import Store
from pipesight_services.inspection.pipeline import Pipeline
from pipesight_services.model_services.readiness import NOT_READY, Check
from pipesight_services.runtime.logs import concerning
from pipesight_services.runtime.statuses import api_error

MOST_TRIES = 4
# Never the video's fault. In a rollout, services with other models or another secret come and go.
_PASSING = (UnavailableError, OverloadedError, BundleError, TokenError)
_log = logging.getLogger(__name__)


class Analyses:
    """Once `stopping` is set no try begins, and once `interrupting` is, those in hand are given up."""

    def __init__(
        self,
        store: Store,
        pipeline: Pipeline,
        checks: Sequence[Check],
        outcomes: Outcomes,
        time_limit: TimeLimit,
        at_once: int,
        stopping: threading.Event,
    ) -> None:
        self.at_once = at_once
        self.interrupting = threading.Event()
        self._stopping = stopping
        self._store = store
        self._transitions = store.transitions
        self._pipeline = pipeline
        self._checks = checks
        self._outcomes = outcomes
        self._time_limit = time_limit
        self._seats = threading.Semaphore(at_once)
        self._seating = threading.Lock()

    def run(self, inspection_id: str, run: int, is_ours: Callable[[], bool]) -> None:
        """`is_ours` turns false once the job has been handed to another worker."""
        if first := self._store.inspections.find(inspection_id):
            with concerning(first.queued_by or "", inspection_id), ExitStack() as stack:
                video = cache(lambda: stack.enter_context(local_video(self._store.files, first)))
                setbacks = Setbacks()
                # In this order: a successor that begins after the read makes `begin_try` fail.
                while (record := self._due(inspection_id, run)) and is_ours():
                    if self._stopping.is_set():
                        self._transitions.hand_back(record)
                        break
                    self._advance(record, video, setbacks)
        self._store.remove_orphaned_files(inspection_id)

    def _due(self, inspection_id: str, run: int) -> Record | None:
        record = self._store.inspections.find(inspection_id)
        return record if record and record.run == run and record.state in ANALYSING else None

    def _advance(self, record: Record, video: Callable[[], Path], setbacks: Setbacks) -> None:
        if record.tries >= MOST_TRIES:
            cause = f"the worker died on each of {record.tries} tries at this video"
            self._outcomes.fail(record, "WORKER_CRASHED", cause)
            return
        if setbacks.losses >= MOST_LOSSES:
            cause = (
                f"a model service failed on each of {MOST_LOSSES} tries at this video: {record.waiting_for}"
            )
            self._outcomes.fail(record, "SERVICE_CRASHED", cause)
            return
        try:
            for check in self._checks:
                check()
        except _PASSING as error:
            self._transitions.note_wait(record, str(error))
            self._wait(record, str(error), setbacks)
            return
        # After a crash a video runs alone, so that the one to blame takes no other with it again.
        with self._seated(alone=record.tries > 0 or setbacks.losses > 0):
            if self._stopping.is_set() or not (running := self._transitions.begin_try(record)):
                return
            attempt = Attempt(running, self._transitions, self.interrupting)
            cause = self._try(attempt, video, setbacks)
        # It does nothing if the try has ended the run, or the job is no longer ours.
        if attempt.outlasting(partial(self._transitions.put_off, running, cause)) and cause:
            self._wait(record, cause, setbacks)

    def _try(self, attempt: Attempt, video: Callable[[], Path], setbacks: Setbacks) -> str:
        """Returns what the run must wait for, if anything."""
        record = attempt.record
        _log.info("analysing %s, run %d, attempt %d", record.name, record.run, record.attempt)
        try:
            with self._time_limit.watching(partial(self._outcomes.fail, record, "TIMED_OUT")):
                path, asked = video(), stated(record)
                try:
                    analysis = self._pipeline.analyze(
                        path, attempt.note_progress, distance_request(asked), sensitivity_of(asked)
                    )
                except UnavailableError as error:
                    if self._checks and NOT_READY not in str(error):
                        setbacks.note_loss(attempt.seconds_read)
                    raise
            self._outcomes.succeed(attempt, analysis)
        except StoppedError:
            pass
        except _PASSING as error:
            return str(error)
        except Exception as error:
            if attempt.outlasting(partial(self._due, record.id, record.run)):  # Or its files were deleted.
                failure = api_error(error)
                attempt.outlasting(partial(self._outcomes.fail, record, failure.reason, str(failure)))
        return ""

    def _wait(self, record: Record, cause: str, setbacks: Setbacks) -> None:
        _log.warning("%s waits: %s", record.name, cause)
        if setbacks.losses < MOST_LOSSES:
            self._stopping.wait(setbacks.next_wait())

    @contextmanager
    def _seated(self, *, alone: bool) -> Iterator[None]:
        seats = self.at_once if alone else 1
        with self._seating:
            for _ in range(seats):
                self._seats.acquire()
        try:
            yield
        finally:
            self._seats.release(seats)
