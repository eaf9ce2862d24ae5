"""The Python client of a Pipesight server."""

from __future__ import annotations

import os
import re
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import grpc

from pipesight.channel import MAX_STILL_BYTES, bearer, open_channel
from pipesight.errors import ApiError, InspectionError
from pipesight.folder import write_folder
from pipesight.journal import upload_request_id
from pipesight.names import shown
from pipesight.retry import Retrier
from pipesight.upload import Uploader, describe_file
from pipesight.v1 import inspection_pb2 as messages
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.detection_pb2 import StillResult
from pipesight.v1.inspection_pb2 import Inspection, InspectionState, Pipe
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight.v1.place_pb2 import DistanceUnit

OnChange = Callable[[Inspection], object]
_T = TypeVar("_T")
_CALL_SECONDS = 60.0
_CHUNK_SECONDS = 600.0  # Also covers the hash of the largest video, which comes with its last chunk.
_GIVEN_UP = (messages.INSPECTION_STATE_FAILED, messages.INSPECTION_STATE_CANCELLED)


class Client:
    """Threads may share one. A refused call raises ApiError, and one that may pass is tried again.

    `token` defaults to PIPESIGHT_TOKEN. `patience` is how many seconds an outage may last.
    """

    def __init__(
        self, address: str, token: str | None = None, *, ca_file: Path | None = None, patience: float = 600
    ) -> None:
        token = (token or os.environ.get("PIPESIGHT_TOKEN", "")).strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise ValueError("the token holds characters that no token has")
        self._identity = f"{address} {token} ".encode()
        self._metadata = bearer(token)
        self._channel = open_channel(address, ca_file)
        self._stub = InspectionServiceStub(self._channel)
        self._retrier = Retrier(address, patience)

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def analyze(
        self,
        video: Path | str,
        *,
        pipe: Pipe | None = None,
        distance_unit: DistanceUnit.ValueType | None = None,
        reference: str | None = None,
        request_id: str | None = None,
        on_change: OnChange = lambda _: None,
    ) -> Inspection:
        """Uploads and waits. Raises InspectionError unless the inspection succeeds."""
        details: dict[str, Any] = {"pipe": pipe, "distance_unit": distance_unit, "reference": reference}
        return self.wait(
            self.submit(video, **details, request_id=request_id, on_change=on_change).name, on_change
        )

    def submit(
        self,
        video: Path | str,
        *,
        pipe: Pipe | None = None,
        distance_unit: DistanceUnit.ValueType | None = None,
        reference: str | None = None,
        request_id: str | None = None,
        on_change: OnChange = lambda _: None,
    ) -> Inspection:
        """Returns once the server has the whole video. It resumes an upload that an earlier process left."""
        stated = Inspection(
            source=shown(video),
            pipe=pipe,
            distance_unit=distance_unit,
            reference=reference,
            upload=describe_file(Path(video)),
        )
        if request_id:
            return self._upload(Path(video), stated, request_id, on_change)
        while True:  # The id of an expired or cancelled upload is forgotten, and a new one is noted.
            with upload_request_id(self._identity + stated.SerializeToString(deterministic=True)) as noted:
                request = api.CreateInspectionRequest(inspection=stated, request_id=noted)
                if self._call(self._stub.CreateInspection, request).state not in _GIVEN_UP:
                    return self._upload(Path(video), stated, noted, on_change)

    def wait(self, name: str, on_change: OnChange = lambda _: None) -> Inspection:
        """Raises InspectionError unless the inspection succeeds."""
        heard = 0

        def watch() -> Inspection:
            nonlocal heard
            latest = Inspection()
            for latest in self._stub.WatchInspection(
                api.WatchInspectionRequest(name=name), metadata=self._metadata
            ):
                heard += 1
                self._retrier.note_answer()
                on_change(latest)
            return latest

        inspection = self._retrier.run(watch, progress=lambda: heard)
        if inspection.state != messages.INSPECTION_STATE_SUCCEEDED:
            raise InspectionError(inspection)
        return inspection

    def get(self, name: str, run: int = 0) -> Inspection:
        return self._call(self._stub.GetInspection, api.GetInspectionRequest(name=name, run=run))

    def list(
        self,
        *,
        state: InspectionState.ValueType = messages.INSPECTION_STATE_UNSPECIFIED,
        pipe_id: str = "",
        manhole: str = "",
        reference: str = "",
    ) -> Iterator[Inspection]:
        """Every page, newest first, without findings."""
        request = api.ListInspectionsRequest(
            state=state, pipe_id=pipe_id, manhole=manhole, reference=reference
        )
        while True:
            page = self._call(self._stub.ListInspections, request)
            yield from page.inspections
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def cancel(self, name: str) -> Inspection:
        return self._call(self._stub.CancelInspection, api.CancelInspectionRequest(name=name))

    def delete(self, name: str) -> None:
        self._call(self._stub.DeleteInspection, api.DeleteInspectionRequest(name=name))

    def reanalyze(self, name: str) -> Inspection:
        request = api.ReanalyzeInspectionRequest(name=name, request_id=uuid.uuid4().hex)
        return self._call(self._stub.ReanalyzeInspection, request)

    def read_file(self, name: str, path: str, run: int = 0) -> bytes:
        """The report, the result as JSON, or a finding's key frame."""
        request = api.ReadFileRequest(name=name, path=path, run=run)
        read = partial(self._stub.ReadFile, request, metadata=self._metadata)
        return self._retrier.run(lambda: b"".join(piece.data for piece in read()))

    def download(self, inspection: Inspection, folder: Path | str) -> None:
        """Writes the result's folder, as `pipesight analyze` does."""
        Path(folder).parent.mkdir(parents=True, exist_ok=True)
        read = partial(self.read_file, inspection.name, run=inspection.run)
        try:
            write_folder(Path(folder), inspection, lambda path: [read(path)])
        except ValueError as error:
            raise ApiError(grpc.StatusCode.DATA_LOSS, "", str(error)) from error

    def detect(self, image: Path | str, confidence: float | None = None) -> StillResult:
        if describe_file(Path(image)).size_bytes > MAX_STILL_BYTES:
            cause = f"the image is over the limit of {MAX_STILL_BYTES:,} bytes"
            raise ApiError(grpc.StatusCode.INVALID_ARGUMENT, "LIMIT_EXCEEDED", cause)
        request = api.DetectStillRequest(
            image=Path(image).read_bytes(), source=shown(image), confidence=confidence
        )
        return self._call(self._stub.DetectStill, request, _CHUNK_SECONDS)

    def _upload(self, video: Path, stated: Inspection, request_id: str, on_change: OnChange) -> Inspection:
        request = api.CreateInspectionRequest(inspection=stated, request_id=request_id)
        send = partial(self._stub.UploadVideo, timeout=_CHUNK_SECONDS, metadata=self._metadata)
        uploader = Uploader(video, partial(self._call, self._stub.CreateInspection, request), send, on_change)
        inspection = self._retrier.run(uploader.attempt, progress=lambda: uploader.received)
        if inspection.state in _GIVEN_UP:
            raise InspectionError(inspection)
        return inspection

    def _call(self, method: Callable[..., _T], request: object, seconds: float = _CALL_SECONDS) -> _T:
        return self._retrier.run(lambda: method(request, timeout=seconds, metadata=self._metadata))
