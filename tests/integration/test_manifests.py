"""What the rendered overlays promise, and an API server does not check."""

import re

import pytest
import typer
from kubernetes.utils import parse_quantity

from manifests import COMPONENT, DEPLOY, OVERLAYS, containers, of_kind, rendered, selects, templates
from pipesight_cli.app import app
from pipesight_services.cluster.names import EDGE, Profile
from pipesight_services.runtime.process import DRAIN_SECONDS

STAGES = {"features": 50061, "localizer": 50062, "detector": 50063}
SERVERS = {"gateway", "worker", *STAGES}
every_overlay = pytest.mark.parametrize("overlay", OVERLAYS)


def variables(overlay, container):
    maps = of_kind(rendered(overlay), "ConfigMap")
    found = {}
    for source in container.get("envFrom", []):
        found |= maps[source["configMapRef"]["name"]]["data"] if "configMapRef" in source else {}
    return found | {one["name"]: one.get("value", "detector") for one in container.get("env", [])}


def parsed(words):
    """The command that these words run, once it has accepted the rest of them."""
    command, words = typer.main.get_command(app), list(words[1:])
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    return command, words


@every_overlay
def test_pods_are_locked_down_bounded_and_probed(overlay):
    assert not of_kind(rendered(overlay), "Secret", "Job")
    for pod in templates(rendered(overlay)).values():
        spec = pod["spec"]
        assert spec["enableServiceLinks"] is spec["automountServiceAccountToken"] is False
        for container in containers(pod):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert {"cpu", "memory"} <= container["resources"]["requests"].keys()
            assert "memory" in container["resources"]["limits"]
            assert re.search(r":(?!latest)[\w.-]+$", container["image"]), "release/ does not set its tag"
            writable = [
                mount["mountPath"] for mount in container["volumeMounts"] if not mount.get("readOnly")
            ]
            assert "/tmp" in writable or container["name"] == "bundle"
            if container in spec["containers"] or "restartPolicy" in container:
                assert {"startupProbe", "livenessProbe"} <= container.keys()


def test_no_key_or_password_is_committed():
    for file in filter(lambda path: path.is_file(), DEPLOY.rglob("*")):
        assert not re.search(r"PRIVATE KEY|kind: Secret|secretGenerator|://\w+:\w+@", file.read_text()), file


@every_overlay
def test_pipesight_knows_every_flag_and_variable(overlay):
    for pod in templates(rendered(overlay)).values():
        for container in filter(lambda one: one["command"][0] == "pipesight", containers(pod)):
            given = variables(overlay, container)
            command, words = parsed([word.replace("$(STAGE)", "detector") for word in container["command"]])
            assert not hasattr(command, "commands")
            if container in pod["spec"]["containers"]:
                known = {parameter.envvar for parameter in command.params}
                assert {name for name in given if name.startswith("PIPESIGHT_")} <= known
            else:
                command.make_context(command.name, words)


@every_overlay
def test_the_grace_period_covers_the_drain(overlay):
    for pod in templates(rendered(overlay)).values():
        (main,) = pod["spec"]["containers"]
        pause = main.get("lifecycle", {}).get("preStop", {}).get("sleep", {}).get("seconds", 0)
        drain = float(variables(overlay, main).get("PIPESIGHT_DRAIN_SECONDS", DRAIN_SECONDS))
        tritons = sum(map(int, re.findall(r"--exit-timeout-secs=(\d+)", str(pod))))
        assert pod["spec"]["terminationGracePeriodSeconds"] >= pause + drain + tritons + 10


@pytest.mark.parametrize("overlay", ["cpu", "gpu"])
def test_each_server_part_scales_alone(overlay):
    objects = rendered(overlay)
    deployments = of_kind(objects, "Deployment")
    assert deployments.keys() == of_kind(objects, "PodDisruptionBudget").keys() == SERVERS
    scalers = [one["spec"] for one in of_kind(objects, "HorizontalPodAutoscaler").values()]
    assert {
        one["scaleTargetRef"]["name"] for one in scalers if one["maxReplicas"] > one["minReplicas"]
    } == SERVERS
    assert not any("replicas" in one["spec"] for one in deployments.values())
    services = of_kind(objects, "Service")
    assert {name for name, one in services.items() if one["spec"].get("clusterIP") == "None"} == set(STAGES)


