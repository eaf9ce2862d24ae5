"""A plain PUT for video and a plain GET for files. They call the methods that gRPC does."""

import asyncio
import mimetypes
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from google.protobuf.message import Message
from grpc import StatusCode
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from pipesight.serialization import to_json
from pipesight.v1.inspection_service_pb2 import ReadFileRequest, ReadFileResponse, UploadVideoRequest
from pipesight_services.errors import RequestError
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.over_connect import REASON_HEADER
from pipesight_services.gateway.store.records import name_of
from pipesight_services.runtime.interceptor import bearer_token
from pipesight_services.runtime.statuses import api_error

_CHUNK_BYTES = 1 << 20
_SILENCE_SECONDS = 120
# As the Connect protocol has them, so that one failure has one status.
_HTTP_STATUSES = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ABORTED: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.UNAVAILABLE: 503,
}
_FILE_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    "x-content-type-options": "nosniff",
}


def plain_routes(api: Api) -> list[Route]:
    return [
        Route("/v1/inspections/{id}/video", _Stream(api, "UploadVideo", _put_video), methods=["PUT"]),
        Route("/v1/inspections/{id}/files/{path:path}", _Stream(api, "ReadFile", _get_file), methods=["GET"]),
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
        admit = partial(
            self._api.admit, self._method.path, bearer_token(request.headers.get("authorization"))
        )

        async def call(message: Message) -> Any:
            return await run_in_threadpool(lambda: self._method.handle(admit(), message))

        with ExitStack() as held:
            try:
                await run_in_threadpool(admit)
                held.enter_context(self._api.streams.take())
                response = await self._respond(request, call)
            except Exception as error:
                failure = api_error(error)
                response = JSONResponse(
                    {"code": failure.code.name.lower(), "message": str(failure)},
                    _HTTP_STATUSES.get(failure.code, 500),
                    {REASON_HEADER: failure.reason},
                )
            await response(scope, receive, send)


async def _put_video(request: Request, call: _Call) -> Response:
    name, offset = name_of(request.path_params["id"]), _number(request, "offset", digits=18)
    async for chunk in _chunks(request):
        inspection = await call(UploadVideoRequest(name=name, offset=offset, data=chunk))
        offset += len(chunk)
    return Response(to_json(inspection), media_type="application/json")


async def _chunks(request: Request) -> AsyncIterator[bytes]:
    """At least one. When the link breaks, what has arrived is still given."""
    body, waiting = request.stream(), bytearray()
    with suppress(ClientDisconnect, TimeoutError):
        while piece := await asyncio.wait_for(anext(body), _SILENCE_SECONDS):
            if len(waiting) >= _CHUNK_BYTES:
                yield bytes(waiting)
                waiting.clear()
            waiting += piece
    yield bytes(waiting)


async def _get_file(request: Request, call: _Call) -> Response:
    name, path = name_of(request.path_params["id"]), request.path_params["path"]
    pieces: Iterator[ReadFileResponse] = await call(
        ReadFileRequest(name=name, path=path, run=_number(request, "run", digits=9))
    )
    first = await run_in_threadpool(next, pieces, ReadFileResponse())  # A refusal comes before the headers.

    def content() -> Iterator[bytes]:
        yield first.data
        yield from (piece.data for piece in pieces)

    return StreamingResponse(content(), headers=_FILE_HEADERS, media_type=mimetypes.guess_type(path)[0])


def _number(request: Request, name: str, digits: int) -> int:
    text = request.query_params.get(name, "0")
    if not re.fullmatch(rf"[0-9]{{1,{digits}}}", text):
        raise RequestError(f"{name} must be a whole number")
    return int(text)
