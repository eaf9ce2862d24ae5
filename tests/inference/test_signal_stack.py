import subprocess
import sys

PROGRAM = """
import gc, signal
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Precision
from pipesight_services.inference.openvino_backend import OpenVinoBackend, exact_network

signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
bundle = Bundle.open()
networks = [OpenVinoBackend(bundle, Precision.FLOAT32).load("refiner")]
networks += [exact_network(bundle.read("refiner.onnx")) for _ in range(2)]
while networks:
    del networks[0]
    gc.collect()
signal.raise_signal(signal.SIGUSR1)
"""


def test_a_signal_is_handled_after_networks_are_freed_oldest_first():
    ended = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stdout) == (0, "handled\n"), ended.stderr
