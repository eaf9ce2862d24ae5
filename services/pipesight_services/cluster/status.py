"""What is ready, which bundle it serves, and which edge nodes exist."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from kubernetes import client

from pipesight_services.cluster.connection import ANSWER_SECONDS
from pipesight_services.cluster.names import BUNDLE_CONTAINER, EDGE, OURS
from pipesight_services.errors import NotFoundError

_STARTING = {"PodInitializing", "ContainerCreating"}


@dataclass(frozen=True)
class Part:
    name: str
    wanted: int
    ready: int
    bundle: str
    """The bundle image that it is set to."""
    serving: dict[str, int]
    """Its ready pods, by their bundle image. During a rollout there are two."""
    problems: list[str]


@dataclass(frozen=True)
class EdgeNode:
    name: str
    profile: str
    online: bool
    agent: str
    """`ready`, or why it is not."""
    bundle: str


@dataclass(frozen=True)
class ClusterStatus:
    parts: list[Part]
    edge_nodes: list[EdgeNode]


def read_status(api: client.ApiClient, namespace: str) -> ClusterStatus:
    apps, core = client.AppsV1Api(api), client.CoreV1Api(api)
    ours: dict[str, Any] = {"label_selector": OURS, "_request_timeout": ANSWER_SECONDS}
    deployments: list[Any] = apps.list_namespaced_deployment(namespace, **ours).items
    daemon_sets: list[Any] = apps.list_namespaced_daemon_set(namespace, **ours).items
    if not deployments and not daemon_sets:
        raise NotFoundError(f"the namespace {namespace} holds no Pipesight: apply an overlay of deploy/")
    pods = [pod for pod in core.list_namespaced_pod(namespace, **ours).items if not _has_left(pod)]
    nodes = core.list_node(label_selector=EDGE, _request_timeout=ANSWER_SECONDS).items
    return ClusterStatus(
        [_part(one, one.spec.replicas, pods) for one in deployments]
        + [_part(one, one.status.desired_number_scheduled, pods) for one in daemon_sets],
        [_edge_node(node, pods) for node in nodes],
    )


def _part(workload: Any, wanted: int, every_pod: list[Any]) -> Part:
    selector = workload.spec.selector.match_labels
    pods = [pod for pod in every_pod if selector.items() <= pod.metadata.labels.items()]
    serving = Counter(_bundle(pod.spec) for pod in pods if _is_ready(pod))
    problems = {_problem(pod) for pod in pods if not _is_ready(pod)}
    # A pod that admission or a quota refused does not exist, and only its Deployment knows.
    problems |= {one.message for one in workload.status.conditions or [] if one.type == "ReplicaFailure"}
    bundle = _bundle(workload.spec.template.spec)
    return Part(workload.metadata.name, wanted, serving.total(), bundle, dict(serving), sorted(problems))


def _edge_node(node: Any, pods: list[Any]) -> EdgeNode:
    name, profile = node.metadata.name, node.metadata.labels[EDGE]
    online = _is_ready(node)
    agents = (pod for pod in pods if pod.metadata.labels.get(EDGE) == profile and pod.spec.node_name == name)
    if (pod := next(agents, None)) is None:
        return EdgeNode(name, profile, online, "none", "")
    agent = "unknown" if not online else "ready" if _is_ready(pod) else _problem(pod)
    return EdgeNode(name, profile, online, agent, _bundle(pod.spec))


def _bundle(pod_spec: Any) -> str:
    return next((one.image for one in pod_spec.init_containers or [] if one.name == BUNDLE_CONTAINER), "")


def _has_left(pod: Any) -> bool:
    return bool(pod.metadata.deletion_timestamp) or pod.status.phase in ("Succeeded", "Failed")


def _is_ready(pod_or_node: Any) -> bool:
    return any(one.type == "Ready" and one.status == "True" for one in pod_or_node.status.conditions or [])


def _problem(pod: Any) -> str:
    for condition in pod.status.conditions or []:
        if condition.type == "PodScheduled" and condition.status == "False":
            return f"no node fits: {condition.message}"
    for container in (pod.status.init_container_statuses or []) + (pod.status.container_statuses or []):
        waiting = container.state and container.state.waiting
        if waiting and waiting.reason not in _STARTING:
            return f"{container.name}: {waiting.reason}"
    return "starting" if pod.status.phase == "Pending" else "not ready"
