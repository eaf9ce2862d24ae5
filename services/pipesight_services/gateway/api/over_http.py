"""The HTTP server: Connect, the plain routes, the console and health."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from pipesight_services.console.routes import console_routes
from pipesight_services.errors import SettingsError
from pipesight_services.gateway.api.methods import Api
from pipesight_services.gateway.api.over_connect import ConnectApplication
from pipesight_services.gateway.api.plain_routes import plain_routes
from pipesight_services.gateway.api.session_routes import session_routes, session_token
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.observed_http import observed_http
from pipesight_services.runtime.process import DRAIN_SECONDS

_CONNECTIONS_BESIDE_STREAMS = 512


@contextmanager
def serving_api_over_http(api: Api, listener: Listener) -> Iterator[str]:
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
    config = uvicorn.Config(
        observed_http(Starlette(routes=routes), {one.path: one.name for one in api.methods.values()}),
        ssl_certfile=listener.tls_cert,
        ssl_keyfile=listener.tls_key,
        limit_concurrency=api.limits.open_streams + _CONNECTIONS_BESIDE_STREAMS,
        timeout_graceful_shutdown=int(DRAIN_SECONDS),
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
    )
    config.load()
    server = uvicorn.Server(config)
    with _listen(listener) as listening:
        thread = threading.Thread(target=server.run, args=([listening],), name="http")
        address = listener.address(listening.getsockname()[1])
        thread.start()
        try:
            yield f"{'https' if listener.tls_cert else 'http'}://{address}"
        finally:
            server.should_exit = True
            thread.join()


def _listen(listener: Listener) -> socket.socket:
    host = listener.host.strip("[]")
    try:
        listening = socket.create_server(
            (host, listener.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise SettingsError(
            f"cannot listen on {listener.address(listener.port)}: {error.strerror}"
        ) from error
    # Inherited by each connection. Without it, every answer waits 40 ms for a delayed acknowledgement.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening
