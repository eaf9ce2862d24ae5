"""Around every gRPC call but health: check the caller, and turn errors into statuses."""

import hmac
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from grpc_status import rpc_status

from pipesight_services.errors import TokenError
from pipesight_services.runtime.statuses import api_error, status_message

Guard = Callable[[str, str | None], object]
"""Gets the method's path and the caller's token. To refuse the call, it raises."""

_HEALTH = "/grpc.health.v1.Health/"
_HANDLERS: dict[str, Callable[..., Any]] = {
    "unary_unary": grpc.unary_unary_rpc_method_handler,
    "unary_stream": grpc.unary_stream_rpc_method_handler,
    "stream_unary": grpc.stream_unary_rpc_method_handler,
    "stream_stream": grpc.stream_stream_rpc_method_handler,
}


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

    def intercept_service(self, continuation: Callable[..., Any], details: grpc.HandlerCallDetails) -> Any:
        handler = continuation(details)
        if handler is None or details.method.startswith(_HEALTH):
            return handler
        shape = next(shape for shape in _HANDLERS if getattr(handler, shape))
        behaviour = getattr(handler, shape)

        def answer(request: object, context: grpc.ServicerContext) -> object:
            with self._guarded(details.method, context):
                return behaviour(request, context)

        def stream(request: object, context: grpc.ServicerContext) -> Iterator[object]:
            with self._guarded(details.method, context):
                yield from behaviour(request, context)

        return _HANDLERS[shape](
            stream if handler.response_streaming else answer,
            handler.request_deserializer,
            handler.response_serializer,
        )

    @contextmanager
    def _guarded(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        try:
            self._guard(method, token_of(context))
            yield
        except Exception as error:
            if not context.is_active():  # The caller has gone: nothing failed, and nobody is listening.
                context.abort(grpc.StatusCode.CANCELLED, "the call was cancelled")
            context.abort_with_status(rpc_status.to_status(status_message(api_error(error))))
