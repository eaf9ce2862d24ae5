"""The API over gRPC."""

from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager
from typing import Any

import grpc
from google.protobuf.message import Message

from pipesight_services.gateway.api.methods import SERVICE, Api, Method
from pipesight_services.gateway.api.reading import Pause
from pipesight_services.gateway.frames.servicer import FrameServicer
from pipesight_services.runtime.grpc_server import serving_grpc
from pipesight_services.runtime.interceptor import token_of
from pipesight_services.runtime.listener import Listener

_CALLS_BESIDE_STREAMS = 256


def serving_api_over_grpc(
    api: Api, listener: Listener, frames: FrameServicer | None = None
) -> AbstractContextManager[str]:
    handlers = {name: _handler(api, method) for name, method in api.methods.items()}
    service = grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)
    return serving_grpc(
        listener,
        {
            SERVICE.full_name: lambda server: server.add_generic_rpc_handlers([service]),
            **({frames.name: frames.add_to} if frames else {}),
        },
        api.admit,
        most_calls=api.limits.open_streams + _CALLS_BESIDE_STREAMS,
    )


def _handler(api: Api, method: Method) -> Any:
    def answer(request: Message, context: grpc.ServicerContext) -> Any:
        return method.handle(api.admit(method.path, token_of(context)), request)

    def stream(request: Message, context: grpc.ServicerContext) -> Iterator[Message]:
        ended: Future[None] = Future()
        context.add_callback(lambda: ended.set_result(None))
        with api.streams.take():
            for item in answer(request, context):
                if not isinstance(item, Pause):
                    yield item
                elif ended in wait((ended, item.change), item.seconds, FIRST_COMPLETED).done:
                    return

    codecs = (method.request.FromString, method.response.SerializeToString)
    if method.streams:
        return grpc.unary_stream_rpc_method_handler(stream, *codecs)
    return grpc.unary_unary_rpc_method_handler(answer, *codecs)
