"""The agent's state as JSON, for its page and for `pipesight edge status`."""

import time
from typing import Any

from google.protobuf.json_format import MessageToDict

from pipesight.v1.detection_pb2 import Detection
from pipesight_services.edge.agent import Agent

_STALE_SECONDS = 2.0


def status_of(agent: Agent) -> dict[str, Any]:
    recording, look, link = agent.recorder.recording, agent.lookout.latest, agent.link
    if look and time.monotonic() - look.picture.decoded_at > _STALE_SECONDS:
        look = None  # Old boxes, or none, would pass for a verdict on the present picture.
    return {
        "node": agent.settings.node,
        "source": agent.settings.source.name,
        "camera_up": agent.camera_up,
        "watching": look is not None,
        "not_seen": look.not_seen if look else "",
        "detections": [_detection(one) for one in look.detections] if look and not look.not_seen else [],
        "server": link and link.address,
        "link_up": bool(link and link.up),
        **vars(agent.room),
        "survey": recording
        and {
            "id": recording.survey.id,
            "seconds": round(recording.position, 1),
            "gaps": len(recording.survey.manifest.holes),
            "details": recording.survey.manifest.details,
        },
        "warnings": agent.notices.current(),
        "alerts": [
            {"number": one.number, "survey": one.survey, "seconds": one.time, **_detection(one.detection)}
            for one in reversed(list(agent.lookout.alerts))
        ],
    }


def _detection(detection: Detection) -> dict[str, Any]:
    return MessageToDict(detection, always_print_fields_with_no_presence=True)
