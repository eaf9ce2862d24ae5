"""A chore on a thread of its own, which outlasts its failures."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pipesight_services.errors import UnavailableError

_OUTAGE_PAUSE_SECONDS, _ERROR_PAUSE_SECONDS = 1.0, 5.0
_log = logging.getLogger(__name__)


@contextmanager
def repeating(
    task: Callable[[], object], seconds: float, *, at_once: bool = True, sooner: threading.Event | None = None
) -> Iterator[None]:
    """Setting `sooner` ends a pause."""
    stopped, woken = threading.Event(), sooner or threading.Event()

    def repeat() -> None:
        pause = 0.0 if at_once else seconds
        while True:
            woken.wait(pause)
            woken.clear()
            if stopped.is_set():
                return
            try:
                task()
                pause = seconds
            except UnavailableError:  # Whatever is down has been logged where that was noticed.
                pause = _OUTAGE_PAUSE_SECONDS
            except Exception:
                _log.exception("%s failed, and will be tried again", task.__name__)
                pause = _ERROR_PAUSE_SECONDS

    thread = threading.Thread(target=repeat, name=task.__name__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        woken.set()
        thread.join()
