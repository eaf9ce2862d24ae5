"""Distances in other units, and how much of the pipe was not seen."""

from pipesight.v1 import place_pb2
from pipesight.v1.inspection_pb2 import Inspection
from pipesight.v1.place_pb2 import Distance, DistanceUnit
from pipesight.v1.survey_pb2 import Observation

METERS, FEET = place_pb2.DISTANCE_UNIT_METERS, place_pb2.DISTANCE_UNIT_FEET
_IN_METERS = {METERS: 1.0, FEET: 0.3048}
MOST_UNSEEN = 0.1
"""With a larger share unseen, finding nothing says little."""


def convert(distance: Distance, unit: DistanceUnit.ValueType = METERS) -> float | None:
    """None for a distance that is absent, or has no unit."""
    if distance.unit not in _IN_METERS:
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


def reach(inspection: Inspection) -> Distance | None:
    """The farthest that the camera is known to have been."""
    distances = (reading.distance for reading in inspection.distance_track if reading.HasField("distance"))
    return max(distances, key=lambda distance: distance.value, default=None)


def unreached(inspection: Inspection) -> tuple[float, float] | None:
    """The end of the pipe that the camera did not get to, in metres."""
    farthest, length = reach(inspection), inspection.pipe.length_m
    if not farthest or (reached := convert(farthest)) is None:
        return None
    # Plans measure between the manholes' centres, and a counter from wall to wall.
    return (max(reached, 0), length) if length > 0 and length - reached > max(2, 0.05 * length) else None


def unseen_fraction(inspection: Inspection) -> float:
    """By time or by length, whichever is more."""
    by_time = 1 - inspection.coverage.seen_fraction
    if not (farthest := reach(inspection)):
        return by_time
    hidden, covered = 0.0, 0.0
    placed = (
        g for g in inspection.coverage.gaps if g.HasField("start_distance") and g.HasField("end_distance")
    )
    for start, end in sorted(sorted((g.start_distance.value, g.end_distance.value)) for g in placed):
        hidden += max(0, end - max(start, covered))
        covered = max(covered, end)
    by_length = hidden / max(farthest.value, covered) if hidden else 0
    if rest := unreached(inspection):
        by_length = 1 - (1 - by_length) * rest[0] / rest[1]
    return max(by_time, by_length)
