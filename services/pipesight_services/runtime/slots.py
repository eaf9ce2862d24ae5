"""A limit on how many calls of one kind are open."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from pipesight_services.errors import OverloadedError


class Slots:
    def __init__(self, count: int, what: str) -> None:
        self._free = threading.Semaphore(count)
        self._refusal = f"the server is at its limit of {count} {what}"

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._free.acquire(blocking=False):
            raise OverloadedError(self._refusal)
        try:
            yield
        finally:
            self._free.release()
