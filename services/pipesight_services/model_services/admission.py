"""What a model service checks before it works for a caller."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

import grpc

from pipesight_services.errors import BundleError, OverloadedError, RequestError
from pipesight_services.inference.manifest import Part
from pipesight_services.model_services.agreement import models_id


class Admission:
    """It counts calls itself, because gRPC's own limit would refuse health checks too."""

    def __init__(self, part: Part, max_calls: int) -> None:
        self._models_id, self._max_calls = models_id(part), max_calls
        self._places = threading.Semaphore(max_calls)

    @contextmanager
    def place(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise OverloadedError(f"it is busy with {self._max_calls} calls, the most that it takes")
        try:
            yield
        finally:
            self._places.release()

    def check_models(self, expected_id: str) -> None:
        if expected_id != self._models_id:
            raise BundleError(
                f"it runs the models {self._models_id}, and its caller expects {expected_id[:64] or 'none'};"
                " start both with the same --bundle"
            )


def check_count(name: str, count: int, most: int) -> None:
    if count > most:
        raise RequestError(f"a request may hold {most} {name}, not {count}")


def check_wanted(context: grpc.ServicerContext) -> None:
    """Ends the work of a call that was cancelled, or has passed its deadline."""
    if not context.is_active():
        raise CancelledError
