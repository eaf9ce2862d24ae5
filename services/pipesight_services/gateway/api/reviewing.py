"""The methods of a review."""

import re

from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.review_edit_pb2 import Edit, TrailEntry
from pipesight_services.errors import ConflictError, LimitError, RequestError, RequestIdError
from pipesight_services.gateway.api.listing import page_size
from pipesight_services.gateway.api.media import Media
from pipesight_services.gateway.api.requests import check_pipe, checked_text, inspection_id
from pipesight_services.gateway.messages import timestamp
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.records import Record
from pipesight_services.gateway.store.reviews import Reviews
from pipesight_services.gateway.store.search import filter_columns
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tables import now
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.review.edits import Editor
from pipesight_services.review.overlay import etag, lay_over
from pipesight_services.review.surveys import listing_of, read_survey
from pipesight_services.survey.condition import complete
from pipesight_services.survey.tables import CodeTables

_MOST_EDIT_BYTES = 64 << 10
_CHANGED = "the review has changed since it was read: get the inspection again, and look at what changed"


class Reviewing:
    def __init__(self, store: Store, media: Media, tables: CodeTables) -> None:
        self._store = store
        self._reviews = Reviews(store.database)
        self._media = media
        self._tables = tables

    def review(self, token: Token, request: api.ReviewInspectionRequest) -> api.ReviewInspectionResponse:
        token.require(Scope.READ)  # The answer shows the result.
        record = self._record(token, request.name)
        _check(request)
        current = request.etag == etag(record.run, record.edits)
        if current and not self._earlier(record, request) and (answer := self._edit(token, record, request)):
            return answer
        # It may be its own first try that got there first.
        if earlier := self._earlier(record := self._record(token, request.name), request):
            return _answer(read_survey(self._store, record, self._tables)[0], earlier)
        raise ConflictError(_CHANGED)

    def trail(self, token: Token, request: api.ListTrailRequest) -> api.ListTrailResponse:
        record, size = self._record(token, request.name), page_size(request.page_size)
        if not re.fullmatch(r"[0-9]{0,9}", request.page_token):
            raise RequestError("page_token is not from this trail")
        after = int(request.page_token or 0)
        return api.ListTrailResponse(
            entries=self._reviews.entries(record, after, size),
            next_page_token=str(after + size) if after + size < record.edits else "",
        )

    def codes(self, token: Token, request: api.ListCodesRequest) -> api.ListCodesResponse:
        return api.ListCodesResponse(
            codes=[code for standard in self._tables.entries for code in self._tables.codes(standard)],
            labels=[
                api.LabelCodes(label=label, codes=codes) for label, codes in self._tables.suggestions.items()
            ],
        )

    def _edit(
        self, token: Token, record: Record, request: api.ReviewInspectionRequest
    ) -> api.ReviewInspectionResponse | None:
        survey, decisions = read_survey(self._store, record, self._tables)
        entry = TrailEntry(
            number=record.edits + 1,
            time=timestamp(now()),
            reviewer=request.reviewer.strip() or token.label or f"token {token.id}",
            token_id=token.id,
            run=record.run,
            edit=request.edit,
        )
        try:
            Editor(survey, decisions, entry, self._tables).apply(self._reviews.latest_first(record))
        except Exception:
            if self._record(token, request.name) != record:  # What it tripped over was another's edit.
                return None
            raise
        moved = entry.after.key_frame and entry.after.key_time != entry.before.key_time
        if moved or entry.edit.HasField("add"):
            self._media.keep_key_frame(record, entry.after)
        lay_over(survey, decisions, entry.number)
        complete(survey, self._tables)
        columns = vars(listing_of(survey, self._tables)) | filter_columns(survey)
        if self._reviews.append(record, entry, request.request_id, decisions, columns):
            return _answer(survey, entry)
        return None

    def _earlier(self, record: Record, request: api.ReviewInspectionRequest) -> TrailEntry | None:
        entry = self._reviews.requested_as(record, request.request_id) if request.request_id else None
        if entry and request.edit not in (entry.edit, Edit(undo=0) if entry.edit.undo else entry.edit):
            raise RequestIdError("request_id was already used for another edit")
        return entry

    def _record(self, token: Token, name: str) -> Record:
        return self._store.inspections.get(token.project, inspection_id(name))


def _check(request: api.ReviewInspectionRequest) -> None:
    if not request.etag:
        raise RequestError("etag must be the inspection's review.etag")
    if request.edit.ByteSize() > _MOST_EDIT_BYTES:
        raise LimitError(f"the edit is over the limit of {_MOST_EDIT_BYTES:,} bytes")
    checked_text("request_id", request.request_id)
    checked_text("reviewer", request.reviewer)
    checked_text("edit.sign_off.certificate", request.edit.sign_off.certificate)
    check_pipe("edit.pipe", request.edit.pipe)


def _answer(survey: Inspection, entry: TrailEntry) -> api.ReviewInspectionResponse:
    touched = next((one for one in survey.observations if one.id == entry.after.id), None)
    answer = api.ReviewInspectionResponse(
        entry=entry, review=survey.review, observation=touched, condition=survey.condition
    )
    # Never one that vouches for edits the caller has not seen.
    answer.review.etag = etag(entry.run, entry.number)
    return answer
