"""`pipesight serve features`, `localizer` and `detector`, as processes."""

import subprocess
import sys

import pytest

from certificates import certificate
from gateway_server import eventually, pipesight
from model_services.processes import SECRET, ModelService, health, retried
from model_services.samples import pictures, with_other_detector
from pipesight_services.detector.remote import RemoteDetector
from pipesight_services.errors import BundleError, UnavailableError
from pipesight_services.features.remote import RemoteFeatureExtractor

QUICK_START = ("--backend", "onnxruntime")


def test_a_client_outlives_a_killed_service_and_notices_other_weights(bundle, tmp_path):
    with ModelService("detector", tmp_path / "log", *QUICK_START) as service:
        detector = RemoteDetector(bundle.detector, service.address, SECRET)

        def confidences():
            return detector.detect(pictures(1), 0.0)[0].confidences.tolist()

        service.wait_until_ready()
        before = confidences()
        assert before
        service.kill()
        with pytest.raises(UnavailableError, match=f"the detector service at {service.address}"):
            confidences()

        service.restart()
        assert retried(confidences) == before

        service.options += ("--bundle", with_other_detector(bundle, tmp_path / "other").folder)
        service.restart()
        with pytest.raises(BundleError, match="same --bundle"):
            retried(confidences)


def test_sigterm_lets_a_stream_finish(bundle, tmp_path):
    images = [picture for picture in pictures(30) for _ in range(8)]
    with ModelService("features", tmp_path / "log", *QUICK_START) as service:
        service.wait_until_ready()
        chunks = RemoteFeatureExtractor(bundle.features, service.address, SECRET).extract(images)
        first = next(chunks)
        service.terminate()
        eventually(lambda: health(service.address) != "SERVING")
        assert len(first) + sum(map(len, chunks)) == len(images)
        assert service.exit_status() == 0
    assert f"the features service is listening on {service.address}" in service.log.read_text()


def test_a_kill_in_the_middle_of_a_stream_is_an_outage(bundle, tmp_path):
    images = [picture for picture in pictures(40) for _ in range(8)]
    with ModelService("features", tmp_path / "log", *QUICK_START) as service:
        service.wait_until_ready()
        chunks = RemoteFeatureExtractor(bundle.features, service.address, SECRET).extract(images)
        next(chunks)
        service.kill()
        with pytest.raises(UnavailableError, match="the features service"):
            list(chunks)


def test_a_service_with_a_certificate_speaks_only_tls(tmp_path):
    authority, key = certificate(tmp_path)
    tls = ("--tls-cert", authority, "--tls-key", key)
    with ModelService("localizer", tmp_path / "log", *QUICK_START, *tls) as service:
        eventually(lambda: health(service.address, ca_file=authority) == "SERVING")
        assert health(service.address) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["localizer"], "set PIPESIGHT_SERVICE_SECRET"),
        (["detector", "--host", "0.0.0.0"], "give --tls-cert and --tls-key"),
        (["features", "--service-secret", SECRET, "--triton", "nonsense"], "HOST:PORT"),
    ],
)
def test_a_service_refuses_to_start_with_one_line(arguments, cause):
    result = pipesight("serve", *arguments, environment={"PIPESIGHT_SERVICE_SECRET": ""})
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert cause in line


def test_help_and_embedded_analysis_load_no_service():
    script = "import sys, pipesight_cli.app, pipesight_services.inspection.analyzer; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    unwanted = ("grpc", "tritonclient", "pipesight_services.model_services")
    assert [name for name in loaded.stdout.split() if name.startswith(unwanted)] == []
