"""Making a node an edge node, and an ordinary one again."""

from http import HTTPStatus
from typing import Any

from kubernetes import client

from pipesight_services.cluster.connection import ANSWER_SECONDS
from pipesight_services.cluster.names import EDGE, Profile
from pipesight_services.errors import SettingsError, UnavailableError

_TRIES = 5


def set_profile(api: client.ApiClient, name: str, profile: Profile | None) -> None:
    """A label draws the profile's agent, and a taint keeps other pods off. None removes both."""
    if not name:
        raise SettingsError("the node's name is empty")
    core = client.CoreV1Api(api)
    for _ in range(_TRIES):
        node = core.read_node(name, _request_timeout=ANSWER_SECONDS)
        try:
            core.patch_node(name, _change(api, node, profile), _request_timeout=ANSWER_SECONDS)
            return
        except client.ApiException as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
    raise UnavailableError(f"node {name} keeps changing: try again")


def _change(api: Any, node: Any, profile: Profile | None) -> dict[str, Any]:
    taints = [api.sanitize_for_serialization(one) for one in node.spec.taints or [] if one.key != EDGE]
    if profile:
        processor = (node.metadata.labels or {}).get("kubernetes.io/arch", "of no stated architecture")
        if processor != "arm64":
            raise SettingsError(f"node {node.metadata.name} is {processor}, and a Jetson is arm64")
        taints.append({"key": EDGE, "value": profile.value, "effect": "NoSchedule"})
    return {
        # Taints are replaced as a whole, so the version guards those that another writer adds meanwhile.
        "metadata": {
            "resourceVersion": node.metadata.resource_version,
            "labels": {EDGE: profile and profile.value},
        },
        "spec": {"taints": taints},
    }
