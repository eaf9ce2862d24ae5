"""Servers as real processes, which a test can freeze, kill and start again on the same port."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from free_ports import free_port
from gateway_server import PATIENCE, eventually
from pipesight.channel import open_channel
from pipesight_services.errors import OverloadedError, UnavailableError

SECRET = "only-for-tests"


def retried(call):
    """What a caller does about an outage or a full queue."""

    def attempt():
        with suppress(UnavailableError, OverloadedError):
            return (call(),)

    return eventually(attempt)[0]


def health(address, service="", ca_file=None):
    with open_channel(address, ca_file) as channel, suppress(grpc.RpcError):
        request = health_pb2.HealthCheckRequest(service=service)
        status = health_pb2_grpc.HealthStub(channel).Check(request, timeout=PATIENCE).status
        return health_pb2.HealthCheckResponse.ServingStatus.Name(status)


class Process:
    """Subclasses say how to start it, and how to tell that it is ready."""

    def __init__(self, log):
        self.log, self.port = log, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self._child = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("a") as log:
            self._child = subprocess.Popen(
                self.command(), env=self.environment(), stdout=log, stderr=log, start_new_session=True
            )
        return self

    def is_running(self):
        return self._child is not None and self._child.poll() is None

    def wait_until_ready(self):
        def ready():
            assert self.is_running(), self.log.read_text()
            return self.is_ready()

        eventually(ready)

    def restart(self):
        self.kill()
        self.start().wait_until_ready()

    def freeze(self):
        os.killpg(self._child.pid, signal.SIGSTOP)

    def terminate(self):
        self._child.terminate()

    def exit_status(self):
        return self._child.wait(PATIENCE)

    def kill(self):
        if self._child:
            with suppress(ProcessLookupError):
                os.killpg(self._child.pid, signal.SIGKILL)
            self._child.wait()
            self._child = None


class ModelService(Process):
    """`pipesight serve STAGE`."""

    def __init__(self, stage, log, *options):
        super().__init__(log)
        self.stage, self.options = stage, options

    def command(self):
        return [sys.executable, "-m", "pipesight_cli", "serve", self.stage, *self.options]

    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PIPESIGHT_")}
        return inherited | {"PIPESIGHT_PORT": str(self.port), "PIPESIGHT_SERVICE_SECRET": SECRET}

    def is_ready(self):
        return health(self.address) == "SERVING"
