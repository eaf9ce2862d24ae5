"""The end of an analysis that goes on for too long."""

import contextvars
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pipesight_services.errors import UnavailableError

GRACE_SECONDS = 180.0
"""More than a model service may take to answer."""
_log = logging.getLogger(__name__)


class TimeLimit:
    def __init__(self, hours: float, stopping: threading.Event) -> None:
        self.is_stuck = False
        self._hours = hours
        self._stopping = stopping

    @contextmanager
    def watching(self, fail: Callable[[str], None]) -> Iterator[None]:
        """Once the inspection has failed, its analysis stops at its next step."""
        ended = threading.Event()

        def watch() -> None:
            wait = self._hours * 3600
            while not ended.wait(wait):
                wait = 1
                with suppress(UnavailableError):
                    fail(f"the analysis passed the limit of {self._hours:g} hours")
                    break
            if not ended.wait(GRACE_SECONDS):
                _log.error("the analysis hangs, and only a new process can take its place")
                self.is_stuck = True
                self._stopping.set()

        threading.Thread(target=contextvars.copy_context().run, args=(watch,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()
