"""The overlays of deploy/, as kubectl renders them."""

import subprocess
from functools import cache
from pathlib import Path

import yaml

from conda_programs import conda_bin

DEPLOY = Path(__file__).parents[1] / "deploy"
OVERLAYS = ("cpu", "gpu", "jetson-orin", "jetson-nano")
COMPONENT = "app.kubernetes.io/component"


def kubernetes_bin():
    return conda_bin("kubernetes", "kubernetes-server=1.34", "kubernetes-client=1.34", "etcd")


@cache
def rendered(overlay, deploy=DEPLOY):
    command = [kubernetes_bin() / "kubectl", "kustomize", deploy / "overlays" / overlay]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.stderr, done.stderr
    return list(yaml.safe_load_all(done.stdout))


def of_kind(objects, *kinds):
    return {one["metadata"]["name"]: one for one in objects if one["kind"] in kinds}


def templates(objects):
    """Each workload's pod, by the workload's name."""
    return {
        name: one["spec"]["template"] for name, one in of_kind(objects, "Deployment", "DaemonSet").items()
    }


def containers(pod):
    """In the order in which they start."""
    return pod["spec"]["initContainers"] + pod["spec"]["containers"]


def selects(selector, labels):
    expressions = selector.get("matchExpressions", [])
    assert all(one["operator"] == "In" for one in expressions)
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(one["key"]) in one["values"] for one in expressions
    )
