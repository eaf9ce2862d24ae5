"""`pipesight serve` as a real process on 127.0.0.1, and ways to call it."""

import hashlib
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing
from datetime import timedelta

import grpc

import gateway_faults
from free_ports import free_port
from pipesight import ApiError, Client
from pipesight.channel import bearer, open_channel
from pipesight.v1.inspection_pb2 import DistanceReading, Inspection, InspectionState, Upload
from pipesight.v1.inspection_service_pb2 import CreateInspectionRequest
from pipesight.v1.inspection_service_pb2_grpc import InspectionServiceStub
from pipesight.v1.place_pb2 import DISTANCE_UNIT_METERS, Distance
from pipesight_models.simulation import SurveySettings, write_survey
from pipesight_services.gateway.scopes import Scope
from pipesight_services.gateway.store.store import open_database
from pipesight_services.gateway.store.tokens import Tokens

SERVICE = "/pipesight.v1.InspectionService"
STREAM_TYPE = "application/connect+json"
PATIENCE = 240  # Only so that a broken test ends.
DISTANCES = [
    DistanceReading(time=timedelta(seconds=at), distance=Distance(value=500 + at, unit=DISTANCE_UNIT_METERS))
    for at in (0, 20)
]
"""For the short survey. With a table, no process has to load the counter's reader."""


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


def state(inspection):
    return InspectionState.Name(inspection.state).removeprefix("INSPECTION_STATE_")


def short_survey(tmp_path_factory):
    """Rendered once for all the test modules."""
    video = tmp_path_factory.getbasetemp() / "short-survey.mp4"
    if not video.exists():
        write_survey(
            video, 900_002, SurveySettings(duration=10, width=320, height=240, fps=3, labels=("rupture",))
        )
    return video


def pipesight(*arguments, token=None, environment=(), **settings):
    environment = os.environ | dict(environment) | ({"PIPESIGHT_TOKEN": token} if token else {})
    command = [sys.executable, "-m", "pipesight_cli", *map(str, arguments)]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=PATIENCE, **settings
    )


def creation(content, request_id="", **fields):
    upload = Upload(size_bytes=len(content), sha256=hashlib.sha256(content).hexdigest())
    return CreateInspectionRequest(inspection=Inspection(upload=upload, **fields), request_id=request_id)


def envelope(fields):
    body = json.dumps(fields).encode()
    return b"\0" + len(body).to_bytes(4, "big") + body


class Server:
    """It keeps its ports and its data when it is started again."""

    def __init__(self, folder, *options, role=None, environment=()):
        folder.mkdir(parents=True, exist_ok=True)
        self.environment = dict(environment)
        self.data = folder / "data"
        self.folder = folder
        self._log = folder / f"{role or 'serve'}.log"
        self.options = ["serve", *([role] if role else []), "--data-dir", self.data, *options]
        self._ports = (free_port(), free_port())
        self._open = []
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        for connection in self._open:
            connection.close()
        self.kill()

    def launch(self):
        self._earlier_log = len(self.log)
        ports = ("--port", self._ports[0], "--http-port", self._ports[1])
        command = map(str, (sys.executable, gateway_faults.__file__, *self.options, *ports))
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                list(command),
                stderr=log,
                env=os.environ | self.environment | {gateway_faults.CUES: str(self.folder)},
            )

    def start(self):
        self.launch()
        return self.wait_until_ready()

    def wait_until_ready(self):
        earlier = self._earlier_log
        try:
            eventually(lambda: ", with bundle" in self.log[earlier:] or self.process.poll() is not None)
            assert ", with bundle" in self.log[earlier:], self.log
        except BaseException:
            self.kill()
            raise
        if ready := re.search(r"gRPC on (\S+) and HTTP on (\S+:\d+)", self.log[earlier:]):
            self.address, self.url = ready.groups()
        if metrics := re.search(r"metrics on port (\d+)", self.log[earlier:]):
            self.metrics_address = f"127.0.0.1:{metrics[1]}"
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)

    @property
    def log(self):
        return self._log.read_text() if self._log.exists() else ""

    def end_fault(self, fault):
        (self.folder / fault).touch()

    def files_of(self, name):
        return self.data / name

    def _database(self):
        return closing(open_database(self.data, self.environment.get("PIPESIGHT_DATABASE_URL")))

    def token(self, project="default", scope=Scope.ALL):
        with self._database() as database:
            return Tokens(database).create(project, [scope])

    def revoke(self, token):
        with self._database() as database:
            Tokens(database).revoke(token)

    def client(self, token):
        self._open.append(client := Client(self.address, token, patience=PATIENCE))
        return client

    def channel(self):
        self._open.append(channel := open_channel(self.address))
        return channel

    def call(self, token, method, request):
        """One gRPC call, with no retry. A stream comes as a list."""
        with open_channel(self.address) as channel:
            try:
                answer = getattr(InspectionServiceStub(channel), method)(
                    request, metadata=bearer(token), timeout=PATIENCE, wait_for_ready=True
                )
                return list(answer) if isinstance(answer, grpc.Call) else answer
            except grpc.RpcError as error:
                raise ApiError.from_rpc(error) from None

    def connection(self):
        return http.client.HTTPConnection("127.0.0.1", self._ports[1], timeout=PATIENCE)

    def http(self, token, verb, path, body=None, content_type="application/json"):
        """The response, with its `content`."""
        with closing(self.connection()) as connection:
            connection.request(verb, path, body, {"content-type": content_type, **dict(bearer(token))})
            response = connection.getresponse()
            response.content = response.read()
            return response

    def post(self, token, method, fields):
        return self.http(token, "POST", f"{SERVICE}/{method}", json.dumps(fields))

    def post_for_stream(self, token, method, fields):
        """The stream's messages. The last is its end, with any error."""
        rest = self.http(token, "POST", f"{SERVICE}/{method}", envelope(fields), STREAM_TYPE).content
        messages = []
        while rest:
            end = 5 + int.from_bytes(rest[1:5], "big")
            messages.append(json.loads(rest[5:end]))
            rest = rest[end:]
        return messages
