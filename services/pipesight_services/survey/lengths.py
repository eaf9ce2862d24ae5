"""Distances in other units, and how much of the pipe was not seen."""

from itertools import pairwise

from pipesight.v1 import place_pb2
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.place_pb2 import Distance, DistanceUnit
from pipesight.v1.survey_pb2 import Observation
from pipesight.wording import seconds

METERS, FEET = place_pb2.DISTANCE_UNIT_METERS, place_pb2.DISTANCE_UNIT_FEET
_IN_METERS = {METERS: 1.0, FEET: 0.3048}
_RESET_DROP, _RESET_SPEED = 2, 10  # In the counter's unit, and that a second: no camera is pulled so fast.
_SLACK = 3  # Metres. Plans measure between the manholes' centres, and a counter from wall to wall.
MOST_UNSEEN = 0.1
"""With a larger share unseen, finding nothing says little."""


def convert(distance: Distance, unit: DistanceUnit.ValueType = METERS) -> float | None:
    """None for a distance that is absent, or has no unit."""
    if distance.unit not in _IN_METERS or unit not in _IN_METERS:
        return None
    return (
        distance.value
        if distance.unit == unit
        else distance.value * _IN_METERS[distance.unit] / _IN_METERS[unit]
    )


def extent(observation: Observation) -> tuple[float, float] | None:
    """Where it starts and ends, in metres."""
    if (start := convert(observation.distance)) is None:
        return None
    end = convert(observation.end_distance)
    return (start, start) if end is None else (min(start, end), max(start, end))


def travel(inspection: Inspection) -> Distance:
    """How much pipe the camera is known to have passed. A counter may begin anywhere."""
    pipe = inspection.coverage.pipe
    length = pipe.end_distance.value - max(pipe.start_distance.value, 0)
    return Distance(value=max(length, 0), unit=pipe.end_distance.unit)


def begins_at_zero(inspection: Inspection) -> bool:
    first = inspection.coverage.pipe.start_distance
    return (convert(first) or first.value) <= _SLACK


def last_reset(inspection: Inspection) -> float:
    """The time at which the counter last jumped back, or 0."""
    readings = [(seconds(one.time), one.distance.value) for one in inspection.distance_track]
    resets = (
        time
        for (earlier_time, earlier), (time, value) in pairwise(readings)
        if earlier - value > max(_RESET_DROP, _RESET_SPEED * (time - earlier_time))
    )
    return max(resets, default=0)


def counted_before(observation: Observation, reset: float) -> bool:
    """Whether its distance is from another zero than the rest of the survey's."""
    read = observation.distance.source != place_pb2.DISTANCE_SOURCE_REVIEWER
    return observation.HasField("distance") and read and seconds(observation.key_time) < reset


def survey_unit(inspection: Inspection) -> DistanceUnit.ValueType:
    """That of the camera's track, or else of the observations. Unspecified if nobody gave one."""
    units = (one.distance.unit for one in inspection.observations)
    return inspection.coverage.pipe.end_distance.unit or next(filter(None, units), inspection.distance_unit)


def unreached(inspection: Inspection) -> list[tuple[float, float]]:
    """The ends of a pipe of known length where the camera is not known to have been, in metres."""
    travelled, length = inspection.coverage.pipe, inspection.pipe.length_m
    first, last = convert(travelled.start_distance), convert(travelled.end_distance)
    if first is None or last is None or not length > 0:
        return []
    slack = max(_SLACK, 0.05 * length)
    ends = ((0.0, min(first, length)), (max(last, 0), length))
    return [(start, end) for start, end in ends if end - start > slack]


def unseen_fraction(inspection: Inspection) -> float:
    """By time or by length, whichever is more."""
    coverage = inspection.coverage
    by_length = coverage.pipe.seen_fraction if coverage.pipe.gaps else 1
    if ends := unreached(inspection):
        by_length *= max(0, 1 - sum(end - start for start, end in ends) / inspection.pipe.length_m)
    return 1 - min(coverage.seen_fraction, by_length)
