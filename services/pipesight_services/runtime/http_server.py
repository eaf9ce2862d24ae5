"""An HTTP server on a thread of its own, with a drain."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from pipesight_services.errors import SettingsError
from pipesight_services.runtime.listener import Listener
from pipesight_services.runtime.process import DRAIN_SECONDS


@contextmanager
def serving_http(app: ASGIApp, listener: Listener, most_connections: int) -> Iterator[str]:
    """Yields its URL, and drains on exit."""
    config = uvicorn.Config(
        app,
        ssl_certfile=listener.tls_cert,
        ssl_keyfile=listener.tls_key,
        limit_concurrency=most_connections,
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
