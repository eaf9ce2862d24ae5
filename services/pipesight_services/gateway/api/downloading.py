"""The methods that give files: key frames, video and exports."""

from collections.abc import Iterator
from functools import partial

from pipesight.folder import MESSAGE_NAME, REPORT_NAME, is_result_file
from pipesight.serialization import to_json
from pipesight.v1 import inspection_service_pb2 as api
from pipesight_services.errors import NotFoundError, RequestError
from pipesight_services.gateway.api.media import PLAYABLE_NAME
from pipesight_services.gateway.api.reading import Reading
from pipesight_services.gateway.store.records import Record
from pipesight_services.gateway.store.storage import PIECE_BYTES
from pipesight_services.gateway.store.store import Store
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.review.frame_paths import is_at_time, split_run
from pipesight_services.review.key_frames import ReadRange
from pipesight_services.review.surveys import require_result
from pipesight_services.survey.export import export
from pipesight_services.survey.tables import CodeTables

ORIGINAL_NAME = "video"


class Downloading:
    def __init__(self, store: Store, reading: Reading, tables: CodeTables) -> None:
        self._files = store.files
        self._reading = reading
        self._tables = tables

    def read_file(self, token: Token, request: api.ReadFileRequest) -> Iterator[api.ReadFileResponse]:
        record = self._reading.at_run(token, request.name, request.run)
        require_result(record)
        if request.length < 0:
            raise RequestError("length must not be negative")
        size, read = self._open(record, request.path)
        start = max(size + request.offset, 0) if request.offset < 0 else request.offset
        end = min(start + request.length, size) if request.length else size
        pieces = read(start, end) if start < end else iter(())
        yield api.ReadFileResponse(data=next(pieces, b""), size_bytes=size)
        for piece in pieces:
            yield api.ReadFileResponse(data=piece)

    def export(
        self, token: Token, request: api.ExportInspectionRequest
    ) -> Iterator[api.ExportInspectionResponse]:
        record = self._reading.at_run(token, request.name, request.run)
        require_result(record)
        for path, content in self._export(record, request.format).items():
            for piece in _pieces(content, 0, max(len(content), 1)):
                yield api.ExportInspectionResponse(path=path, data=piece)

    def _open(self, record: Record, path: str) -> tuple[int, ReadRange]:
        if path in (ORIGINAL_NAME, PLAYABLE_NAME):
            original = path == ORIGINAL_NAME
            blob = self._files.video(record) if original else self._files.video_copy(record.id, path)
            if (size := blob.size()) is None:
                raise NotFoundError("the video is gone" if original else "there is no playable copy yet")
            return size, blob.read
        # The report and the message are made afresh, so that they show the review as it stands.
        if path == REPORT_NAME:
            content = self._export(record, "html")[path]
        elif path == MESSAGE_NAME:
            content = f"{to_json(self._reading.describe(record), indent=2)}\n".encode()
        else:
            content = self._key_frame(record, path)
        return len(content), partial(_pieces, content)

    def _export(self, record: Record, format: str) -> dict[str, bytes]:
        return export(self._reading.describe(record), format, partial(self._key_frame, record), self._tables)

    def _key_frame(self, record: Record, path: str) -> bytes:
        if is_at_time(path):
            return b"".join(self._files.kept(record.id, path).read())
        run, path = split_run(path) or (record.run, path)
        if not is_result_file(path):
            raise NotFoundError(f"the result has no file {path[:80]!r}")
        return b"".join(self._files.read_result(record.id, run, path))


def _pieces(content: bytes, start: int, end: int) -> Iterator[bytes]:
    return (content[at : min(at + PIECE_BYTES, end)] for at in range(start, end, PIECE_BYTES))
