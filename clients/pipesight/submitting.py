"""The client's methods that hand a video over, and wait for its result."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from pipesight.calls import LONG_CALL_SECONDS, Calls
from pipesight.errors import InspectionError
from pipesight.hashing import describe_file
from pipesight.journal import upload_request_id
from pipesight.names import shown
from pipesight.upload import Uploader
from pipesight.v1 import inspection_pb2 as messages
from pipesight.v1.inspection_pb2 import DistanceReading, Inspection, Pipe, Sensitivity, Upload
from pipesight.v1.inspection_service_pb2 import CreateInspectionRequest, WatchInspectionRequest
from pipesight.v1.place_pb2 import DistanceUnit

if TYPE_CHECKING:
    from typing_extensions import Unpack

OnChange = Callable[[Inspection], object]
_GIVEN_UP = (messages.INSPECTION_STATE_FAILED, messages.INSPECTION_STATE_CANCELLED)


class Details(TypedDict, total=False):
    """What a caller may state about a video."""

    pipe: Pipe | None
    distance_unit: DistanceUnit.ValueType | None
    reference: str | None
    distance_table: Iterable[DistanceReading]
    sensitivity: Sensitivity.ValueType | None


class Submitting(Calls):
    def analyze(
        self,
        video: Path | str,
        *,
        request_id: str | None = None,
        on_change: OnChange = lambda _: None,
        **details: Unpack[Details],
    ) -> Inspection:
        """Uploads and waits. Raises InspectionError unless the inspection succeeds."""
        submitted = self.submit(video, request_id=request_id, on_change=on_change, **details)
        return self.wait(submitted.name, on_change)

    def submit(
        self,
        video: Path | str,
        *,
        request_id: str | None = None,
        on_change: OnChange = lambda _: None,
        **details: Unpack[Details],
    ) -> Inspection:
        """Returns once the server has the whole video. It resumes an upload that an earlier process left.

        A string that starts with s3:// names a video that is already in the server's bucket.
        """
        if unknown := details.keys() - Details.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
        if isinstance(video, str) and video.startswith("s3://"):
            stated = Inspection(source=shown(video), upload=Upload(uri=video), **details)
            return self._create(stated, request_id or uuid.uuid4().hex)
        stated = Inspection(source=shown(video), upload=describe_file(Path(video)), **details)
        if request_id:
            return self._upload(Path(video), stated, request_id, on_change)
        while True:  # The id of an expired or cancelled upload is forgotten, and a new one is noted.
            with upload_request_id(self._identity + stated.SerializeToString(deterministic=True)) as noted:
                if self._create(stated, noted).state not in _GIVEN_UP:
                    return self._upload(Path(video), stated, noted, on_change)

    def wait(self, name: str, on_change: OnChange = lambda _: None) -> Inspection:
        """Raises InspectionError unless the inspection succeeds."""
        heard = 0

        def watch() -> Inspection:
            nonlocal heard
            latest = Inspection()
            for latest in self._stub.WatchInspection(
                WatchInspectionRequest(name=name), metadata=self._metadata
            ):
                heard += 1
                self._retrier.note_answer()
                on_change(latest)
            return latest

        inspection = self._retrier.run(watch, progress=lambda: heard)
        if inspection.state != messages.INSPECTION_STATE_SUCCEEDED:
            raise InspectionError(inspection)
        return inspection

    def _create(self, stated: Inspection, request_id: str) -> Inspection:
        request = CreateInspectionRequest(inspection=stated, request_id=request_id)
        return self._call(self._stub.CreateInspection, request)

    def _upload(self, video: Path, stated: Inspection, request_id: str, on_change: OnChange) -> Inspection:
        send = partial(self._stub.UploadVideo, timeout=LONG_CALL_SECONDS, metadata=self._metadata)
        uploader = Uploader(video, partial(self._create, stated, request_id), send, on_change)
        inspection = self._retrier.run(uploader.attempt, progress=lambda: uploader.received)
        if inspection.state in _GIVEN_UP:
            raise InspectionError(inspection)
        return inspection
