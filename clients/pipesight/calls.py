"""A client's channel, and calls on it that outlast an outage."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pipesight.channel import bearer, open_channel, token_from_environment
from pipesight.retry import Retrier
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub

_T = TypeVar("_T")

CALL_SECONDS = 60.0
LONG_CALL_SECONDS = 600.0  # Also covers the hash of the largest video, which comes with its last chunk.


class Calls:
    def __init__(
        self, address: str, token: str | None = None, *, ca_file: Path | None = None, patience: float = 600
    ) -> None:
        token = token_from_environment(token)
        self._identity = f"{address} {token} ".encode()
        self._metadata = bearer(token)
        self._channel = open_channel(address, ca_file)
        self._stub = InspectionServiceStub(self._channel)
        self._retrier = Retrier(address, patience)

    def close(self) -> None:
        self._channel.close()

    def _pages(self, method: Callable[..., Any], request: Any) -> Iterator[Any]:
        yield (page := self._call(method, request))
        while page.next_page_token:
            request.page_token = page.next_page_token
            yield (page := self._call(method, request))

    def _call(self, method: Callable[..., _T], request: object, seconds: float = CALL_SECONDS) -> _T:
        return self._retrier.run(lambda: method(request, timeout=seconds, metadata=self._metadata))
