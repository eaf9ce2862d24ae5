"""A caller's side of a model service. Failures come out as the domain's errors."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

import grpc

from pipesight.channel import bearer, open_channel
from pipesight_services.errors import SettingsError, UnavailableError
from pipesight_services.model_services.addresses import checked_host
from pipesight_services.model_services.agreement import checked_secret
from pipesight_services.runtime.calls import onward_ids
from pipesight_services.runtime.statuses import domain_error

_Request = TypeVar("_Request")
_Response = TypeVar("_Response")

ANSWER_SECONDS = 120.0
"""How long one response may take. A stream as a whole has no deadline, because videos have any length."""


class Connection:
    """It connects on first use, and again after the service restarts. Threads may share it.

    Calls take turns among all the addresses that the service's name resolves to.
    """

    def __init__(self, stage: str, address: str, secret: str | None, ca_file: Path | None = None) -> None:
        self.service = f"the {stage} service at {address}"
        self._metadata = bearer(checked_secret(secret))
        checked_host(address)
        try:
            self.channel = open_channel(address, ca_file)
        except ValueError as error:
            raise SettingsError(str(error)) from error

    def call(
        self, method: "grpc.UnaryUnaryMultiCallable[_Request, _Response]", request: _Request
    ) -> _Response:
        with self._explained():
            return method(request, timeout=ANSWER_SECONDS, metadata=self._metadata + onward_ids())

    def stream(
        self,
        method: "grpc.StreamStreamMultiCallable[_Request, _Response]",
        requests: Generator[_Request, None, None],
        ahead: int,
    ) -> Iterator[_Response]:
        """At most `ahead` requests are unanswered while the next is made.

        `requests` runs on the caller's thread, never on gRPC's: its errors come out as they are, and it
        stands still whenever the caller does.
        """
        outbox: SimpleQueue[_Request | None] = SimpleQueue()
        call = method(_until_none(outbox.get), metadata=self._metadata + onward_ids())
        unanswered = 0
        # Closing the requests at once also ends a stream that feeds them, which holds a place at its service.
        with closing(requests):
            try:
                for request in requests:
                    outbox.put(request)
                    if unanswered < ahead:
                        unanswered += 1
                    else:
                        yield self._response(call)
                outbox.put(None)
                for _ in range(unanswered + 1):
                    yield self._response(call)
                self._next(call)  # The service frees our place before it ends the stream.
            finally:
                call.cancel()
                outbox.put(None)

    def _response(self, call: Any) -> Any:
        if (response := self._next(call)) is None:
            raise UnavailableError(f"{self.service} ended its stream early")
        return response

    def _next(self, call: Any) -> Any:
        watchdog = threading.Timer(ANSWER_SECONDS, call.cancel)
        watchdog.daemon = True
        watchdog.start()
        try:
            with self._explained():
                return next(call, None)
        except UnavailableError as error:
            if call.cancelled():
                raise UnavailableError(f"{self.service} gave no answer in {ANSWER_SECONDS:g} s") from error
            raise
        finally:
            watchdog.cancel()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise domain_error(error, self.service) from error


def _until_none(get: Callable[[], _Request | None]) -> Iterator[_Request]:
    while (request := get()) is not None:
        yield request
