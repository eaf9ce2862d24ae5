"""The examples in docs/api.md, and TLS, with the real curl, grpcurl and openssl."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import PIL.Image
import pytest

from certificates import certificate
from clips import frames_of
from conda_programs import conda_bin
from gateway_server import PATIENCE, Server, short_survey
from pipesight import ApiError, Client
from pipesight.v1.error_reason_pb2 import ErrorReason
from pipesight.v1.inspection_service_pb2 import DESCRIPTOR

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "api.md").read_text()


@pytest.fixture(scope="module")
def tools():
    """The folder that holds grpcurl."""
    return conda_bin("grpcurl")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def run_example(server, tools, tmp_path, tmp_path_factory):
    video = shutil.copy(short_survey(tmp_path_factory), tmp_path / "survey.mp4")
    PIL.Image.fromarray(frames_of(video)[0]).save(tmp_path / "still.jpg")
    path = os.pathsep.join([str(Path(sys.executable).parent), str(tools), os.environ["PATH"]])
    environment = {"PIPESIGHT_TOKEN": server.token(), "PATH": path, "XDG_STATE_HOME": str(tmp_path)}

    def run(heading):
        language, code = re.search(rf"## {heading}\n.*?```(\w+)\n(.*?)```", PAGE, re.DOTALL).groups()
        code = code.replace("127.0.0.1:50051", server.address).replace("http://127.0.0.1:8080", server.url)
        shell = [sys.executable] if language == "python" else ["bash", "-eu", "-o", "pipefail"]
        result = subprocess.run(
            [*shell, "-c", code],
            cwd=tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


def test_the_page_has_no_example_method_or_reason_that_is_left_out():
    assert re.findall(r"```(\w+)", PAGE) == ["bash", "python", "bash", "bash"]
    methods = DESCRIPTOR.services_by_name["InspectionService"].methods_by_name
    reasons = [name.removeprefix("ERROR_REASON_") for name in ErrorReason.keys()[1:]]
    assert [name for name in (*methods, *reasons) if f"`{name}`" not in PAGE] == []


def test_the_command_line_example(run_example, tmp_path):
    assert re.search(
        r"inspections/\w+ +succeeded +\d+ +100% +0 of \d+ +survey.mp4", run_example("Command line")
    )
    assert len(list(tmp_path.glob("results/survey-*/report.html"))) == 1


def test_the_python_example(run_example, tmp_path):
    printed = run_example("Python")
    assert ": 100% seen" in printed
    assert "['WO-2291']" in printed
    assert json.loads((tmp_path / "results/P-104/inspection.json").read_text())["pipe"]["diameter_mm"] == 300


def test_the_curl_example(run_example, tmp_path):
    printed = run_example("curl")
    assert '"received_bytes": "100000"' in printed
    assert '"state": "INSPECTION_STATE_SUCCEEDED"' in printed
    assert "<h1>P-105</h1>" in (tmp_path / "report.html").read_text()


def test_the_grpcurl_example(run_example, server, tmp_path):
    name = server.client(server.token()).analyze(tmp_path / "survey.mp4", request_id="grpcurl").name
    printed = run_example("grpcurl")
    assert "rpc WatchInspection" in printed
    assert f'"name": "{name}"' in printed
    assert '"status": "SERVING"' in printed


def test_both_ports_speak_tls(tmp_path):
    cert, key = certificate(tmp_path)
    with Server(tmp_path, "--tls-cert", cert, "--tls-key", key, role="gateway") as server:
        token = server.token()
        with Client(server.address, token, ca_file=cert) as client:
            assert list(client.list()) == []
        with (
            Client(server.address, token, patience=0) as plaintext,
            pytest.raises(ApiError, match="cannot reach"),
        ):
            list(plaintext.list())
        assert server.url.startswith("https://")
        health = subprocess.run(
            ["curl", "-sS", "--cacert", cert, f"{server.url}/healthz"], capture_output=True
        )
        assert json.loads(health.stdout) == {"status": "SERVING"}
