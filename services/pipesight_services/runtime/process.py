"""A server process's end."""

import atexit
import os
import signal
import threading

DRAIN_SECONDS = 20.0
"""How long work in hand may go on after SIGTERM: less than the 30 s that Kubernetes allows."""
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def stop_signal() -> threading.Event:
    """An event that SIGTERM or Ctrl-C sets. A second signal ends the process at once.

    Any thread may be handed a signal, but Python runs handlers only on the main one, which would sleep on.
    So the handlers do nothing, and a thread reads the numbers that Python writes as each signal arrives.
    """
    stopping, (arrivals, wakeup) = threading.Event(), os.pipe()

    def next_signal() -> int:
        while (number := os.read(arrivals, 1)[0]) not in _STOP_SIGNALS:
            pass
        return number

    def listen() -> None:
        next_signal()
        stopping.set()
        os._exit(128 + next_signal())

    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup)
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    threading.Thread(target=listen, name="signals", daemon=True).start()
    return stopping


def leave_soon(status: int = 0) -> None:
    """After a drain, so that a thread that hangs in a decoder cannot keep the process alive.

    The interpreter is not torn down: a thread that came back from a network's C++ just then would abort it.
    """
    atexit.register(os._exit, status)
    timer = threading.Timer(3, os._exit, [status])
    timer.daemon = True
    timer.start()
