"""An observation with a reviewer's values in it."""

from collections.abc import Sequence
from typing import Literal

from google.protobuf.field_mask_pb2 import FieldMask

from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.place_pb2 import (
    DISTANCE_SOURCE_REVIEWER,
    DISTANCE_SOURCE_TABLE,
    DISTANCE_UNIT_FEET,
    DISTANCE_UNIT_METERS,
    Distance,
    DistanceUnit,
)
from pipesight.v1.survey_pb2 import Observation
from pipesight.wording import seconds
from pipesight_services.distance.request import Unit
from pipesight_services.distance.track import DistanceTrack, Source
from pipesight_services.errors import RequestError
from pipesight_services.features.path import CameraPath
from pipesight_services.review.frame_paths import at_time
from pipesight_services.survey.checks import check_observation
from pipesight_services.survey.tables import CodeTables

EDITABLE = (
    *("decision", "label", "start", "end", "key_time", "box"),
    *("distance", "end_distance", "clock", "codes", "size", "grades", "remark"),
)
_DISTANCES: tuple[Literal["distance", "end_distance"], ...] = ("distance", "end_distance")
_LEAST_SECONDS = 1.0


def entered(observation: Observation) -> Observation:
    """A copy without what the code tables add."""
    copy = Observation()
    copy.CopyFrom(observation)
    copy.ClearField("suggested_codes")
    for code in copy.codes:
        code.ClearField("description")
    copy.DiscardUnknownFields()
    return copy


def changed(
    before: Observation, given: Observation, fields: Sequence[str], inspection: Inspection, tables: CodeTables
) -> Observation:
    """`before` with `fields` taken from `given`. Raises RequestError for a wrong value."""
    if not fields or not set(fields) <= set(EDITABLE):
        raise RequestError(f"fields must name some of {', '.join(EDITABLE)}")
    for name in ("start", "end", "key_time"):
        if not 0 <= getattr(given, name).nanos < 1e9:
            raise RequestError(f"{name} is not a time in the video")
    after = entered(before)
    FieldMask(paths=fields).MergeMessage(entered(given), after, True, True)
    for name in _DISTANCES:
        distance = getattr(after, name)
        if after.HasField(name) and (not before.HasField(name) or distance != getattr(before, name)):
            distance.source = DISTANCE_SOURCE_REVIEWER
            distance.unit = distance.unit or after.distance.unit or _usual_unit(inspection)
    if not (before.HasField("key_time") and after.HasField("key_time")) or after.key_time != before.key_time:
        _move(after, fields, inspection)
    if not {"start", "end", "key_time"}.isdisjoint(fields):
        _check_times(after, inspection)
    box = after.box
    inside = 0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1
    if "box" in fields and after.HasField("box") and not inside:
        raise RequestError("box must be in fractions of the picture, with left < right and top < bottom")
    if not after.decision:
        raise RequestError("decision must be pending, accepted or rejected")
    # A fault that was there already, such as a code that the utility has since dropped, blocks no other edit.
    fault = _fault(after, tables)
    if fault and not (before.label and fault == _fault(before, tables)):
        raise RequestError(fault)
    return after


def _move(one: Observation, fields: Sequence[str], inspection: Inspection) -> None:
    """To another picture, on which the old box means nothing."""
    time, duration = seconds(one.key_time), seconds(inspection.video.duration)
    if not (one.HasField("key_time") and 0 <= time < duration):
        raise RequestError(f"key_time must be from 0 to the video's end at {duration:g} s")
    one.key_frame = "" if inspection.upload.HasField("remove_time") else at_time(one.key_time)
    if "box" not in fields:
        one.ClearField("box")
    if "start" not in fields and (not one.HasField("start") or seconds(one.start) > time):
        one.start.CopyFrom(one.key_time)
    if "end" not in fields and seconds(one.end) <= time:
        one.end.FromNanoseconds(
            min(round((time + _LEAST_SECONDS) * 1e9), inspection.video.duration.ToNanoseconds())
        )
    if "distance" not in fields and not one.HasField("distance"):
        _place(one, inspection)


def _place(one: Observation, inspection: Inspection) -> None:
    """Where the camera was, by the rule that places findings."""
    if not inspection.distance_track:
        return
    first = inspection.distance_track[0].distance
    readings = [(seconds(row.time), row.distance.value) for row in inspection.distance_track]
    unit = {DISTANCE_UNIT_METERS: Unit.METERS, DISTANCE_UNIT_FEET: Unit.FEET}.get(first.unit)
    source = Source.TABLE if first.source == DISTANCE_SOURCE_TABLE else Source.COUNTER
    track = DistanceTrack.of(readings, unit, source, CameraPath.join([]))
    if (value := track.value_at(seconds(one.key_time))) is not None:
        one.distance.CopyFrom(Distance(value=value, unit=first.unit, source=first.source))


def _fault(one: Observation, tables: CodeTables) -> str:
    try:
        check_observation(one, tables)
    except RequestError as error:
        return str(error)
    return ""


def _check_times(one: Observation, inspection: Inspection) -> None:
    duration = seconds(inspection.video.duration)
    if not 0 <= seconds(one.start) <= seconds(one.key_time) <= seconds(one.end) <= duration:
        raise RequestError(
            f"start, key_time and end must be in that order, within the video's {duration:g} s"
        )


def _usual_unit(inspection: Inspection) -> DistanceUnit.ValueType:
    track = inspection.distance_track
    return track[0].distance.unit if track else inspection.distance_unit
