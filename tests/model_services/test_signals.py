"""How every server and the edge agent stop."""

import signal
import subprocess
import sys

import pytest

from gateway_server import PATIENCE

# The kernel does this by chance, when a thread starts just as the signal comes.
SIGNALLED_ON_ANOTHER_THREAD = """
import signal, sys, threading, time
from pipesight_services.runtime.process import stop_signal

def take_signals():
    for line in sys.stdin:
        time.sleep(0.1)  # For the main thread to fall asleep.
        signal.pthread_kill(threading.get_ident(), int(line))

stopping = stop_signal()
threading.Thread(target=take_signals, daemon=True).start()
stopping.wait()
print("draining", flush=True)
threading.Event().wait()
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_any_thread_starts_the_drain_and_a_second_ends_it(number):
    # The alarm ends a process that has slept through its signal.
    script = f"import signal; signal.alarm({PATIENCE})\n{SIGNALLED_ON_ANOTHER_THREAD}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        print(int(number), file=process.stdin, flush=True)
        assert process.stdout.readline() == "draining\n"
        print(int(number), file=process.stdin, flush=True)
        assert process.wait() == 128 + number


LEAVING_WITH_A_BUSY_THREAD = """
import threading, numpy as np
from pipesight_services.detector.detector import LocalDetector
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.runtime.process import leave_soon

def detect():
    while detector.detect([np.zeros((64, 64, 3), np.uint8)], 0.5):
        busy.set()

bundle, busy = Bundle.open(), threading.Event()
detector = LocalDetector(bundle.detector, open_backend(bundle))
threading.Thread(target=detect, daemon=True).start()
busy.wait()
leave_soon()
"""


def test_a_thread_that_is_still_in_a_network_does_not_abort_the_exit():
    subprocess.run([sys.executable, "-c", LEAVING_WITH_A_BUSY_THREAD], check=True, timeout=PATIENCE)
