"""Sends one video in chunks, from wherever the server says that it got to."""

from collections.abc import Callable
from pathlib import Path

import grpc

from pipesight.errors import ApiError, unusable
from pipesight.v1.inspection_pb2 import INSPECTION_STATE_UPLOADING, Inspection
from pipesight.v1.inspection_service_pb2 import UploadVideoRequest

# Larger chunks would save round trips, but each of the server's threads keeps the memory of its largest.
_LEAST_CHUNK, _FIRST_CHUNK, _LARGEST_CHUNK = 32 << 10, 256 << 10, 1 << 20


class Uploader:
    """`create` is repeated to learn the offset, so a token that may only write is enough."""

    def __init__(
        self,
        video: Path,
        create: Callable[[], Inspection],
        send: Callable[[UploadVideoRequest], Inspection],
        on_change: Callable[[Inspection], object],
    ) -> None:
        self.received = 0
        self._video = video
        self._create = create
        self._send = send
        self._on_change = on_change
        self._chunk = _FIRST_CHUNK

    def attempt(self) -> Inspection:
        """Goes on until the upload has ended or the link breaks."""
        inspection = self._create()
        with self._video.open("rb") as file:
            while inspection.state == INSPECTION_STATE_UPLOADING:
                self._on_change(inspection)
                self.received = file.seek(inspection.upload.received_bytes)
                wanted = min(self._chunk, inspection.upload.size_bytes - self.received)
                if len(data := file.read(wanted)) < wanted:
                    raise unusable("the file changed during its upload")
                inspection = self._send_chunk(
                    UploadVideoRequest(name=inspection.name, offset=self.received, data=data)
                )
        return inspection

    def _send_chunk(self, request: UploadVideoRequest) -> Inspection:
        try:
            inspection = self._send(request)
        except grpc.RpcError as error:
            # An earlier try's chunk arrived after all, or the inspection was cancelled.
            if ApiError.from_rpc(error).reason in ("OFFSET_MISMATCH", "WRONG_STATE"):
                return self._create()
            self._chunk = max(self._chunk // 4, _LEAST_CHUNK)  # Small enough to pass between two breaks.
            raise
        self._chunk = min(2 * self._chunk, _LARGEST_CHUNK)
        return inspection
