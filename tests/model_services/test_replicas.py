"""Several replicas behind one name, and a replica whose Triton is down."""

import threading
from contextlib import ExitStack

import numpy as np
import pytest

from free_ports import free_port
from gateway_server import eventually
from model_services.processes import SECRET, health, retried
from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.errors import UnavailableError
from pipesight_services.model_services.hosting import serving_stage
from pipesight_services.model_services.readiness import NOT_READY
from pipesight_services.runtime.listener import Listener

PICTURES = [np.zeros((64, 64, 3), np.uint8)]


def test_calls_spread_over_all_that_a_name_resolves_to(bundle, backend, watched):
    port, other = free_port(), type(watched)(backend)
    detector = RemoteDetector(bundle.detector, f"localhost:{port}", SECRET)
    with serving_stage("detector", bundle, watched, Listener(port), SECRET, 4), ExitStack() as second:
        second.enter_context(serving_stage("detector", bundle, other, Listener(port, "::1"), SECRET, 4))
        eventually(lambda: detector.detect(PICTURES, 0.5) and watched.runs and other.runs)
        for replica in (watched, other):
            replica.runs.clear()
        for _ in range(6):
            detector.detect(PICTURES, 0.5)
        assert (len(watched.runs), len(other.runs)) == (3, 3)
        second.close()
        for _ in range(4):
            retried(lambda: detector.detect(PICTURES, 0.5))
        assert (len(watched.runs), len(other.runs)) == (7, 3)


def test_a_new_caller_does_not_wait_out_the_back_off_of_an_earlier_one(bundle, backend):
    port = free_port()
    earlier = RemoteDetector(bundle.detector, f"127.0.0.1:{port}", SECRET)
    with pytest.raises(UnavailableError):
        earlier.detect(PICTURES, 0.5)
    with serving_stage("detector", bundle, backend, Listener(port), SECRET, 4) as address:
        assert len(RemoteDetector(bundle.detector, address, SECRET).detect(PICTURES, 0.5)) == 1


def test_health_follows_the_networks(bundle, backend):
    up, ready = threading.Event(), threading.Event()
    with serving_stage("detector", bundle, backend, Listener(0), SECRET, 4, up.is_set, ready) as address:
        detector = RemoteDetector(bundle.detector, address, SECRET)
        eventually(
            lambda: health(address) == health(address, "pipesight.v1.DetectorService") == "NOT_SERVING"
        )
        assert not ready.is_set()
        with pytest.raises(UnavailableError, match=NOT_READY):
            detector.detect(PICTURES, 0.5)
        up.set()
        eventually(lambda: health(address) == "SERVING")
        assert ready.is_set()
        assert len(detector.detect(PICTURES, 0.5)) == 1
