"""The methods that change an inspection."""

import uuid

from google.protobuf.empty_pb2 import Empty

from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection
from pipesight_services.errors import OverloadedError, RequestIdError, StateError
from pipesight_services.gateway.api.reading import Reading
from pipesight_services.gateway.api.requests import checked_text, inspection_id, stated_fields
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.messages import record_message, stated
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.records import FINISHED, Record, State
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import now
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.gateway.uploads import append_chunk


class Writing:
    def __init__(self, store: Store, limits: Limits, reading: Reading) -> None:
        self._store = store
        self._limits = limits
        self._reading = reading

    def create(self, token: Token, request: api.CreateInspectionRequest) -> Inspection:
        given = stated_fields(request.inspection, self._limits.upload_bytes)
        request_id = checked_text("request_id", request.request_id)
        record = None
        while record is None:  # Goes round again only if the same request has just won a race.
            record = self._store.inspections.requested_as(token.project, request_id) or self._insert(
                token.project, request_id, given
            )
        if stated(record) != given:
            raise RequestIdError(f"request_id was already used for {record.name}, with other fields")
        return self._describe(token, record)

    def upload(self, token: Token, request: api.UploadVideoRequest) -> Inspection:
        append_chunk(self._store, self._record(token, request.name), request.offset, request.data)
        return self._describe(token, self._record(token, request.name))

    def cancel(self, token: Token, request: api.CancelInspectionRequest) -> Inspection:
        record = self._store.transitions.cancel(self._record(token, request.name))
        record = record or self._record(token, request.name)
        if record.state != State.CANCELLED:
            raise StateError(f"{record.name} is {record.state}, and cannot be cancelled")
        self._store.remove_orphaned_files(record.id)
        return self._describe(token, record)

    def delete(self, token: Token, request: api.DeleteInspectionRequest) -> Empty:
        record = self._record(token, request.name)
        self._store.transitions.delete(record)
        self._store.remove_orphaned_files(record.id)
        return Empty()

    def reanalyze(self, token: Token, request: api.ReanalyzeInspectionRequest) -> Inspection:
        record = self._record(token, request.name)
        request_id = checked_text("request_id", request.request_id) or None
        if request_id and request_id == record.run_request_id:
            return self._describe(token, record)
        if record.state in FINISHED and not record.has_video:
            raise StateError(f"{record.name} has no video: its upload never finished")
        self._require_queue_room(token.project)
        if not (queued := self._store.transitions.start_next_run(record, request_id)):
            raise StateError(f"{record.name} has not finished: wait for it, or cancel it")
        return self._describe(token, queued)

    def _insert(self, project: str, request_id: str, given: Inspection) -> Record | None:
        self._require_queue_room(project)
        self._store.files.require_room(given.upload.size_bytes)
        time = now()
        record = Record(
            id=uuid.uuid4().hex,
            project=project,
            stated=given.SerializeToString(),
            create_time=time,
            update_time=time,
            request_id=request_id or None,
            pipe_id=given.pipe.id,
            upstream_manhole=given.pipe.upstream_manhole,
            downstream_manhole=given.pipe.downstream_manhole,
            reference=given.reference,
        )
        return self._store.transitions.create(record)

    def _require_queue_room(self, project: str) -> None:
        if self._store.inspections.count_unfinished(project) >= (most := self._limits.queued_jobs):
            raise OverloadedError(f"the project is at its limit of {most} unfinished inspections")

    def _record(self, token: Token, name: str) -> Record:
        return self._store.inspections.get(token.project, inspection_id(name))

    def _describe(self, token: Token, record: Record) -> Inspection:
        if record.state == State.SUCCEEDED and not token.allows(Scope.READ):
            return record_message(record)  # Repeating a request must not be a way to read its result.
        return self._reading.describe(record)
