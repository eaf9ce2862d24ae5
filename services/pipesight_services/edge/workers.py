"""The agent's threads. If one dies the agent does too: restarted, it loses less than it would half alive."""

import threading
import time
from collections.abc import Callable

_POLL_SECONDS = 0.1


class Workers:
    def __init__(self) -> None:
        self._threads: list[threading.Thread] = []
        self._failure: Exception | None = None

    def start(self, work: Callable[..., object], *arguments: object) -> threading.Thread:
        def run() -> None:
            try:
                work(*arguments)
            except Exception as error:
                self._failure = self._failure or error

        # A daemon, since a capture device with no signal never returns from a read.
        self._threads.append(thread := threading.Thread(target=run, name=work.__name__, daemon=True))
        thread.start()
        return thread

    def wait_for(self, thread: threading.Thread, stopping: threading.Event, grace: float = 0.0) -> None:
        """Until it ends, or until `grace` seconds after `stopping` is set."""
        deadline = float("inf")
        while thread.is_alive() and not self._failure and time.monotonic() < deadline:
            thread.join(_POLL_SECONDS)
            if stopping.is_set():
                deadline = min(deadline, time.monotonic() + grace)
        if self._failure:
            raise self._failure

    def join(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
