"""The Python client of a Pipesight server."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import grpc

from pipesight.channel import MAX_STILL_BYTES, bearer, open_channel, token_from_environment
from pipesight.errors import ApiError, InspectionError
from pipesight.exported import joined_files
from pipesight.folder import write_folder
from pipesight.journal import upload_request_id
from pipesight.names import shown
from pipesight.retry import Retrier
from pipesight.upload import Uploader, describe_file
from pipesight.v1 import inspection_pb2 as messages
from pipesight.v1 import inspection_service_pb2 as api
from pipesight.v1.detection_pb2 import Bundle, StillResult
from pipesight.v1.inspection_pb2 import DistanceReading, Inspection, InspectionState, Pipe, Upload
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight.v1.place_pb2 import DistanceUnit
from pipesight.v1.review_edit_pb2 import Edit, TrailEntry
from pipesight.v1.review_pb2 import ReviewState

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
        token = token_from_environment(token)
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
        distance_table: Iterable[DistanceReading] = (),
        sensitivity: messages.Sensitivity.ValueType | None = None,
        request_id: str | None = None,
        on_change: OnChange = lambda _: None,
    ) -> Inspection:
        """Uploads and waits. Raises InspectionError unless the inspection succeeds."""
        details: dict[str, Any] = {"pipe": pipe, "distance_unit": distance_unit, "reference": reference}
        submitted = self.submit(
            video,
            **details,
            distance_table=distance_table,
            sensitivity=sensitivity,
            request_id=request_id,
            on_change=on_change,
        )
        return self.wait(submitted.name, on_change)

    def submit(
        self,
        video: Path | str,
        *,
        pipe: Pipe | None = None,
        distance_unit: DistanceUnit.ValueType | None = None,
        reference: str | None = None,
        distance_table: Iterable[DistanceReading] = (),
        sensitivity: messages.Sensitivity.ValueType | None = None,
        request_id: str | None = None,
        on_change: OnChange = lambda _: None,
    ) -> Inspection:
        """Returns once the server has the whole video. It resumes an upload that an earlier process left.

        A string that starts with s3:// names a video that is already in the server's bucket.
        """
        in_bucket = isinstance(video, str) and video.startswith("s3://")
        stated = Inspection(
            source=shown(video),
            pipe=pipe,
            distance_unit=distance_unit,
            reference=reference,
            distance_table=distance_table,
            sensitivity=sensitivity,
            upload=Upload(uri=str(video)) if in_bucket else describe_file(Path(video)),
        )
        if in_bucket:
            request = api.CreateInspectionRequest(
                inspection=stated, request_id=request_id or uuid.uuid4().hex
            )
            return self._call(self._stub.CreateInspection, request)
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
        return self._call(self._stub.ReviewInspection, request, _CHUNK_SECONDS)

    def trail(self, name: str) -> Iterator[TrailEntry]:
        for page in self._pages(self._stub.ListTrail, api.ListTrailRequest(name=name)):
            yield from page.entries

    def export(self, name: str, format: str, run: int = 0) -> dict[str, bytes]:
        """The survey as reviewed so far: each file's content by its path, for `folder.write_files`."""
        request = api.ExportInspectionRequest(name=name, format=format, run=run)
        return self._retrier.run(
            lambda: joined_files(self._stub.ExportInspection(request, metadata=self._metadata))
        )

    def bundle(self) -> Bundle:
        return self._call(self._stub.GetBundle, api.GetBundleRequest())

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

    def download_video(self, name: str, file: Path) -> None:
        """As it was uploaded. After a broken link it goes on from where it was."""
        unfinished = file.with_name(f".{file.name}.partial")
        with unfinished.open("wb") as content:

            def read() -> None:
                request = api.ReadFileRequest(name=name, path="video", offset=content.tell())
                content.writelines(one.data for one in self._stub.ReadFile(request, metadata=self._metadata))

            self._retrier.run(read, progress=content.tell)
        unfinished.replace(file)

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

    def _pages(self, method: Callable[..., Any], request: Any) -> Iterator[Any]:
        yield (page := self._call(method, request))
        while page.next_page_token:
            request.page_token = page.next_page_token
            yield (page := self._call(method, request))

    def _call(self, method: Callable[..., _T], request: object, seconds: float = _CALL_SECONDS) -> _T:
        return self._retrier.run(lambda: method(request, timeout=seconds, metadata=self._metadata))
