"""Word of this process's own changes, so that it need not poll for them. Other processes' bring none."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager


class News:
    def __init__(self) -> None:
        self.job_promised = threading.Event()
        # With no lock, since the garbage collector may close an abandoned watch at any point of any thread.
        self._awaited: dict[Future[None], str] = {}

    @contextmanager
    def next_change(self, inspection_id: str) -> Iterator[Future[None]]:
        """Enter it before reading the inspection, so that no change falls between the two."""
        change: Future[None] = Future()
        self._awaited[change] = inspection_id
        try:
            yield change
        finally:
            self._awaited.pop(change, None)

    def tell(self, inspection_id: str) -> None:
        for change, awaited in self._awaited.copy().items():
            if awaited == inspection_id and self._awaited.pop(change, ""):
                change.set_result(None)
