"""A plain PUT for video and plain GETs for files and exports. They call the methods that gRPC does."""

import asyncio
import io
import mimetypes
import re
import zipfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from google.protobuf.message import Message
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from pipesight.exported import joined_files
from pipesight.serialization import to_json
from pipesight.v1 import inspection_service_pb2 as messages
from pipesight_services.errors import LimitError, RequestError
from pipesight_services.gateway.api.credentials import admit_over_http
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.refusals import refusal
from pipesight_services.gateway.store.records import name_of

_CHUNK_BYTES, _MOST_HASHED_BYTES = 1 << 20, 16 << 20
_SILENCE_SECONDS = 120
_FILE_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def plain_routes(api: Api) -> list[Route]:
    return [
        Route(f"/v1/inspections/{{id}}/{path}", _Stream(api, method, respond), methods=[verb])
        for verb, path, method, respond in (
            ("PUT", "video", "UploadVideo", _put_video),
            ("GET", "files/{path:path}", "ReadFile", _get_file),
            ("GET", "exports/{format}", "ExportInspection", _get_export),
        )
    ]


_Call = Callable[[Message], Awaitable[Any]]


class _Stream:
    """An ASGI route over one method. It counts as an open stream until its response has been sent."""

    def __init__(
        self, api: Api, method: str, respond: Callable[[Request, _Call], Awaitable[Response]]
    ) -> None:
        self._api = api
        self._method = api.methods[method]
        self._respond = respond

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        admit = partial(admit_over_http, self._api, self._method.path, request.method, request.headers)

        async def call(message: Message) -> Any:
            return await run_in_threadpool(lambda: self._method.handle(admit(), message))

        with ExitStack() as held:
            try:
                await run_in_threadpool(admit)
                held.enter_context(self._api.streams.take())
                response = await self._respond(request, call)
            except Exception as error:
                response = refusal(error)
            await response(scope, receive, send)


async def _put_video(request: Request, call: _Call) -> Response:
    name, offset = name_of(request.path_params["id"]), _number(request, "offset", digits=18)
    sha256 = request.query_params.get("sha256", "")
    async for chunk in _chunks(request, _MOST_HASHED_BYTES + 1 if sha256 else _CHUNK_BYTES):
        if sha256 and len(chunk) > _MOST_HASHED_BYTES:
            raise LimitError(f"a body with its own sha256 is at most {_MOST_HASHED_BYTES:,} bytes")
        inspection = await call(
            messages.UploadVideoRequest(name=name, offset=offset, data=chunk, sha256=sha256)
        )
        offset += len(chunk)
    return Response(to_json(inspection), media_type="application/json")


async def _chunks(request: Request, size: int) -> AsyncIterator[bytes]:
    """At least one. When the link breaks, what has arrived is still given."""
    body, waiting = request.stream(), bytearray()
    with suppress(ClientDisconnect, TimeoutError):
        while piece := await asyncio.wait_for(anext(body), _SILENCE_SECONDS):
            if len(waiting) >= size:
                yield bytes(waiting)
                waiting.clear()
            waiting += piece
    yield bytes(waiting)


async def _get_file(request: Request, call: _Call) -> Response:
    name, path = name_of(request.path_params["id"]), request.path_params["path"]
    asked = None if "if-range" in request.headers else _range(request.headers.get("range", ""))
    offset, length = asked or (0, 0)
    run = _number(request, "run", digits=9)
    pieces: Iterator[messages.ReadFileResponse] = await call(
        messages.ReadFileRequest(name=name, path=path, run=run, offset=offset, length=length)
    )
    first = await run_in_threadpool(pieces.__next__)  # A refusal comes before the headers.
    size = first.size_bytes
    start = max(size + offset, 0) if offset < 0 else offset
    end = min(start + length, size) if length else size
    if asked and start >= end:
        return Response(status_code=416, headers={"content-range": f"bytes */{size}"})
    headers = {**_FILE_HEADERS, "accept-ranges": "bytes", "content-length": str(end - start)}
    if asked:
        headers["content-range"] = f"bytes {start}-{end - 1}/{size}"

    def content() -> Iterator[bytes]:
        yield first.data
        yield from (piece.data for piece in pieces)

    return StreamingResponse(content(), 206 if asked else 200, headers, _media_type(path))


def _range(header: str) -> tuple[int, int] | None:
    """As ReadFile's offset and length. HTTP lets a server ignore any other form, and send the whole file."""
    if not (parts := re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", header.strip())):
        return None
    first, last = (int(part) if part else None for part in parts.groups())
    if first is None:
        return (-last, 0) if last else None
    if last is None:
        return first, 0
    return (first, last - first + 1) if first <= last else None


async def _get_export(request: Request, call: _Call) -> Response:
    """The format's one file, or a ZIP of them all."""
    name, format = name_of(request.path_params["id"]), request.path_params["format"]
    run = _number(request, "run", digits=9)
    pieces = await call(messages.ExportInspectionRequest(name=name, format=format, run=run))

    def packed() -> tuple[str, bytes]:
        if len(files := joined_files(pieces)) == 1:
            return files.popitem()
        with zipfile.ZipFile(archive := io.BytesIO(), "w") as packing:
            for path, content in files.items():
                packing.writestr(path, content)
        return f"{format}.zip", archive.getvalue()

    file_name, content = await run_in_threadpool(packed)
    headers = {**_FILE_HEADERS, "content-disposition": f'attachment; filename="{file_name}"'}
    return Response(content, headers=headers, media_type=_media_type(file_name))


def _media_type(path: str) -> str:
    return mimetypes.guess_type(path)[0] or "application/octet-stream"


def _number(request: Request, name: str, digits: int) -> int:
    text = request.query_params.get(name, "0")
    if not re.fullmatch(rf"[0-9]{{1,{digits}}}", text):
        raise RequestError(f"{name} must be a whole number")
    return int(text)
