"""When each edge node was last heard from."""

import threading

from prometheus_client import Gauge

from pipesight_services.edge.names import check_node

MOST_NODES = 256
_LAST_CONTACT = Gauge(
    "pipesight_node_last_contact_timestamp_seconds", "When an edge node last called.", ["node"]
)
_lock = threading.Lock()
_by_last_contact: dict[str, None] = {}


def note_contact(node: str) -> None:
    """Callers choose the names, so past MOST_NODES the one that has been silent longest is forgotten."""
    check_node(node)
    with _lock:
        _by_last_contact.pop(node, None)
        if len(_by_last_contact) == MOST_NODES:
            del _by_last_contact[oldest := next(iter(_by_last_contact))]
            _LAST_CONTACT.remove(oldest)
        _by_last_contact[node] = None
        _LAST_CONTACT.labels(node).set_to_current_time()
