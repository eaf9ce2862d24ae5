"""The images are never built. Their files are linted, and their own install and entry commands run here."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from clips import frames_of, write_clip
from conda_programs import conda_bin
from free_ports import free_port
from gateway_server import short_survey
from manifests import DEPLOY, OVERLAYS, containers, rendered, templates
from model_services.processes import Process
from pipesight import Client
from pipesight_services.inference.bundle import Bundle, starter_folder

ROOT = DEPLOY.parent
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("PIPESIGHT_", "PYTHON"))}


def run(*command, check=True, **settings):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **settings)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done


def instructions(image, kind):
    text = (DEPLOY / f"images/{image}.Dockerfile").read_text().replace("\\\n", "")
    return re.findall(rf"^{kind} (.*)", text, re.MULTILINE)


class Image:
    """A Dockerfile's Python environment, with `root` in place of /."""

    def __init__(self, name, root, python):
        self.name, self.root = name, root
        self._copy_context()
        (install,) = (line for line in instructions(name, "RUN") if "/source[" in line)
        script = self._local(re.sub(r"^--mount=\S+", "", install)).replace(
            "python3 ", f"{shlex.quote(str(python))} "
        )
        run("sh", "-c", script, env=ENVIRONMENT | {"PIP_COMPILE": "false", "PIP_QUIET": "1"})
        (root / "data").mkdir(exist_ok=True)
        pairs = (word.split("=", 1) for line in instructions(name, "ENV") for word in shlex.split(line))
        self.environment = {key: self._local(value).replace("$PATH", "/usr/bin:/bin") for key, value in pairs}
        self.environment |= {"HOME": str(root), "OMP_NUM_THREADS": "1"}
        self.entry, self.arguments = (json.loads(*instructions(name, kind)) for kind in ("ENTRYPOINT", "CMD"))

    def _local(self, text):
        return re.sub(r"(?<![\w/])(?=/(source|opt|data)\b)", str(self.root), text)

    def _copy_context(self):
        (source := self.root / "source").mkdir(exist_ok=True)
        for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
            if (ROOT / name).is_dir():
                shutil.copytree(
                    ROOT / name,
                    source / name,
                    ignore=shutil.ignore_patterns("__pycache__"),
                    dirs_exist_ok=True,
                )
            else:
                shutil.copy(ROOT / name, source)

    def run(self, *arguments, check=True, **variables):
        command = (*self.entry, *(arguments or self.arguments))
        return run(*command, check=check, env=self.environment | variables, cwd=self.root / "data")


class Running(Process):
    """A service of the Compose file, on free ports of loopback."""

    def __init__(self, image, service, log):
        super().__init__(log)
        self.image, self.service, self.metrics_port = image, service, str(free_port())

    def command(self):
        return [*self.image.entry, *self.service["command"]]

    def environment(self):
        stated = {
            name: value.replace("0.0.0.0", "127.0.0.1").replace("9464", self.metrics_port)
            for name, value in self.service["environment"].items()
        }
        return (
            self.image.environment | stated | {"PIPESIGHT_PORT": str(self.port), "PIPESIGHT_HTTP_PORT": "0"}
        )

    def is_ready(self):
        _, *check = (word.replace("9464", self.metrics_port) for word in self.service["healthcheck"]["test"])
        return not run(*check, check=False, env=self.environment()).returncode


def compose(*files):
    options = [f"--file={DEPLOY / file}" for file in files]
    done = run(conda_bin("docker-compose") / "docker-compose", *options, "config", "--format=json")
    assert not done.stderr
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return Image("server", tmp_path_factory.mktemp("server"), sys.executable)


def test_dockerfiles_pass_the_linter(tmp_path):
    # Its slow checks would ask registries about the base images.
    lint = (Path(sys.executable).with_name("tally"), "lint", "--no-config", "--slow-checks=off")
    run(*lint, "--fail-level=warning", *(DEPLOY / "images").iterdir())
    (tmp_path / "Dockerfile").write_text("FROM debian\nCOPY --from=nowhere a\n")
    assert run(*lint, "--fail-level=warning", tmp_path / "Dockerfile", check=False).returncode


def test_every_image_of_ours_has_a_dockerfile():
    pods = [pod for overlay in OVERLAYS for pod in templates(rendered(overlay)).values()]
    used = {one["image"] for pod in pods for one in containers(pod)}
    used |= {one["image"] for one in compose("compose.yaml", "compose.gpu.yaml").values()}
    ours = {image.split(":")[0].removesuffix("-arm64") for image in used if "/" not in image}
    assert ours == {f"pipesight-{file.stem}" for file in (DEPLOY / "images").iterdir()}


def test_the_bundle_image_holds_what_serving_needs(tmp_path):
    _, *patterns, _ = instructions("bundle", "COPY")[0].split()
    for pattern in patterns:
        for file in starter_folder().glob(pattern):
            shutil.copy(file, tmp_path)
    assert Bundle.open(tmp_path).id == Bundle.open().id
    run(sys.executable, "-m", "pipesight_cli", "bundle", "triton", tmp_path / "models", "--bundle", tmp_path)


def test_the_compose_file_analyses_a_video(server, tmp_path, tmp_path_factory):
    services = compose("compose.yaml")
    assert {port["host_ip"] for one in services.values() for port in one["ports"]} == {"127.0.0.1"}
    scraped = (DEPLOY / "monitoring/prometheus-host.yml").read_text()
    for name, service in services.items():
        [metrics] = (port["published"] for port in service["ports"] if port["target"] == 9464)
        assert f'["127.0.0.1:{metrics}"], labels: {{component: {name}}}' in scraped
        assert service["environment"]["PIPESIGHT_HOST"] == "0.0.0.0"
    with (
        Running(server, services["gateway"], tmp_path / "gateway.log") as gateway,
        Running(server, services["worker"], tmp_path / "worker.log") as worker,
    ):
        gateway.wait_until_ready()
        worker.wait_until_ready()
        with Client(gateway.address, server.run("token", "create").stdout) as client:
            assert client.analyze(short_survey(tmp_path_factory)).findings
    server.run("bundle", "triton", tmp_path / "models", "--nano")


def test_the_gpu_image_lacks_only_tensorrt_here(server):
    """It is installed over the server's packages, to save fetching them twice, and without NVIDIA's own."""
    refusal = Image("gpu", server.root, sys.executable).run(
        check=False, PIPESIGHT_PORT="0", PIPESIGHT_HTTP_PORT="0"
    )
    assert refusal.returncode == 1
    assert "tensorrt" in refusal.stderr.lower()


def test_the_orin_image_runs_its_agent_on_python_3_10(tmp_path, tmp_path_factory):
    orin = Image("jetson-orin", tmp_path, conda_bin("python-3.10", "python=3.10") / "python")
    clip = write_clip(tmp_path / "clip.mp4", frames_of(short_survey(tmp_path_factory))[:6], 3)
    source = {"PIPESIGHT_SOURCE": str(clip), "PIPESIGHT_PAGE_PORT": "0"}
    assert "tensorrt" in orin.run(check=False, **source).stderr.lower()
    orin.run(**source, PIPESIGHT_BACKEND="onnxruntime")
    assert any(file.stat().st_size > 1000 for file in (tmp_path / "data").rglob("*") if file.is_file())
