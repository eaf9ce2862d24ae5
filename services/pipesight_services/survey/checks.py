"""What a reviewer may put in an observation."""

from collections.abc import Iterator

from pipesight.v1 import survey_pb2
from pipesight.v1.place_pb2 import DistanceUnit
from pipesight.v1.survey_pb2 import Decision, Observation, SizeUnit
from pipesight.wording import code_name
from pipesight_services.errors import RequestError
from pipesight_services.survey.entries import Kind
from pipesight_services.survey.observations import candidates, chosen_code
from pipesight_services.survey.tables import CJJ, PACP, STANDARD_NAMES, CodeTables

_MOST_LABEL, _MOST_REMARK, _FARTHEST = 100, 2000, 100_000
_TOP_GRADES = {PACP: 5, CJJ: 4}
_LARGEST_SIZES = {survey_pb2.SIZE_UNIT_PERCENT: 100, survey_pb2.SIZE_UNIT_DEGREES: 360}


def check_observation(observation: Observation, tables: CodeTables) -> None:
    """Raises RequestError for the first value that is wrong. Times and the box are not looked at."""
    for faults in (_basics(observation), _place(observation), _coding(observation, tables)):
        if fault := next(faults, None):
            raise RequestError(fault)


def _basics(observation: Observation) -> Iterator[str]:
    if not observation.label.strip() or len(observation.label) > _MOST_LABEL:
        yield f"label must have from 1 to {_MOST_LABEL} characters"
    if len(observation.remark) > _MOST_REMARK:
        yield f"remark is over the limit of {_MOST_REMARK} characters"
    if observation.decision not in Decision.values():
        yield "decision must be pending, accepted or rejected"
    if observation.HasField("size"):
        size = observation.size
        if not size.unit or size.unit not in SizeUnit.values():
            yield "size needs a unit: millimetres, inches, percent or degrees"
        if not 0 <= size.value <= (largest := _LARGEST_SIZES.get(size.unit, 100_000)):
            yield f"size must be from 0 to {largest:,}"


def _place(observation: Observation) -> Iterator[str]:
    for name, distance in (("distance", observation.distance), ("end_distance", observation.end_distance)):
        if not abs(distance.value) <= _FARTHEST or distance.unit not in DistanceUnit.values():
            yield f"{name} must be a number of metres or feet within {_FARTHEST:,} of 0"
    if observation.HasField("end_distance"):
        if not observation.HasField("distance"):
            yield "end_distance needs a distance"
        if observation.end_distance.unit != observation.distance.unit:
            yield "distance and end_distance must have the same unit"
        if observation.end_distance.value < observation.distance.value:
            yield "end_distance must not be less than distance"
    if observation.HasField("clock"):
        clock = observation.clock
        if not 1 <= clock.from_hour <= 12 or (clock.HasField("to_hour") and not 1 <= clock.to_hour <= 12):
            yield "clock hours run from 1 to 12"


def _coding(observation: Observation, tables: CodeTables) -> Iterator[str]:
    for name, given in (("code", observation.codes), ("grade", observation.grades)):
        if len({one.standard for one in given}) < len(given):
            yield f"an observation has at most one {name} in each standard"
    for code in observation.codes:
        if code.standard not in STANDARD_NAMES:
            yield f"the code {code.code[:20]!r} needs its standard: codes collide between them"
        if not tables.entry(code):
            yield f"{code_name(code)[:20]!r} is not in the table of {STANDARD_NAMES[code.standard]} codes"
    for grade in observation.grades:
        if grade.standard not in _TOP_GRADES:
            yield "a grade's standard must be PACP or CJJ 181: EN 13508-2 has no grades"
        name = STANDARD_NAMES[grade.standard]
        if not 1 <= grade.value <= _TOP_GRADES[grade.standard]:
            yield f"{name} grades run from 1 to {_TOP_GRADES[grade.standard]}"
        fitting = candidates(observation, grade.standard)
        if len(fitting) == 1 and (entry := tables.entry(fitting[0])):
            if entry.kind == Kind.FEATURE and chosen_code(observation, grade.standard):
                yield f"{name} {fitting[0].code} is no defect, and has no grade"
            if (known := entry.scores or entry.limits) and grade.value not in known:
                yield f"{name} {fitting[0].code} has no grade {grade.value}"
