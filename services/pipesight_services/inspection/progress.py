"""Tells the caller how far an analysis is, which is also the caller's chance to stop it."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError

Progress = Callable[[float, float], None]
"""Gets the seconds read and the stated duration, which may be 0 or too short. To cancel, it raises.

In a long undecodable stretch it is called from the decoder's thread, but never twice at once.
"""


class Reporter:
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._latest = (0.0, 0.0)
        self._lock = threading.Lock()
        self._closed = False

    def report(self, done: float, total: float) -> None:
        with self._lock:
            self._latest = (done, total)
            self._progress(done, total)

    def repeat(self) -> None:
        """For a decoder that has no picture to show. Once this is closed, it stops that decoder."""
        with self._lock:
            if self._closed:
                raise CancelledError
            self._progress(*self._latest)

    def close(self) -> None:
        self._closed = True
