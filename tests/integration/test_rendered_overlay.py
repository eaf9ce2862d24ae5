"""The rendered cpu overlay as local processes, on real PostgreSQL, S3 and Triton, with its TLS."""

import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from PIL import Image

from gateway_server import eventually, short_survey, state
from kubernetes_cluster import Cluster
from local_pods import Namespace
from manifests import DEPLOY, rendered, templates
from pipesight import Client
from pipesight_services.inference.bundle import Bundle, starter_folder
from shared_servers import S3, Postgres


@pytest.fixture(scope="module")
def namespace(tmp_path_factory):
    """With the Secrets that the manual has an operator make."""
    folder = tmp_path_factory.mktemp("namespace")
    with (
        Postgres(tmp_path_factory.mktemp("postgres")) as postgres,
        S3(tmp_path_factory.mktemp("s3")) as s3,
        Namespace(folder, rendered("cpu") + rendered("jetson-orin")) as namespace,
    ):
        store = {"PIPESIGHT_DATABASE_URL": postgres.new_database(), "PIPESIGHT_STORAGE_URL": s3.new_bucket()}
        (folder / "store.env").write_text("".join(f"{k}={v}\n" for k, v in (store | s3.environment).items()))
        with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
            cluster.start(controllers=False)
            cluster.run(DEPLOY / "make-secrets.sh", folder / "keys")
            (folder / "first-ca.crt").write_bytes((folder / "keys/ca.crt").read_bytes())
            cluster.run(
                DEPLOY / "make-secrets.sh",
                folder / "keys",
                "sewers.example.org",
                namespace.addresses["gateway"],
            )
            cluster.kubectl(
                "create", "secret", "generic", "pipesight-store", f"--from-env-file={folder / 'store.env'}"
            )
            cluster.apply("cpu")
            namespace.objects += cluster.items("secrets") + cluster.items("configmaps")
        yield namespace


@pytest.fixture(scope="module")
def pods(namespace):
    pods = {name: namespace.pod(name, starter_folder()) for name in templates(rendered("cpu"))}
    with ThreadPoolExecutor(len(pods)) as pool:
        list(pool.map(lambda pod: pod.start(), pods.values()))
    yield pods
    with ThreadPoolExecutor(len(pods)) as pool:
        list(pool.map(lambda pod: pod.stop(), pods.values()))


@pytest.fixture(scope="module")
def client(namespace, pods):
    """It trusts the authority from before the certificates were renewed."""
    token = pods["gateway"].main.run("pipesight", "token", "create")
    gateway = f"{pods['gateway'].address}:{pods['gateway'].main.port_named('grpc')}"
    with Client(gateway, token, ca_file=namespace.folder / "first-ca.crt") as client:
        yield client


def test_the_gateway_reaches_the_detector(client, tmp_path):
    Image.effect_noise((320, 240), 40).save(tmp_path / "still.jpg")
    assert client.detect(tmp_path / "still.jpg").source.endswith("still.jpg")


def test_it_analyses_a_video(pods, client, tmp_path_factory):
    inspection = client.analyze(short_survey(tmp_path_factory))
    assert inspection.findings
    assert inspection.coverage.seen_fraction > 0.9
    assert inspection.bundle.id == Bundle.open().id
    for stage in ("features", "localizer", "detector"):
        assert re.search(
            r"^nv_inference_count\S+ [1-9]",
            pods[stage].containers["triton"].get("triton-metrics", "/metrics"),
            re.MULTILINE,
        )


def test_an_agent_delivers_its_survey(namespace, pods, client, tmp_path_factory):
    """The Orin's pod, but with no GPU: so no plans are built, and ONNX Runtime stands in."""
    token = pods["gateway"].main.run("pipesight", "token", "create", "--scope", "edge").strip()
    namespace.add_secret(
        "pipesight-edge", PIPESIGHT_TOKEN=token, PIPESIGHT_SOURCE=str(short_survey(tmp_path_factory))
    )
    before = {one.name for one in client.list()}
    agent = namespace.pod("edge-jetson-orin", starter_folder())
    del agent.containers["plans"]
    agent.main.overrides = {"PIPESIGHT_BACKEND": "onnxruntime", "PIPESIGHT_PAGE_PORT": "0"}
    assert agent.start().main.exit_status() == 0, agent.main.log.read_text()
    (name,) = {one.name for one in client.list()} - before
    assert state(client.wait(name)) == "SUCCEEDED"
    agent.stop()


def test_a_job_survives_a_rollout(namespace, pods, client, tmp_path, tmp_path_factory):
    bundle = shutil.copytree(starter_folder(), tmp_path / "next")
    manifest = json.loads((bundle / "manifest.json").read_text())
    manifest["detector"]["confidence"] += 0.01
    (bundle / "manifest.json").write_text(json.dumps(manifest))

    def replace(name):
        pods[name].stop()
        pods[name] = namespace.pod(name, bundle).start()

    replace("detector")
    name = client.submit(short_survey(tmp_path_factory)).name

    def met_the_new_detector():
        inspection = client.get(name)
        assert state(inspection) in ("QUEUED", "RUNNING"), inspection.error
        return "detector" in inspection.progress.waiting_for

    eventually(met_the_new_detector)
    replace("worker")
    assert client.wait(name).bundle.id == Bundle.open(bundle).id != Bundle.open().id


@pytest.mark.parametrize(("overlay", "workload"), [("gpu", "detector"), ("jetson-nano", "edge-jetson-nano")])
def test_the_steps_before_a_gpu_write_what_the_next_ones_name(namespace, overlay, workload, tmp_path):
    added = [one for one in namespace.objects if one["kind"] in ("Secret", "ConfigMap")]
    steps = Namespace(tmp_path, rendered(overlay) + added).pod(workload, starter_folder()).containers
    for name in ("bundle", "repository"):
        steps[name].run(*steps[name].command())
    assert os.access(steps["plans"].words()[0], os.X_OK)
    repository = Path(steps["triton"].words()[1].removeprefix("--model-repository="))
    (config,) = repository.glob("*/config.pbtxt")
    assert config.parent.name.startswith("detector")
    assert "tensorrt_plan" in config.read_text()
