"""The HTTP side of `calls`."""

from collections.abc import Mapping

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipesight_services.runtime.calls import REQUEST_HEADER, observed
from pipesight_services.runtime.logs import subject

# For refusals that come from the framework, and so have no gRPC status.
_CODES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 503: "UNAVAILABLE"}


def observed_http(app: ASGIApp, methods: Mapping[str, str]) -> ASGIApp:
    """`methods` names the API's paths. Any other request is labelled with its route's template."""

    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/healthz":
            await app(scope, receive, send)
            return
        with observed(methods.get(scope["path"], ""), Headers(scope=scope)) as call:

            async def answer(message: Message) -> None:
                if message["type"] == "http.response.start":
                    message["headers"] = list(message.get("headers", ()))
                    MutableHeaders(scope=message)[REQUEST_HEADER] = subject().request_id
                    if (status := message["status"]) >= 400 and call.code == "OK":
                        call.code = _CODES.get(status, "INVALID_ARGUMENT" if status < 500 else "INTERNAL")
                await send(message)

            try:
                await app(scope, receive, answer)
            finally:
                call.method = call.method or getattr(scope.get("route"), "path", "") or "other"

    return observe
