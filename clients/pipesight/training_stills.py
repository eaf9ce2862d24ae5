"""Which key frames of a review can teach a detector, and with which boxes.

Whatever has no box on a training picture is learnt as sound pipe. So a picture is left out unless all that is
in view on it has been decided, and all that was accepted has a box there.
"""

from collections.abc import Iterator

from pipesight.v1.detection_pb2 import Box
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.survey_pb2 import DECISION_ACCEPTED, DECISION_REJECTED, Observation
from pipesight.wording import seconds

LabelledBoxes = list[tuple[str, Box]]
_SAME_PICTURE_SECONDS = 0.01
_SAME_PLACE = 0.5
"""In the survey's unit of distance."""


def training_stills(inspection: Inspection) -> Iterator[tuple[Observation, LabelledBoxes]]:
    """One observation for each usable picture. A rejected one with no boxes is an example of sound pipe."""
    standing = [one for one in inspection.observations if one.decision != DECISION_REJECTED]
    spans = {one.id: _in_view(one, inspection) for one in standing}
    done = set()
    for one in inspection.observations:
        if not one.key_frame or (time := seconds(one.key_time)) in done:
            continue
        shown = [other for other in standing if any(start <= time <= end for start, end in spans[other.id])]
        boxes = [_boxes(other, time, inspection) for other in shown]
        # It may have been rejected only for being a second sight of a real defect.
        repeats = one.decision == DECISION_REJECTED and any(_same_place(one, other) for other in standing)
        if all(boxes) and (shown or not repeats):
            done.add(time)
            yield one, [box for some in boxes for box in some]


def _in_view(one: Observation, inspection: Inspection) -> list[tuple[float, float]]:
    sightings = inspection.findings[one.finding].sightings if one.HasField("finding") else ()
    spans = [(seconds(span.start), seconds(span.end)) for span in sightings]
    return [*spans, (seconds(one.start), seconds(one.end)), (seconds(one.key_time),) * 2]


def _boxes(one: Observation, time: float, inspection: Inspection) -> LabelledBoxes:
    boxed = one.HasField("box") and abs(seconds(one.key_time) - time) <= _SAME_PICTURE_SECONDS
    if not boxed or one.decision != DECISION_ACCEPTED or one.label == "unclassified":
        return []
    if one.HasField("finding") and (finding := inspection.findings[one.finding]).key_time == one.key_time:
        found = [detection.box for detection in finding.detections if detection.label == finding.label]
        if one.box in found:  # Not redrawn, so the reviewer accepted the model's boxes as they are.
            return [(one.label, box) for box in found]
    return [(one.label, one.box)]


def _same_place(one: Observation, other: Observation) -> bool:
    if not (one.HasField("distance") and other.HasField("distance")):
        return False
    end = other.end_distance if other.HasField("end_distance") else other.distance
    return other.distance.value - _SAME_PLACE <= one.distance.value <= end.value + _SAME_PLACE
