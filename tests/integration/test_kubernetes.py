"""Every overlay on a real API server, with the real controllers and scheduler. No container runs."""

import json
import shutil
from collections import Counter

import pytest
from kubernetes import client, config
from typer.testing import CliRunner

import gateway_server
from free_ports import free_port
from gateway_server import eventually
from kubernetes_cluster import Cluster
from manifests import COMPONENT, DEPLOY, OVERLAYS, rendered, templates
from pipesight_cli.app import app

EDGE = "pipesight/edge"
OTHERS_TAINT = {"key": "example.org/note", "value": "kept", "effect": "PreferNoSchedule"}
GPU_TAINT = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}
PODS = {"gateway": 2, "worker": 2, "features": 1, "localizer": 2, "detector": 1, "edge": 3}
STARTER, NEXT = "pipesight-bundle:starter", "pipesight-bundle:next"


def pipesight(kubeconfig, *arguments):
    """In this process, since Kubernetes' client takes seconds to import."""
    return CliRunner().invoke(
        app, ["cluster", *arguments, f"--kubeconfig={kubeconfig}"], catch_exceptions=False
    )


def status(cluster):
    done = pipesight(cluster.account("cluster-status"), "status", "--json")
    assert not done.exit_code, done.stderr
    return {kind: {one["name"]: one for one in found} for kind, found in json.loads(done.stdout).items()}


def label_edge(cluster, *arguments):
    done = pipesight(cluster.account("label-edge"), "label-edge", *arguments)
    assert not done.exit_code, done.stderr


def component(pod):
    return pod["metadata"]["labels"][COMPONENT]


def bundle(pod):
    return pod["spec"]["initContainers"][0]["image"]


def all_placed(pods):
    return Counter(map(component, pods)) == PODS and all("nodeName" in pod["spec"] for pod in pods)


def be_kubelet(cluster, *, start=True):
    """Ends the pods that were told to stop and, if `start`, reports the placed ones as ready."""
    with config.new_client_from_config(str(cluster.admin)) as api:
        core = client.CoreV1Api(api)
        for pod in core.list_namespaced_pod("pipesight").items:
            try:
                if pod.metadata.deletion_timestamp:
                    core.delete_namespaced_pod(pod.metadata.name, "pipesight", grace_period_seconds=0)
                elif start and pod.spec.node_name and pod.status.phase == "Pending":
                    ready = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
                    core.patch_namespaced_pod_status(pod.metadata.name, "pipesight", {"status": ready})
            except client.ApiException as error:
                if error.status != 404:
                    raise


