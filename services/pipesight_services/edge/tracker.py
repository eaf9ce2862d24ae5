"""Follows boxes from frame to frame, so that one defect raises one alert."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from pipesight.v1.detection_pb2 import Box, Detection
from pipesight_services.overlaps import area, shared_area

_LEAST_OVERLAP = 0.3
_EVIDENCE_SECONDS = 0.5
_EVIDENCE_FRAMES = 2
"""One frame can be wrong about anything, however slowly the frames come."""
_LONGEST_FRAME = 0.25
_MEMORY_SECONDS = 4.0
"""Longer than it takes to swing the camera away from a defect and back."""


@dataclass(eq=False)
class _Track:
    box: Box
    seen_at: float
    labels: set[str] = field(default_factory=set)
    strong_seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    strong_frames: int = 0
    alerted: bool = False


class Tracker:
    """Only strong boxes raise an alert, but weak ones keep a track alive."""

    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._time: float | None = None

    def update(self, time: float, detections: Sequence[Detection], strong: float) -> list[Detection]:
        """Takes one frame's boxes, best first, and returns those that are worth an alert now."""
        step = 0.0 if self._time is None else time - self._time
        self._time = time
        self._tracks = [track for track in self._tracks if time - track.seen_at <= _MEMORY_SECONDS + step]
        alerts = []
        for track, detection in self._match(time, detections).items():
            track.box, track.seen_at = detection.box, time
            track.labels.add(detection.label)
            if detection.confidence >= strong and not track.alerted:
                track.strong_seconds[detection.label] += min(step, _LONGEST_FRAME)
                track.strong_frames += 1
                enough = track.strong_seconds[detection.label] >= _EVIDENCE_SECONDS
                if enough and track.strong_frames >= _EVIDENCE_FRAMES:
                    track.alerted = True
                    alerts.append(detection)
        return alerts

    def _match(self, time: float, detections: Sequence[Detection]) -> dict[_Track, Detection]:
        matched: dict[_Track, Detection] = {}
        for detection in detections:
            if any(_overlap(detection.box, other.box) >= _LEAST_OVERLAP for other in matched.values()):
                continue  # A part of the same defect, or a second opinion of its class.
            # A box of a known class that turns up elsewhere is the same defect after a swing of the camera.
            free = [track for track in self._tracks if track not in matched]
            fitting = [t for t in free if detection.label in t.labels]
            fitting = fitting or [t for t in free if _overlap(detection.box, t.box) >= _LEAST_OVERLAP]
            if not fitting:
                self._tracks.append(track := _Track(detection.box, time))
                fitting = [track]
            matched[max(fitting, key=lambda t: (_overlap(detection.box, t.box), t.alerted))] = detection
        return matched


def _overlap(first: Box, second: Box) -> float:
    """As a share of the smaller box: a defect's box grows fast as the camera comes near."""
    both = shared_area(first, second)
    return both and both / min(area(first), area(second))
