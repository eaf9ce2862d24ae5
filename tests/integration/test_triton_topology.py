"""The gateway, three service processes and a real Triton, against the embedded analysis."""

from contextlib import ExitStack

import pytest

from gateway_faults import with_fault
from gateway_server import Server, eventually, state
from model_services.processes import SECRET, ModelService, health
from model_services.samples import assert_same_findings, inspection, simulate_survey
from pipesight_models.export.triton import write_repositories
from pipesight_services.inference.backend import open_backend
from pipesight_services.inference.bundle import Bundle
from pipesight_services.inference.choices import Precision
from pipesight_services.inference.triton_names import triton_model_name
from pipesight_services.inspection.pipeline import Pipeline
from triton_server import Triton

STAGES = ("features", "localizer", "detector")


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return simulate_survey(tmp_path_factory.mktemp("survey"))


@pytest.fixture(scope="module")
def embedded(video):
    bundle = Bundle.open()
    return inspection(Pipeline.local(bundle, open_backend(bundle, precision=Precision.FLOAT32)), video)


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("processes")
    repository, _ = write_repositories(Bundle.open(), folder)
    with ExitStack() as running:
        triton = running.enter_context(Triton(repository, folder / "triton.log"))
        triton.wait_until_ready()
        services = {
            stage: running.enter_context(ModelService(stage, folder / stage, "--triton", triton.address))
            for stage in STAGES
        }
        for service in services.values():
            service.wait_until_ready()
        yield {"triton": triton, **services}


@pytest.fixture(scope="module")
def gateway(processes, tmp_path_factory):
    addresses = (f"--{stage}={processes[stage].address}" for stage in STAGES)
    with Server(tmp_path_factory.mktemp("gateway"), *addresses, "--service-secret", SECRET) as server:
        yield server


def test_serve_alone_gives_the_embedded_findings(video, embedded, tmp_path):
    with Server(tmp_path, "--precision", "float32") as server:
        assert_same_findings(server.client(server.token()).analyze(video, request_id="alone"), embedded)


def test_serve_on_triton_gives_the_embedded_findings(processes, video, embedded, tmp_path):
    triton, detector = processes["triton"], triton_model_name(Bundle.open(), "detector")
    before = triton.metric("nv_inference_count", detector)
    with Server(tmp_path, "--triton", triton.address) as server:
        assert_same_findings(server.client(server.token()).analyze(video, request_id="direct"), embedded)
    assert triton.metric("nv_inference_count", detector) > before


def test_separate_services_on_triton_give_the_embedded_findings(processes, gateway, video, embedded):
    def pictures_seen():
        names = (triton_model_name(Bundle.open(), network) for network in ("static", "localizer", "detector"))
        return [processes["triton"].metric("nv_inference_count", name) for name in names]

    before = pictures_seen()
    found = gateway.client(gateway.token()).analyze(video, request_id="separate")
    assert_same_findings(found, embedded)
    assert found.coverage == embedded.coverage
    assert all(now > earlier for now, earlier in zip(pictures_seen(), before, strict=True))


@pytest.mark.parametrize("victim", [*STAGES, "triton"])
def test_a_job_finishes_once_when_a_process_is_killed_under_it(
    processes, gateway, video, embedded, victim, tmp_path
):
    client, process = gateway.client(gateway.token(victim)), processes[victim]
    (gateway.folder / "stall").unlink(missing_ok=True)
    name = client.submit(with_fault(video, "stall", tmp_path / "stall.mp4"), request_id=victim).name
    stalled_at = eventually(lambda: client.get(name).progress.fraction)
    process.freeze()  # So that the job cannot finish before the kill, however fast the machine is.
    try:
        gateway.end_fault("stall")
        eventually(lambda: client.get(name).progress.fraction != stalled_at)
        process.kill()
        cause = "Triton" if victim == "triton" else process.address
        eventually(lambda: cause in client.get(name).progress.waiting_for)
        if victim == "triton":
            eventually(lambda: {health(processes[stage].address) for stage in STAGES} == {"NOT_SERVING"})
    finally:
        process.restart()

    assert_same_findings(client.wait(name), embedded)
    assert [(one.name, one.run, state(one)) for one in client.list()] == [(name, 1, "SUCCEEDED")]
    assert eventually(lambda: gateway.log.count(f"{name} succeeded")) == 1
