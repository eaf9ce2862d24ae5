import threading

import pytest

from pipesight_services.errors import BundleError
from pipesight_services.inference.background import BackgroundBackend


class Gated:
    def __init__(self):
        self.gate = threading.Event()

    def load(self, name):
        assert self.gate.wait(60)
        if name == "damaged":
            raise BundleError(name)
        return self

    def run(self, inputs):
        return dict(inputs)


def test_loading_holds_nobody_up_and_its_failure_is_not_lost():
    gated = Gated()
    backend = BackgroundBackend(lambda: gated)
    sound, damaged = backend.load("sound"), backend.load("damaged")
    gated.gate.set()

    assert sound.run({"images": 1}) == {"images": 1}
    with pytest.raises(BundleError):
        damaged.run({})
    with pytest.raises(BundleError):
        backend.wait()