def settle(cluster, image):
    def done(pods):
        be_kubelet(cluster)
        running = all(pod["status"]["phase"] == "Running" and bundle(pod) == image for pod in pods)
        return running and all_placed(pods)

    return cluster.pods(done)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Servers on GPUs and three vans, enrolled by the command."""
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start()
        for name in ("server-1", "server-2"):
            cluster.add_node(name, "amd64", 16, "64Gi")
        cluster.add_node("gpu", "amd64", 8, "32Gi", gpus=2, taints=[GPU_TAINT])
        # The memory that the smallest boards leave to pods. The idle one tempts the scheduler most.
        cluster.add_node("orin-1", "arm64", 6, "3200Mi", gpus=1, taints=[OTHERS_TAINT])
        cluster.add_node("orin-2", "arm64", 12, "60Gi", gpus=1)
        cluster.add_node("nano", "arm64", 4, "3200Mi")
        cluster.add_node("not-enrolled", "arm64", 64, "256Gi", gpus=4)
        for overlay in ("gpu", "jetson-orin", "jetson-nano"):
            cluster.apply(overlay)
        for node, profile in (("orin-1", "jetson-orin"), ("orin-2", "jetson-orin"), ("nano", "jetson-nano")):
            label_edge(cluster, node, "--profile", profile)
        settle(cluster, STARTER)
        yield cluster


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_each_overlay_is_valid_and_its_pods_are_admitted(cluster, overlay):
    dry = ("--dry-run=server", "--validate=strict", "--warnings-as-errors")
    cluster.kubectl("apply", "--server-side", *dry, given=rendered(overlay))
    # Pod Security only warns about a Deployment. It refuses Pods.
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": pod["spec"]}
        for name, pod in templates(rendered(overlay)).items()
    ]
    assert len(cluster.kubectl("create", *dry, given=pods).stdout.splitlines()) == len(pods)

    as_root = pods[0] | {"spec": pods[0]["spec"] | {"securityContext": {"runAsUser": 0}}}
    refusal = cluster.kubectl("create", *dry, given=[as_root], check=False).stderr
    assert 'is forbidden: violates PodSecurity "restricted' in refusal
    misspelt = pods[0] | {"spec": pods[0]["spec"] | {"nodeSelecter": {}}}
    assert "unknown field" in cluster.kubectl("create", *dry, given=[misspelt], check=False).stderr


def test_the_monitoring_objects_are_valid(cluster):
    cluster.kubectl("create", "namespace", "monitoring")
    cluster.run(
        "kubectl", "apply", "--server-side", "--validate=strict", "--kustomize", DEPLOY / "monitoring"
    )


def test_pods_land_only_on_matching_nodes(cluster):
    places = {}
    for pod in cluster.pods(all_placed):
        name = pod["metadata"]["labels"].get(EDGE, component(pod))
        places.setdefault(name, set()).add(pod["spec"]["nodeName"])
    for name in ("gateway", "worker", "localizer"):
        assert places.pop(name) <= {"server-1", "server-2"}
    assert places == {
        "features": {"gpu"},
        "detector": {"gpu"},
        "jetson-orin": {"orin-1", "orin-2"},
        "jetson-nano": {"nano"},
    }
    assert [claim["status"]["phase"] for claim in cluster.items("pvc")] == ["Bound"]


def test_a_gpu_pod_waits_when_only_jetsons_have_a_free_gpu(cluster):
    cluster.kubectl("scale", "deployment/detector", "--replicas=2")
    try:
        cluster.pods(lambda pods: "Unschedulable" in json.dumps(pods))
        detector = status(cluster)["parts"]["detector"]
        assert (detector["ready"], detector["wanted"]) == (1, 2)
        assert "Insufficient nvidia.com/gpu" in detector["problems"][0]
    finally:
        cluster.kubectl("scale", "deployment/detector", "--replicas=1")
        settle(cluster, STARTER)


def test_a_drain_may_take_one_gateway_but_not_both(cluster):
    def allowed():
        return {one["metadata"]["name"]: one["status"]["disruptionsAllowed"] for one in cluster.items("pdb")}

    eventually(lambda: allowed() == dict.fromkeys(PODS.keys() - {"edge"}, 1))
    first, second = (pod["metadata"]["name"] for pod in cluster.items("pods") if component(pod) == "gateway")
    with config.new_client_from_config(str(cluster.admin)) as api:
        evict = client.CoreV1Api(api).create_namespaced_pod_eviction
        evict(first, "pipesight", {"metadata": {"name": first}})
        with pytest.raises(client.ApiException, match="disruption budget"):
            evict(second, "pipesight", {"metadata": {"name": second}})
    settle(cluster, STARTER)


def test_one_setting_rolls_a_bundle_out_everywhere_and_back(cluster, tmp_path):
    edited = shutil.copytree(DEPLOY, tmp_path / "deploy")
    release = edited / "release/kustomization.yaml"
    release.write_text(release.read_text().replace("newTag: starter", "newTag: next"))
    for overlay in ("gpu", "jetson-orin", "jetson-nano"):
        cluster.apply(overlay, edited)

    def all_have_begun(pods):
        be_kubelet(cluster, start=False)
        new = Counter(component(pod) for pod in pods if bundle(pod) == NEXT)
        return new == dict.fromkeys(PODS, 1) | {"edge": PODS["edge"]}

    cluster.pods(all_have_begun)
    midway = status(cluster)["parts"]
    assert {part["bundle"] for part in midway.values()} == {NEXT}
    assert midway["gateway"]["serving"] == midway["worker"]["serving"] == {STARTER: 2}

    settle(cluster, NEXT)
    after = status(cluster)
    assert all(part["serving"] == {NEXT: part["wanted"]} for part in after["parts"].values())
    assert {node["bundle"] for node in after["edge_nodes"].values()} == {NEXT}

    for overlay in ("gpu", "jetson-orin", "jetson-nano"):
        cluster.apply(overlay)
    assert {bundle(pod) for pod in settle(cluster, STARTER)} == {STARTER}


def test_status_shows_parts_boards_and_what_is_wrong(cluster):
    def report(kind, name, state):
        cluster.kubectl("patch", kind, name, "--subresource=status", "--patch", json.dumps({"status": state}))

    worker = next(pod["metadata"]["name"] for pod in cluster.items("pods") if component(pod) == "worker")
    stuck = {"name": "worker", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    down, up = ({"conditions": [{"type": "Ready", "status": value}]} for value in ("False", "True"))
    report("pod", worker, down | {"containerStatuses": [stuck]})
    report("node", "orin-2", down)
    variables = {"KUBECONFIG": str(cluster.account("cluster-status")), "HOME": str(cluster.folder)}
    shown = gateway_server.pipesight("cluster", "status", environment=variables).stdout
    report("pod", worker, up)
    report("node", "orin-2", up)

    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert f"gateway 2/2 {STARTER} {STARTER} (2)" in lines
    assert f"worker 1/2 {STARTER} {STARTER} (1)" in lines
    assert "worker: worker: CrashLoopBackOff" in lines
    assert f"nano jetson-nano online ready {STARTER}" in lines
    assert f"orin-2 jetson-orin offline unknown {STARTER}" in lines
    assert "not-enrolled" not in shown


def test_a_board_changes_profile_and_leaves_with_its_other_taints(cluster):
    def marks():
        node = json.loads(cluster.kubectl("get", "node/orin-1", "--output=json").stdout)
        return node["metadata"]["labels"].get(EDGE), node["spec"]["taints"]

    label_edge(cluster, "orin-1", "--remove")
    assert marks() == (None, [OTHERS_TAINT])
    cluster.pods(lambda pods: all(pod["spec"].get("nodeName") != "orin-1" for pod in pods))
    for profile in ("jetson-nano", "jetson-orin"):
        label_edge(cluster, "orin-1", "--profile", profile)
        assert marks() == (profile, [OTHERS_TAINT, {"key": EDGE, "value": profile, "effect": "NoSchedule"}])
    settle(cluster, STARTER)


def test_the_accounts_have_only_the_rights_that_the_commands_use(cluster):
    def rights(account):
        listing = cluster.kubectl(
            "auth", "can-i", "--list", f"--as=system:serviceaccount:pipesight:{account}"
        )
        return {" ".join(line.replace("[]", "").split()) for line in listing.stdout.splitlines()}

    anyones = rights("default")
    lists = {f"{kind} [list]" for kind in ("pods", "nodes", "deployments.apps", "daemonsets.apps")}
    assert rights("cluster-status") - anyones == lists
    assert rights("label-edge") - anyones == {"nodes [get patch]"}


def test_failures_are_one_line_that_names_the_cause(cluster, tmp_path):
    reader, enroller = cluster.account("cluster-status"), cluster.account("label-edge")
    closed = cluster.folder / "closed.kubeconfig"
    content = json.loads(reader.read_text())
    content["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{free_port()}"
    closed.write_text(json.dumps(content))
    (tmp_path / "prose").write_text("not: [a kubeconfig")
    for kubeconfig, arguments, cause in [
        (enroller, "label-edge server-1 --profile jetson-orin", "is amd64, and a Jetson is arm64"),
        (enroller, "label-edge van-9 --profile jetson-orin", '"van-9" not found'),
        (enroller, "label-edge nano", "either --profile jetson-orin|jetson-nano or --remove"),
        (reader, "label-edge nano --remove", "cannot get resource"),
        (cluster.admin, "status --namespace default", "holds no Pipesight"),
        (cluster.kubeconfig("stranger", "unknown"), "status", "Unauthorized"),
        (closed, "status", "cannot reach the cluster"),
        (tmp_path / "prose", "status", "not a usable kubeconfig"),
        (tmp_path / "missing", "status", "not a usable kubeconfig"),
    ]:
        done = pipesight(kubeconfig, *arguments.split())
        assert (done.exit_code, done.stderr.count("\n")) == (1, 1), done.stderr
        assert cause in done.stderr