@pytest.mark.parametrize(
    ("overlay", "workload", "steps"),
    [
        ("cpu", "gateway", "bundle migrate gateway"),
        ("cpu", "worker", "bundle migrate worker"),
        ("cpu", "detector", "bundle repository triton service"),
        ("gpu", "features", "bundle repository plans triton service"),
        ("gpu", "detector", "bundle repository plans triton service"),
        ("jetson-orin", "edge-jetson-orin", "bundle plans agent"),
        ("jetson-nano", "edge-jetson-nano", "bundle repository plans triton agent"),
    ],
)
def test_steps_run_in_order_and_plans_are_built_where_they_run(overlay, workload, steps):
    pod = templates(rendered(overlay))[workload]
    by_name = {one["name"]: one for one in containers(pod)}
    assert list(by_name) == steps.split()
    if plans := by_name.get("plans"):
        user = by_name.get("triton") or by_name["agent"]
        assert pod["spec"]["runtimeClassName"] == "nvidia"
        assert plans["image"] == user["image"]
        assert "tensorrt" in str(user)
        gpus = {one["resources"]["limits"].get("nvidia.com/gpu") for one in (plans, user)}
        assert gpus == {1 if overlay == "gpu" else None}


@pytest.mark.parametrize("profile", [one.value for one in Profile])
def test_a_board_keeps_its_spool_and_engines_and_has_the_memory(profile):
    (pod,) = templates(rendered(profile)).values()
    assert pod["spec"]["nodeSelector"] == {"kubernetes.io/arch": "arm64", EDGE: profile}
    (kept,) = (volume["name"] for volume in pod["spec"]["volumes"] if "persistentVolumeClaim" in volume)
    by_name = {one["name"]: one for one in containers(pod)}
    spool, cache = variables(profile, by_name["agent"])["PIPESIGHT_DATA_DIR"], by_name["plans"]["command"][-1]
    for name, path in (("agent", spool), ("plans", cache)):
        (mount,) = (one for one in by_name[name]["volumeMounts"] if one["name"] == kept)
        assert path.startswith(mount["mountPath"] + "/")
    assert variables(profile, by_name["agent"]).get("PIPESIGHT_ENGINE_CACHE", cache) == cache
    limits = {name: parse_quantity(one["resources"]["limits"]["memory"]) for name, one in by_name.items()}
    assert max(*limits.values(), limits["agent"] + limits.get("triton", 0)) <= parse_quantity("3Gi")


def test_a_capture_device_needs_no_privilege(tmp_path):
    (tmp_path / "overlays/van").mkdir(parents=True)
    (tmp_path / "deploy").symlink_to(DEPLOY)
    (tmp_path / "overlays/van/kustomization.yaml").write_text(
        "resources: [../../deploy/overlays/jetson-orin]\ncomponents: [../../deploy/components/capture-device]"
    )
    (plain,), (pod,) = (
        templates(one).values() for one in (rendered("jetson-orin"), rendered("van", tmp_path))
    )
    agent = pod["spec"]["containers"][0]
    assert agent["resources"]["limits"].pop("devic.es/video") == 1
    assert agent["env"].pop() == {"name": "PIPESIGHT_SOURCE", "value": "/dev/video0"}
    assert pod == plain


def allows(source, target, port, protocol="TCP"):
    """What Kubernetes' rules for network policies say. An end is one of our parts, or another namespace."""
    objects = rendered("cpu") + rendered("jetson-orin")
    ours = {
        pod["metadata"]["labels"][COMPONENT]: pod["metadata"]["labels"] for pod in templates(objects).values()
    }

    def is_peer(peer, end):
        (kind,) = peer
        if kind == "podSelector":
            return end in ours and selects(peer[kind], ours[end])
        return selects(peer[kind], {"kubernetes.io/metadata.name": "pipesight" if end in ours else end})

    def passes(end, direction, side, other):
        policies = [one["spec"] for one in of_kind(objects, "NetworkPolicy").values()]
        binding = [
            one
            for one in policies
            if end in ours
            and selects(one["podSelector"], ours[end])
            and direction.title() in one["policyTypes"]
        ]
        return not binding or any(
            one["port"] <= port <= one.get("endPort", one["port"]) and one.get("protocol", "TCP") == protocol
            for policy in binding
            for rule in policy.get(direction, [])
            if side not in rule or any(is_peer(peer, other) for peer in rule[side])
            for one in rule["ports"]
        )

    return passes(source, "egress", "to", target) and passes(target, "ingress", "from", source)


def test_network_policies_allow_the_work_and_little_else():
    callers, parts = ("gateway", "worker"), (*SERVERS, "edge")
    for part in parts:
        assert allows(part, "kube-system", 53, "UDP")
        assert allows("monitoring", part, 9464)
        assert not allows("other", part, 9464)
        for port in (5432, 443, 9000):
            assert allows(part, "other", port) == (part in callers)
    for stage, port in STAGES.items():
        assert allows("monitoring", stage, 8002)
        assert {one for one in (*parts, "other", "monitoring") if allows(one, stage, port)} == set(callers)
    assert allows("other", "gateway", 50051)
    assert allows("other", "gateway", 8443)
    assert allows("edge", "gateway", 50051)
    assert allows("edge", "other", 554)
    assert not any(allows(one, "edge", port) for one in (*parts, "other") for port in (8000, 8001))
