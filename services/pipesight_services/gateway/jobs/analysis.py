"""One run of one inspection, from the queue to its end. Running it twice does no harm."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pipesight_services.converters import bundle_message, inspection_message
from pipesight_services.errors import OverloadedError, UnavailableError
from pipesight_services.gateway.messages import record_message, stated, stored_result
from pipesight_services.gateway.store.records import ANALYSING, Record, Result, State
from pipesight_services.gateway.store.store import Store
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inspection.folder import write_result
from pipesight_services.inspection.pipeline import Pipeline, Progress
from pipesight_services.runtime.statuses import api_error

MOST_TRIES = 4
_PROGRESS_SECONDS = 0.5
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 10.0
_log = logging.getLogger(__name__)


class _StoppedError(Exception):
    """The inspection was cancelled or deleted, or this worker has run out of time."""


class Analyses:
    """Once `stopping` is set no try begins, and once `interrupting` is, those in hand are given up."""

    def __init__(
        self, store: Store, bundle: Bundle, pipeline: Pipeline, at_once: int, stopping: threading.Event
    ) -> None:
        self.at_once = at_once
        self.interrupting = threading.Event()
        self._stopping = stopping
        self._store = store
        self._transitions = store.transitions
        self._bundle = bundle_message(bundle)
        self._pipeline = pipeline
        self._seats = threading.Semaphore(at_once)
        self._seating = threading.Lock()

    def run(self, inspection_id: str, run: int) -> None:
        wait = _FIRST_WAIT
        while (record := self._store.inspections.find(inspection_id)) and _is_due(record, run):
            if record.tries >= MOST_TRIES:
                cause = f"the worker died on each of {record.tries} tries at this video"
                self._fail(record, "WORKER_CRASHED", cause)
            elif self._stopping.is_set():
                self._transitions.hand_back(record)
                return
            else:
                try:
                    # After a crash a video runs alone, so that the one to blame takes no other with it again.
                    with self._seated(alone=record.tries > 0):
                        self._try(record)
                except (UnavailableError, OverloadedError) as error:
                    _log.warning("%s waits: %s", record.name, error)
                    self._transitions.put_off(record, str(error))
                    self._stopping.wait(wait)
                    wait = min(2 * wait, _LONGEST_WAIT)
        self._store.remove_orphaned_files(inspection_id)

    def _try(self, record: Record) -> None:
        if self._stopping.is_set() or not self._transitions.begin_try(record):
            return
        try:
            if self._transitions.succeed(record, self._analyze(record)):
                _log.info("%s succeeded", record.name)
        except _StoppedError:
            self._transitions.put_off(record, "")
        except (UnavailableError, OverloadedError):
            raise
        except Exception as error:
            if self._store.inspections.find(record.id):  # Or its files were deleted under it.
                failure = api_error(error)
                self._fail(record, failure.reason, str(failure))

    def _analyze(self, record: Record) -> Result:
        analysis = self._pipeline.analyze(self._store.files.video(record.id), self._progress(record))
        result = stored_result(inspection_message(stated(record).source or record.id, analysis, self._bundle))
        message = record_message(replace(record, state=State.SUCCEEDED), result)
        with self._store.files.writing_result(record.id, record.run) as folder:
            write_result(folder, message, analysis)
        return result

    def _progress(self, record: Record) -> Progress:
        due = 0.0

        def note(done: float, total: float) -> None:
            nonlocal due
            if self.interrupting.is_set():
                raise _StoppedError
            if time.monotonic() >= due:
                due = time.monotonic() + _PROGRESS_SECONDS
                if not self._transitions.note_progress(
                    record, round(min(done / total, 1), 3) if total else 0
                ):
                    raise _StoppedError

        return note

    def _fail(self, record: Record, reason: str, cause: str) -> None:
        if self._transitions.fail(record, reason, cause):
            _log.warning("%s failed: %s", record.name, cause)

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


def _is_due(record: Record, run: int) -> bool:
    return record.run == run and record.state in ANALYSING
