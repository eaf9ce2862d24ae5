"""A worker and a model service as processes, over TLS."""

import json
import signal
import sys

import pytest

import gateway_faults
from certificates import certificate
from free_ports import free_port
from gateway_server import DISTANCES, Server, eventually, short_survey, state
from model_services.processes import SECRET, ModelService, health
from pipesight.v1.error_reason_pb2 import ErrorReason
from pipesight_services.errors import UnavailableError
from pipesight_services.gateway.jobs.setbacks import MOST_LOSSES
from pipesight_services.inference.bundle import Bundle
from pipesight_services.model_services.connection import Connection
from pipesight_services.model_services.readiness import check_service
from prometheus_server import samples


class Localizer(ModelService):
    def __init__(self, folder):
        self.folder, self.metrics = folder, f"127.0.0.1:{free_port()}"
        self.authority, key = certificate(folder, "localizer")
        options = ("--tls-cert", self.authority, "--tls-key", key, "--backend", "onnxruntime")
        watched = ("--log-format", "json", "--metrics-port", self.metrics.partition(":")[2])
        super().__init__("localizer", folder / "localizer.log", *options, *watched)

    def command(self):
        return [sys.executable, gateway_faults.__file__, "serve", self.stage, *self.options]

    def environment(self):
        return super().environment() | {gateway_faults.CUES: str(self.folder)}

    def is_ready(self):
        return health(self.address, ca_file=self.authority) == "SERVING"


@pytest.fixture(scope="module")
def localizer(tmp_path_factory):
    with Localizer(tmp_path_factory.mktemp("localizer")) as service:
        service.wait_until_ready()
        yield service


@pytest.fixture(scope="module")
def server(localizer):
    remote = ("--localizer", localizer.address, "--service-secret", SECRET)
    options = ("--service-ca-file", localizer.authority, "--log-format", "json")
    with Server(localizer.folder / "server", *remote, *options) as running:
        yield running


def test_one_request_id_runs_from_the_upload_to_the_model_service(server, localizer, tmp_path_factory):
    name = (
        server.client(server.token())
        .analyze(short_survey(tmp_path_factory), request_id="ids", distance_table=DISTANCES)
        .name
    )
    eventually(lambda: f"{name} succeeded" in server.log)
    lines = map(json.loads, (server.log + localizer.log.read_text()).splitlines())
    ours = [line for line in lines if name.endswith(line.get("inspection_id", "none"))]
    [queued] = [line for line in ours if line["message"].endswith("is queued")]
    told = [line["message"] for line in ours if line["request_id"] == queued["request_id"]]
    assert {f"the localizer service is working on {name}", f"{name} succeeded"} < set(told)
    [calls] = samples(localizer.metrics, "pipesight_calls_total")
    assert (calls.labels, calls.value) == ({"method": "LocateIntervals", "code": "OK"}, 1)
    assert samples(localizer.metrics, "pipesight_bundle_info", id=Bundle.open().id)


def test_a_service_is_trusted_only_by_its_authority_and_under_its_name(localizer, tmp_path):
    def check(address, authority):
        check_service(Connection("localizer", address, SECRET, authority))

    check(localizer.address, localizer.authority)
    wrong = [
        (localizer.address, certificate(tmp_path, "stranger")[0]),
        (f"localhost:{localizer.port}", localizer.authority),
        (localizer.address, None),
    ]
    for address, authority in wrong:
        with pytest.raises(UnavailableError, match="the localizer service"):
            check(address, authority)


def test_a_video_that_keeps_killing_a_service_fails(server, localizer, tmp_path_factory):
    client, deaths = server.client(server.token()), []
    (localizer.folder / "poisoned").touch()
    name = client.submit(short_survey(tmp_path_factory), request_id="poison", distance_table=DISTANCES).name

    def supervise():
        ended = state(client.get(name)) == "FAILED"
        if not localizer.is_running():
            deaths.append(localizer.exit_status())
            localizer.start()
        return ended and len(deaths) >= MOST_LOSSES  # Its socket closes before it has quite gone.

    eventually(supervise)
    assert ErrorReason.Name(client.get(name).error_reason) == "ERROR_REASON_SERVICE_CRASHED"
    assert deaths == [-signal.SIGKILL] * MOST_LOSSES
    (localizer.folder / "poisoned").unlink()
    assert client.wait(client.reanalyze(name).name).findings
