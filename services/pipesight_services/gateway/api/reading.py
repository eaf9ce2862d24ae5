"""One inspection, now or at each change."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace

from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.errors import NotFoundError, UnavailableError
from pipesight_services.gateway.api.requests import inspection_id
from pipesight_services.gateway.messages import record_message
from pipesight_services.gateway.store.records import FINISHED, Record, State
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.review.surveys import read_survey
from pipesight_services.survey.tables import CodeTables

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0


@dataclass(frozen=True)
class Pause:
    """A stream has nothing to send yet. Its transport waits, in whichever way notices a caller leaving."""

    seconds: float
    change: Future[None]
    """Ends the pause early."""


class Reading:
    def __init__(self, store: Store, tables: CodeTables, stopping: threading.Event) -> None:
        self._store = store
        self._tables = tables
        self._stopping = stopping

    def get(self, token: Token, request: api.GetInspectionRequest) -> Inspection:
        inspection = self.describe(self.at_run(token, request.name, request.run))
        for observation in inspection.observations if request.without_suggested_codes else ():
            observation.ClearField("suggested_codes")
        return inspection

    def watch(self, token: Token, request: api.WatchInspectionRequest) -> Iterator[Inspection | Pause]:
        # It also polls, because the change may be made by any process.
        last, pause = None, _FIRST_PAUSE
        while True:
            with self._store.transitions.news.next_change(inspection_id(request.name)) as change:
                record = self.at_run(token, request.name, 0)
                if (message := self.describe(record)) != last:
                    last, pause = message, _FIRST_PAUSE
                    yield message
                if record.state in FINISHED:
                    return
                yield Pause(pause, change)
            if record.state != State.RUNNING:  # Few run at once, but thousands may be queued.
                pause = min(1.5 * pause, _LONGEST_PAUSE)
            if self._stopping.is_set():
                raise UnavailableError("the server is stopping")
            self._store.tokens.require_live(token.sha256)

    def describe(self, record: Record) -> Inspection:
        if record.state == State.UPLOADING:
            return record_message(record, partial_bytes=self._store.files.received_bytes(record.id))
        if record.state == State.SUCCEEDED:
            return read_survey(self._store, record, self._tables)[0]
        return record_message(record)

    def at_run(self, token: Token, name: str, run: int) -> Record:
        record = self._store.inspections.get(token.project, inspection_id(name))
        if run in (0, record.run):
            return record
        if not self._store.inspections.result(record.id, run, findings=False):
            raise NotFoundError(f"{name} has no result of run {run}")
        return replace(record, run=run, state=State.SUCCEEDED, error=None, error_reason=None)
