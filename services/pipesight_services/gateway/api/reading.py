"""The methods that change nothing."""

import base64
import hashlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pipesight.folder import is_result_file
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection, InspectionState
from pipesight_services.errors import NotFoundError, RequestError, StateError, UnavailableError
from pipesight_services.gateway.api.requests import checked_text, enum_name, inspection_id
from pipesight_services.gateway.messages import record_message
from pipesight_services.gateway.store.records import FINISHED, Record, State
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token

_USUAL_PAGE, _LARGEST_PAGE = 100, 1000
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0


@dataclass(frozen=True)
class Pause:
    """A stream has nothing to send yet. Its transport waits, in whichever way notices a caller leaving."""

    seconds: float


class Reading:
    def __init__(self, store: Store, stopping: threading.Event) -> None:
        self._store = store
        self._stopping = stopping

    def get(self, token: Token, request: api.GetInspectionRequest) -> Inspection:
        return self.describe(self._at_run(token, request.name, request.run))

    def list(self, token: Token, request: api.ListInspectionsRequest) -> api.ListInspectionsResponse:
        if not 0 <= request.page_size <= _LARGEST_PAGE:
            raise RequestError(f"page_size must be from 0 to {_LARGEST_PAGE}")
        size, filters = request.page_size or _USUAL_PAGE, _filters(request)
        before = _read_page_token(request.page_token, filters) if request.page_token else None
        records = self._store.inspections.page(token.project, filters, before, size + 1)
        return api.ListInspectionsResponse(
            inspections=[self.describe(record, findings=False) for record in records[:size]],
            next_page_token=_page_token(records[size - 1], filters) if len(records) > size else "",
        )

    def watch(self, token: Token, request: api.WatchInspectionRequest) -> Iterator[Inspection | Pause]:
        # It polls, because the change may be made by any process.
        last, pause = None, _FIRST_PAUSE
        while True:
            record = self._at_run(token, request.name, 0)
            if (message := self.describe(record)) != last:
                last, pause = message, _FIRST_PAUSE
                yield message
            if record.state in FINISHED:
                return
            yield Pause(pause)
            pause = min(1.5 * pause, _LONGEST_PAUSE)
            if self._stopping.is_set():
                raise UnavailableError("the server is stopping")
            self._store.tokens.require_live(token.sha256)

    def read_file(self, token: Token, request: api.ReadFileRequest) -> Iterator[api.ReadFileResponse]:
        record = self._at_run(token, request.name, request.run)
        if record.state != State.SUCCEEDED:
            raise StateError(f"{record.name} is {record.state}: only a succeeded inspection has files")
        if not is_result_file(request.path):
            raise NotFoundError(f"the result has no file {request.path[:80]!r}")
        for piece in self._store.files.read_result(record.id, record.run, request.path):
            yield api.ReadFileResponse(data=piece)

    def describe(self, record: Record, *, findings: bool = True) -> Inspection:
        if record.state == State.UPLOADING:
            return record_message(record, partial_bytes=self._store.files.received_bytes(record.id))
        if record.state == State.SUCCEEDED:
            return record_message(
                record, self._store.inspections.result(record.id, record.run, findings=findings)
            )
        return record_message(record)

    def _at_run(self, token: Token, name: str, run: int) -> Record:
        record = self._store.inspections.get(token.project, inspection_id(name))
        if run in (0, record.run):
            return record
        if not self._store.inspections.result(record.id, run, findings=False):
            raise NotFoundError(f"{name} has no result of run {run}")
        return replace(record, run=run, state=State.SUCCEEDED, error=None, error_reason=None)


def _filters(request: api.ListInspectionsRequest) -> dict[str, str]:
    filters = {
        name: checked_text(name, getattr(request, name)) for name in ("pipe_id", "manhole", "reference")
    }
    if request.state:
        filters["state"] = enum_name("state", InspectionState.DESCRIPTOR, request.state).removeprefix(
            "INSPECTION_STATE_"
        )
    return {name: value for name, value in filters.items() if value}


def _fingerprint(filters: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(filters).encode()).hexdigest()[:8]


def _page_token(last: Record, filters: dict[str, str]) -> str:
    return base64.urlsafe_b64encode(f"{last.create_time} {last.id} {_fingerprint(filters)}".encode()).decode()


def _read_page_token(text: str, filters: dict[str, str]) -> tuple[int, str]:
    try:
        time, last_id, fingerprint = base64.urlsafe_b64decode(text).decode().split(" ")
        if fingerprint == _fingerprint(filters) and 0 <= int(time) < 1 << 63:
            return int(time), last_id
    except ValueError:
        pass
    raise RequestError("page_token is not from a list with the same filters")
