"""The API over HTTP and JSON, by the Connect protocol."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from connectrpc.code import Code
from connectrpc.compat import google_protobuf_binary_codec
from connectrpc.errors import ConnectError, ErrorDetail
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import json_format
from google.protobuf.message import Message
from protobuf import wkt
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool

from pipesight.channel import MAX_MESSAGE_BYTES
from pipesight.serialization import to_json
from pipesight_services.gateway.api.credentials import admit_over_http
from pipesight_services.gateway.api.methods import SERVICE, Api, Method
from pipesight_services.gateway.api.reading import Pause
from pipesight_services.gateway.store.tokens import Token
from pipesight_services.runtime.statuses import api_error, status_message

REASON_HEADER = "error-reason"
"""Repeats the ErrorInfo's reason, which Connect sends as base64, for those who have only curl."""

_M = TypeVar("_M", bound=Message)
_Context = RequestContext[Any, Any]


class ConnectApplication(ConnectASGIApplication[Api]):
    def __init__(self, api: Api) -> None:
        super().__init__(
            service=api,
            endpoints=lambda _: {method.path: _endpoint(api, method) for method in api.methods.values()},
            interceptors=[_Gate(api)],
            read_max_bytes=MAX_MESSAGE_BYTES,
            codecs=[google_protobuf_binary_codec(), _JsonCodec("json"), _JsonCodec("json; charset=utf-8")],
        )

    @property
    def path(self) -> str:
        return f"/{SERVICE.full_name}"


class _JsonCodec:
    """Writes what `--json` prints, and refuses a misspelt field."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def encode(self, message: Message) -> bytes:
        return to_json(message).encode()

    def decode(self, data: bytes | bytearray, message_class: type[_M]) -> _M:
        return json_format.Parse(bytes(data), message_class())


class _Gate:
    """Refuses a caller before the request's body is read."""

    def __init__(self, api: Api) -> None:
        self._api = api

    async def on_start(self, ctx: _Context) -> None:
        with _connect_errors(ctx):
            await run_in_threadpool(_admit, self._api, ctx)

    async def on_end(self, token: None, ctx: _Context, error: Exception | None, /) -> None:
        """Connect needs both halves."""


def _admit(api: Api, context: _Context) -> Token:
    return admit_over_http(api, api.methods[context.method.name].path, "POST", context.request_headers)


def _endpoint(api: Api, method: Method) -> Any:
    async def answer(request: Message, context: _Context) -> Any:
        with _connect_errors(context):
            return await run_in_threadpool(lambda: method.handle(_admit(api, context), request))

    async def stream(request: Message, context: _Context) -> AsyncIterator[Message]:
        items = await answer(request, context)
        with _connect_errors(context), api.streams.take():
            async for item in iterate_in_threadpool(items):
                if isinstance(item, Pause):
                    await asyncio.wait([asyncio.wrap_future(item.change)], timeout=item.seconds)
                else:
                    yield item

    info = MethodInfo(
        name=method.name,
        service_name=SERVICE.full_name,
        input=method.request,
        output=method.response,
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=StreamType.SERVER_STREAM if method.streams else StreamType.UNARY,
    )
    return Endpoint.server_stream(info, stream) if method.streams else Endpoint.unary(info, answer)


@contextmanager
def _connect_errors(context: _Context) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        failure = api_error(error)
        context.response_headers[REASON_HEADER] = failure.reason
        details = [
            ErrorDetail(wkt.Any(type_url=detail.type_url, value=detail.value))
            for detail in status_message(failure).details
        ]
        raise ConnectError(Code[failure.code.name], str(failure), details) from error
