"""The shipped alerts and scrape configurations, with the real promtool and Prometheus."""

import re
import socket
import subprocess

import yaml

from gateway_server import eventually
from prometheus_server import MONITORING, Prometheus, program


def promtool(*arguments):
    done = subprocess.run([program("promtool"), *arguments], cwd=MONITORING, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_each_alert_is_quiet_then_fires_and_has_a_runbook():
    promtool("test", "rules", "alerts.test.yml")
    groups = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"]
    links = {rule["alert"]: rule["annotations"]["runbook"] for group in groups for rule in group["rules"]}
    cases = yaml.safe_load((MONITORING / "alerts.test.yml").read_text())["tests"]
    checked = {(one["alertname"], "exp_alerts" in one) for case in cases for one in case["alert_rule_test"]}
    assert checked == {(alert, fires) for alert in links for fires in (False, True)}
    sections = re.findall(
        r"^## (\w+)$", (MONITORING.parents[1] / "docs/runbooks.md").read_text(), re.MULTILINE
    )
    assert links == {section: f"docs/runbooks.md#{section.lower()}" for section in sections}


def test_the_configuration_for_one_host_is_valid():
    promtool("check", "config", "prometheus-host.yml")


def test_pods_become_the_targets_that_the_alerts_expect(tmp_path):
    """Debian's Prometheus is built without discovery for Kubernetes, so the labels of that are given here."""

    def pod(application, component, port):
        labels = {
            "label_app_kubernetes_io_name": application,
            "label_app_kubernetes_io_component": component,
            "container_port_name": port,
            "name": f"{component}-abc",
            "node_name": "truck-1",
            "phase": "Running",
        }
        return f"127.0.0.1:{pod_port}", {f"__meta_kubernetes_pod_{k}": v for k, v in labels.items()}

    pods = [
        ("pipesight", "gateway", "metrics"),
        ("pipesight", "gateway", "grpc"),
        ("pipesight", "detector", "triton-metrics"),
        ("pipesight", "edge", "metrics"),
        ("another", "worker", "metrics"),
    ]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        pod_port = silent.getsockname()[1]
        with Prometheus(tmp_path, "prometheus-kubernetes.yml", [pod(*one) for one in pods]) as prometheus:
            prometheus.wait_until_ready()
            targets = eventually(lambda: prometheus.api("targets")["activeTargets"])
    assert sorted(
        tuple(one["labels"][name] for name in ("job", "component", "instance")) for one in targets
    ) == [
        ("pipesight", "edge", "truck-1"),
        ("pipesight", "gateway", "gateway-abc"),
        ("pipesight-triton", "detector", "detector-abc"),
    ]
