"""A process's plain HTTP port for Prometheus and for probes. It tells nothing of any customer."""

from __future__ import annotations

import logging
import socket
import sys
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import TYPE_CHECKING

from prometheus_client import Gauge, MetricsHandler, disable_created_metrics

from pipesight_services.errors import SettingsError

if TYPE_CHECKING:
    from pipesight_services.inference.bundle import Bundle

_BUNDLE = Gauge("pipesight_bundle_info", "The bundle that this process serves.", ["name", "id"])
_log = logging.getLogger(__name__)


def note_bundle(bundle: Bundle) -> None:
    _BUNDLE.clear()
    _BUNDLE.labels(bundle.manifest.name, bundle.id).set(1)


def serve_metrics(host: str, port: int | None, ready: Callable[[], bool] = lambda: True) -> int | None:
    """Serves /metrics, /livez and /healthz until the process ends, if given a port. Returns the port."""
    if port is None:
        return None

    class Handler(MetricsHandler):
        timeout = 30

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path not in ("/livez", "/healthz"):
                self.send_error(HTTPStatus.NOT_FOUND)
            elif path == "/healthz" and not ready():
                self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            else:
                self.send_response(HTTPStatus.OK)
                self.end_headers()

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def server_bind(self) -> None:
            # HTTPServer's own would look this machine's name up in the DNS.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self.socket.bind(self.server_address)

        def handle_error(self, request: object, client_address: object) -> None:
            if not isinstance(sys.exc_info()[1], OSError):  # Which is a scraper that has stopped waiting.
                _log.exception("the metrics could not be served")

    disable_created_metrics()  # type: ignore[no-untyped-call]
    try:
        server = Server((host.strip("[]"), port), Handler)
    except OSError as error:
        raise SettingsError(f"cannot serve metrics on port {port} of {host}: {error.strerror}") from error
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
    bound = int(server.socket.getsockname()[1])
    _log.info("serving metrics on port %d", bound)
    return bound
