"""A server process's end."""

import os
import signal
import threading

DRAIN_SECONDS = 20.0
"""How long work in hand may go on after SIGTERM: less than the 30 s that Kubernetes allows."""


def stop_signal() -> threading.Event:
    """An event that SIGTERM or Ctrl-C sets. A second signal ends the process at once."""
    stopping = threading.Event()

    def stop(number: int, frame: object) -> None:
        if stopping.is_set():
            os._exit(128 + number)
        stopping.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    return stopping


def leave_soon(status: int = 0) -> None:
    """After a drain, so that a thread that hangs in a decoder cannot keep the process alive."""
    timer = threading.Timer(3, os._exit, [status])
    timer.daemon = True
    timer.start()
