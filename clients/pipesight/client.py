"""The Python client of a Pipesight server."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

import grpc

from pipesight.calls import LONG_CALL_SECONDS
from pipesight.channel import MAX_STILL_BYTES
from pipesight.downloading import Downloading
from pipesight.errors import ApiError
from pipesight.hashing import describe_file
from pipesight.names import shown
from pipesight.submitting import Submitting
from pipesight.v1 import inspection_pb2 as messages
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.detection_pb2 import Bundle, StillResult
from pipesight.v1.inspection_pb2 import Inspection, InspectionState
from pipesight.v1.review_edit_pb2 import Edit, TrailEntry
from pipesight.v1.review_pb2 import ReviewState


class Client(Submitting, Downloading):
    """Threads may share one. A refused call raises ApiError, and one that may pass is tried again.

    `token` defaults to PIPESIGHT_TOKEN. `patience` is how many seconds an outage may last.
    """

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def get(self, name: str, run: int = 0) -> Inspection:
        return self._call(self._stub.GetInspection, api.GetInspectionRequest(name=name, run=run))

    def list(
        self,
        *,
        state: InspectionState.ValueType = messages.INSPECTION_STATE_UNSPECIFIED,
        pipe_id: str = "",
        manhole: str = "",
        reference: str = "",
        search: str = "",
        review_states: Iterable[ReviewState.ValueType] = (),
        worst_first: bool = False,
    ) -> Iterator[Inspection]:
        """Every page, newest or worst first, without findings."""
        request = api.ListInspectionsRequest(
            state=state,
            pipe_id=pipe_id,
            manhole=manhole,
            reference=reference,
            search=search,
            review_states=review_states,
            order=api.LIST_ORDER_WORST_FIRST if worst_first else api.LIST_ORDER_UNSPECIFIED,
        )
        for page in self._pages(self._stub.ListInspections, request):
            yield from page.inspections

    def review(self, name: str, etag: str, edit: Edit, reviewer: str = "") -> api.ReviewInspectionResponse:
        """Makes one edit, if `etag` is still the review's. The answer has the etag for the next."""
        request = api.ReviewInspectionRequest(
            name=name, etag=etag, edit=edit, reviewer=reviewer, request_id=uuid.uuid4().hex
        )
        return self._call(self._stub.ReviewInspection, request, LONG_CALL_SECONDS)

    def trail(self, name: str) -> Iterator[TrailEntry]:
        for page in self._pages(self._stub.ListTrail, api.ListTrailRequest(name=name)):
            yield from page.entries

    def bundle(self) -> Bundle:
        return self._call(self._stub.GetBundle, api.GetBundleRequest())

    def cancel(self, name: str) -> Inspection:
        return self._call(self._stub.CancelInspection, api.CancelInspectionRequest(name=name))

    def delete(self, name: str) -> None:
        self._call(self._stub.DeleteInspection, api.DeleteInspectionRequest(name=name))

    def reanalyze(self, name: str) -> Inspection:
        request = api.ReanalyzeInspectionRequest(name=name, request_id=uuid.uuid4().hex)
        return self._call(self._stub.ReanalyzeInspection, request)

    def detect(self, image: Path | str, confidence: float | None = None) -> StillResult:
        if describe_file(Path(image)).size_bytes > MAX_STILL_BYTES:
            cause = f"the image is over the limit of {MAX_STILL_BYTES:,} bytes"
            raise ApiError(grpc.StatusCode.INVALID_ARGUMENT, "LIMIT_EXCEEDED", cause)
        request = api.DetectStillRequest(
            image=Path(image).read_bytes(), source=shown(image), confidence=confidence
        )
        return self._call(self._stub.DetectStill, request, LONG_CALL_SECONDS)
