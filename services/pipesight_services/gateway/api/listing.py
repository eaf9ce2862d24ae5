"""Lists of inspections: their filters and pages."""

import base64
import hashlib
import math

from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.inspection_pb2 import Inspection, InspectionState
from pipesight.v1.review_pb2 import ReviewState
from pipesight_services.errors import RequestError
from pipesight_services.gateway.api.requests import checked_text, enum_name
from pipesight_services.gateway.messages import record_message
from pipesight_services.gateway.store.records import Record, Result, State
from pipesight_services.gateway.store.search import Position, Search, position
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token

_USUAL_PAGE, _LARGEST_PAGE = 100, 1000


def page_size(asked: int) -> int:
    if not 0 <= asked <= _LARGEST_PAGE:
        raise RequestError(f"page_size must be from 0 to {_LARGEST_PAGE}")
    return asked or _USUAL_PAGE


def list_inspections(
    store: Store, token: Token, request: api.ListInspectionsRequest
) -> api.ListInspectionsResponse:
    size, search = page_size(request.page_size), _search(request)
    after = _read_page_token(request.page_token, search) if request.page_token else None
    records = store.inspections.page(token.project, search, after, size + 1)
    summaries = store.inspections.summaries(records[:size])
    return api.ListInspectionsResponse(
        inspections=[_listed(store, record, summaries.get(record.id)) for record in records[:size]],
        next_page_token=_page_token(records[size - 1], search) if len(records) > size else "",
    )


def _listed(store: Store, record: Record, summary: Result | None) -> Inspection:
    received = store.files.received_bytes(record.id) if record.state == State.UPLOADING else 0
    message = record_message(record, summary, received)
    message.ClearField("distance_table")
    if summary:
        reviewed = Inspection.FromString(record.review_summary or b"")
        if reviewed.HasField("pipe"):
            message.ClearField("pipe")
        message.MergeFrom(reviewed)
    return message


def _search(request: api.ListInspectionsRequest) -> Search:
    state = enum_name("state", InspectionState.DESCRIPTOR, request.state).removeprefix("INSPECTION_STATE_")
    enum_name("order", api.ListOrder.DESCRIPTOR, request.order)
    for one in (review_states := tuple(sorted(set(request.review_states)))):
        enum_name("review_states", ReviewState.DESCRIPTOR, one)
    return Search(
        state=state if request.state else "",
        pipe_id=checked_text("pipe_id", request.pipe_id),
        manhole=checked_text("manhole", request.manhole),
        reference=checked_text("reference", request.reference),
        words=checked_text("search", request.search),
        review_states=review_states,
        worst_first=request.order == api.LIST_ORDER_WORST_FIRST,
    )


def _fingerprint(search: Search) -> str:
    return hashlib.sha256(repr(search).encode()).hexdigest()[:8]


def _page_token(last: Record, search: Search) -> str:
    return base64.urlsafe_b64encode(
        " ".join(map(str, (*position(last), _fingerprint(search)))).encode()
    ).decode()


def _read_page_token(text: str, search: Search) -> Position:
    try:
        worst, time, last_id, fingerprint = base64.urlsafe_b64decode(text).decode().split(" ")
        sound = math.isfinite(float(worst)) and 0 <= int(time) < 1 << 63 and last_id.isprintable()
        if sound and fingerprint == _fingerprint(search):
            return float(worst), int(time), last_id
    except ValueError:
        pass
    raise RequestError("page_token is not from a list with the same filters")
