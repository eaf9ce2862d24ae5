"""The HTTP server: Connect, the plain routes, the console and health."""

from contextlib import AbstractContextManager
from typing import cast

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from pipesight_services.console.routes import console_routes
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.over_connect import ConnectApplication
from pipesight_services.gateway.api.plain_routes import plain_routes
from pipesight_services.gateway.api.session_routes import session_routes, session_token
from pipesight_services.runtime.http_server import serving_http
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.observed_http import observed_http

_CONNECTIONS_BESIDE_STREAMS = 512


def serving_api_over_http(api: Api, listener: Listener) -> AbstractContextManager[str]:
    """Yields its URL, and drains on exit."""

    async def health(request: Request) -> Response:
        if api.stopping.is_set():
            return JSONResponse({"status": "NOT_SERVING"}, 503)
        return JSONResponse({"status": "SERVING"})

    connect = ConnectApplication(api)
    routes = [
        Route("/healthz", health),
        *plain_routes(api),
        Mount(connect.path, cast(ASGIApp, connect)),
        *session_routes(api),
        *console_routes(lambda request: session_token(api, request) is not None),
    ]
    app = observed_http(Starlette(routes=routes), {one.path: one.name for one in api.methods.values()})
    return serving_http(app, listener, api.limits.open_streams + _CONNECTIONS_BESIDE_STREAMS)
