"""The methods that change an inspection."""

import logging
from contextlib import suppress
from dataclasses import replace

from google.protobuf.empty_pb2 import Empty

from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection, Upload
from pipesight_services.errors import (
    OverloadedError,
    RequestError,
    RequestIdError,
    StateError,
    UnavailableError,
)
from pipesight_services.gateway.api.reading import Reading
from pipesight_services.gateway.api.requests import check_size, checked_text, inspection_id, stated_fields
from pipesight_services.gateway.limits import Limits
from pipesight_services.gateway.messages import new_record, record_message, stated
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.records import FINISHED, Record, State
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.gateway.uploads import append_chunk
from pipesight_services.runtime.logs import subject

_log = logging.getLogger(__name__)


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
        given.upload.size_bytes = given.upload.size_bytes or stated(record).upload.size_bytes
        if stated(record) != given:
            raise RequestIdError(f"request_id was already used for {record.name}, with other fields")
        return self._describe(token, record)

    def upload(self, token: Token, request: api.UploadVideoRequest) -> Inspection:
        record = self._record(token, request.name)
        append_chunk(self._store, record, request.offset, request.data, request.sha256)
        return self._describe(token, self._record(token, request.name))

    def cancel(self, token: Token, request: api.CancelInspectionRequest) -> Inspection:
        record = self._store.transitions.cancel(self._record(token, request.name))
        record = record or self._record(token, request.name)
        if record.state != State.CANCELLED:
            raise StateError(f"{record.name} is {record.state}, and cannot be cancelled")
        self._remove_files_now(record)
        return self._describe(token, record)

    def delete(self, token: Token, request: api.DeleteInspectionRequest) -> Empty:
        record = self._record(token, request.name)
        self._store.transitions.delete(record)
        _log.info("%s is deleted", record.name)
        self._remove_files_now(record)
        return Empty()

    def reanalyze(self, token: Token, request: api.ReanalyzeInspectionRequest) -> Inspection:
        record = self._record(token, request.name)
        request_id = checked_text("request_id", request.request_id) or None
        if request_id and request_id == record.run_request_id:
            return self._describe(token, record)
        if record.state in FINISHED and not record.has_video:
            raise StateError(f"{record.name} has no video: its upload never finished")
        self._store.files.video(record)  # It refuses one that retention has removed.
        self._require_queue_room(token.project)
        if not (queued := self._store.transitions.start_next_run(record, request_id)):
            raise StateError(f"{record.name} has not finished: wait for it, or cancel it")
        _log.info("%s is queued for run %d", queued.name, queued.run)
        return self._describe(token, queued)

    def _insert(self, project: str, request_id: str, given: Inspection) -> Record | None:
        self._require_queue_room(project)
        if given.upload.uri:
            given.upload.size_bytes = self._size_in_bucket(project, given.upload)
        else:
            self._store.files.require_room(given.upload.size_bytes)
        record = replace(new_record(project, request_id, given), has_video=bool(given.upload.uri))
        if created := self._store.transitions.create(record):
            subject().inspection_id = created.id
            _log.info("%s is created", created.name)
        return created

    def _size_in_bucket(self, project: str, upload: Upload) -> int:
        size = self._store.files.users_video(project, upload.uri).size()
        if not size:
            raise RequestError("inspection.upload.uri names no object in the bucket, or an empty one")
        if upload.size_bytes not in (0, size):
            raise RequestError(f"the video in the bucket has {size} bytes, not {upload.size_bytes}")
        check_size(size, self._limits.upload_bytes)
        return size

    def _remove_files_now(self, record: Record) -> None:
        with suppress(UnavailableError):  # A worker has been promised the job too.
            self._store.remove_orphaned_files(record.id)

    def _require_queue_room(self, project: str) -> None:
        if self._store.inspections.count_unfinished(project) >= (most := self._limits.queued_jobs):
            raise OverloadedError(f"the project is at its limit of {most} unfinished inspections")

    def _record(self, token: Token, name: str) -> Record:
        return self._store.inspections.get(token.project, inspection_id(name))

    def _describe(self, token: Token, record: Record) -> Inspection:
        if record.state == State.SUCCEEDED and not token.allows(Scope.READ):
            return record_message(record)  # Repeating a request must not be a way to read its result.
        return self._reading.describe(record)
