"""Around every gRPC call but health: check the caller, count the call, and turn errors into statuses."""

import hmac
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_status import rpc_status

from pipesight_services.errors import RequestError, TokenError
from pipesight_services.runtime.calls import REQUEST_HEADER, observed
from pipesight_services.runtime.logs import subject
from pipesight_services.runtime.statuses import api_error, status_message

Guard = Callable[[str, str | None], object]
"""Gets the method's path and the caller's token. To refuse the call, it raises."""

_HEALTH = "/grpc.health.v1.Health/"
_LINGER_SECONDS = 1.0


def bearer_token(authorization: str | bytes | None) -> str | None:
    scheme, _, token = str(authorization or "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def token_of(context: grpc.ServicerContext) -> str | None:
    return bearer_token(dict(context.invocation_metadata()).get("authorization"))


def secret_guard(secret: str) -> Guard:
    """Admits those who present the one shared secret."""

    def guard(method: str, token: str | None) -> None:
        if not token or not hmac.compare_digest(token.encode(), secret.encode()):
            raise TokenError("the service secret is missing or wrong")

    return guard


class GuardInterceptor(grpc.ServerInterceptor):
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self.draining = False

    def intercept_service(self, continuation: Callable[..., Any], details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        if handler is None or details.method.startswith(_HEALTH):
            return handler
        behaviour = (
            handler.unary_unary or handler.unary_stream or handler.stream_unary or handler.stream_stream
        )

        def call(requests: Iterator[object], context: grpc.ServicerContext) -> Any:
            if handler.request_streaming:
                return behaviour(requests, context)
            if (request := next(requests, None)) is None:
                raise RequestError("the call has no request message")
            return behaviour(request, context)

        def answer(requests: Iterator[object], context: grpc.ServicerContext) -> object:
            with self._guarded(details.method, context):
                return call(requests, context)

        def stream(requests: Iterator[object], context: grpc.ServicerContext) -> Iterator[object]:
            with self._guarded(details.method, context):
                yield from call(requests, context)
                if self.draining:
                    # The socket closes with the stream. A caller that is still acknowledging the last
                    # answers would be reset, and lose them.
                    time.sleep(_LINGER_SECONDS)

        # Every request is taken as a stream, or gRPC would read a stranger's message before the guard ran.
        codecs = (handler.request_deserializer, handler.response_serializer)
        if handler.response_streaming:
            return grpc.stream_stream_rpc_method_handler(stream, *codecs)
        return grpc.stream_unary_rpc_method_handler(answer, *codecs)

    @contextmanager
    def _guarded(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        with observed(method.rpartition("/")[2], dict(context.invocation_metadata())) as call:
            try:
                context.set_trailing_metadata(named := ((REQUEST_HEADER, subject().request_id),))
                self._guard(method, token_of(context))
                yield
            except GeneratorExit:
                call.code = "CANCELLED"
                raise
            except Exception as error:
                if not context.is_active():  # The caller has gone: nothing failed, and nobody is listening.
                    call.code = "CANCELLED"
                    context.abort(grpc.StatusCode.CANCELLED, "the call was cancelled")
                status = rpc_status.to_status(status_message(api_error(error)))
                context.set_trailing_metadata((*status.trailing_metadata, *named))
                context.abort(status.code, status.details)
